"""The outcomes that have followed advice for each goal.

The regressions predict how successful advice is. These counts say which outcomes make up that success.
"""

from typing import NamedTuple

import numpy as np

from consuasor_advice.core.adaptive.features import Keys, hashes, paired
from consuasor_advice.core.arrays import distinct, named, totals
from consuasor_advice.core.experiences import Experiences
from tribe_trust.common.columns import Floats, Ints

# A plan's outcomes for a goal are pooled with this many of all the outcomes for that goal.
POOLING = 3


class GoalOutcomes(NamedTuple):
    """A row for each `key` and `outcome`, sorted by key. A key is that of a goal, or of a goal and a plan."""

    names: list[str]
    key: Keys
    outcome: Ints
    weight: Floats

    @classmethod
    def of(cls, ended: Experiences, weight: Floats) -> "GoalOutcomes":
        ended, weight = ended.take(weight > 0), weight[weight > 0]
        seen, outcome = distinct(ended.outcome, len(ended.goals))
        goal_keys = hashes(ended.goals)[ended.goal]
        pair_keys = paired(goal_keys, hashes(ended.plans)[ended.plan])
        # Each experience counts twice: under its goal, and under its goal and plan together.
        keys, key = np.unique(np.append(goal_keys, pair_keys), return_inverse=True)
        cells, cell = distinct(key * len(seen) + np.tile(outcome, 2), len(keys) * len(seen))
        key, outcome = np.divmod(cells, max(len(seen), 1))
        weights = totals(cell, np.tile(weight, 2), len(cells))
        return cls(named(ended.goals, seen), keys[key], outcome.astype(np.int32), weights.astype(np.float32))

    def after(self, goal: str, plan: str) -> dict[str, float]:
        """The weight of each outcome that has ever followed advice for this goal."""
        goal_key = hashes([goal])
        usual = self._weights(goal_key[0])
        own = self._weights(paired(goal_key, hashes([plan]))[0])
        total = sum(usual.values())
        return {name: own.get(name, 0) + POOLING * weight / total for name, weight in usual.items()}

    def _weights(self, key: np.uint64) -> dict[str, float]:
        rows = slice(np.searchsorted(self.key, key), np.searchsorted(self.key, key, "right"))
        weights = zip(named(self.names, self.outcome[rows]), self.weight[rows].tolist(), strict=True)
        return {name: weight for name, weight in weights if weight}
