"""Ranks advice by what it is expected to earn."""

from typing import NamedTuple

import numpy as np

from consuasor_advice.core.adaptive.features import Keys, hashes
from consuasor_advice.core.arrays import found_at, totals
from consuasor_advice.core.experiences import Offers
from consuasor_advice.core.funnel import Progress
from consuasor_advice.core.scores import Scores, ranked_by
from tribe_trust.common.columns import Floats


class Values(NamedTuple):
    """The `usual` value of each `plan` that has had one, sorted by plan, and the mean of all, or NaN."""

    plan: Keys
    usual: Floats
    overall: float

    @classmethod
    def of(cls, progress: Progress, weight: Floats) -> "Values":
        """An amount that was earned stands for the offer's value, unless the advice then failed."""
        past = progress.past
        stands = ~np.isnan(past.earned) & (progress.reached.waiting | (progress.success > 0))
        value = np.where(stands, past.earned, past.value)
        rows = ~np.isnan(value) & (weight > 0)
        value, weight = value[rows], weight[rows]
        plans, plan = np.unique(hashes(past.plans)[past.plan[rows]], return_inverse=True)
        usual = totals(plan, weight * value, len(plans)) / totals(plan, weight, len(plans))
        return cls(plans, usual, float(np.average(value, weights=weight)) if len(value) else np.nan)

    def rank(self, offers: Offers, scores: Scores) -> Scores:
        """The scores with `expected_value`, and ranked by it.

        An offer without a value has its plan's usual one, or else the mean of the domain or of the offers.
        """
        given = offers.value[~np.isnan(offers.value)]
        overall = np.nan_to_num(self.overall, nan=given.mean() if len(given) else 1)
        at, known = found_at(self.plan, hashes(offers.plans)[offers.plan])
        usual = np.full(len(offers), overall)
        usual[known] = self.usual[at[known]]
        value = np.where(np.isnan(offers.value), usual, offers.value)
        return scores | {"expected_value": scores["trust"] * value} | ranked_by(scores["priority"] * value)
