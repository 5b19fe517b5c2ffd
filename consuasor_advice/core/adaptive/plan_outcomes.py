"""The outcomes that have followed each plan, whatever its goal. They hint at how it suits other goals."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from consuasor_advice import limits
from consuasor_advice.core.adaptive.features import Keys, hashes, paired
from consuasor_advice.core.arrays import distinct, found_at, named, spans, totals
from consuasor_advice.core.experiences import Experiences, Offers
from consuasor_advice.core.vocabulary import Vocabulary
from tribe_trust.common.columns import Floats, Ints

# A plan's outcomes are pooled with this many of everyone's.
POOLING = 3
# Keeps the log-odds of a share finite.
EDGE = 0.02


class PlanOutcomes(NamedTuple):
    """Two tables, and the `usual` share of each of the outcomes in `names`.

    The first has the `weight` of each `plan` with each `outcome`, sorted by plan. The second has the total
    weight and success of each of the `pairs` of a goal and a plan.
    """

    names: list[str]
    usual: Floats
    plan: Keys
    outcome: Ints
    weight: Floats
    pairs: Keys
    pair_weight: Floats
    pair_success: Floats

    @classmethod
    def of(cls, done: Experiences, success: Floats, weight: Floats) -> "PlanOutcomes":
        """From experiences whose `plan` is the one that was carried out."""
        seen = totals(done.outcome, weight, len(done.goals))
        common = np.argsort(-seen, kind="stable")[: min(limits.COMMON_OUTCOMES, np.count_nonzero(seen))]
        rows = np.isin(done.outcome, common)
        done, success, weight, common = done.take(rows), success[rows], weight[rows], np.sort(common)
        plans, plan = np.unique(hashes(done.plans)[done.plan], return_inverse=True)
        outcome = np.searchsorted(common, done.outcome)
        cells, cell = distinct(plan * len(common) + outcome, len(plans) * len(common))
        plan, outcome = np.divmod(cells, max(len(common), 1))
        pairs, pair = np.unique(_pairs(done), return_inverse=True)
        return cls(
            named(done.goals, common),
            seen[common] / seen[common].sum(),
            plans[plan],
            outcome,
            totals(cell, weight, len(cells)),
            pairs,
            totals(pair, weight, len(pairs)),
            totals(pair, weight * success, len(pairs)),
        )

    def _rows_about(self, plans: Keys) -> tuple[Ints, Ints]:
        """The rows about these plans: the place in `plans` that each is for, and the row."""
        first = np.searchsorted(self.plan, plans)
        return spans(first, np.searchsorted(self.plan, plans, "right") - first)

    def for_other_goals(self, offers: Offers, goals: Vocabulary) -> Floats:
        """How much closer than usual, in log-odds, the plan came to this goal when it was tried for others.

        Leaving out the goal's own experiences keeps a row's result out of its own covariate.
        """
        if not self.names:
            return np.zeros(len(offers))
        pairs, first, each = np.unique(_pairs(offers), return_index=True, return_inverse=True)
        wanted, goal = distinct(offers.goal[first], len(offers.goals))
        closeness = goals.similarity(named(offers.goals, wanted), self.names)
        owner, row = self._rows_about(hashes(offers.plans)[offers.plan[first]])
        at, tried = found_at(self.pairs, pairs)
        weight = totals(owner, self.weight[row], len(pairs)) - self.pair_weight[at] * tried
        success = totals(owner, self.weight[row] * closeness[goal[owner], self.outcome[row]], len(pairs))
        usual = (closeness @ self.usual)[goal]
        pooled = (success - self.pair_success[at] * tried + POOLING * usual) / (weight + POOLING)
        odds = logit(EDGE + (1 - 2 * EDGE) * np.clip([pooled, usual], 0, 1))
        return np.asarray((odds[0] - odds[1])[each])


def _pairs(offers: Offers) -> Keys:
    return paired(hashes(offers.goals)[offers.goal], hashes(offers.plans)[offers.plan])
