"""How far each piece of advice has got, and what may still be expected of it."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from consuasor_advice.columns import STAGES
from consuasor_advice.core.arrays import distinct, named, totals
from consuasor_advice.core.experiences import NONE, Experiences
from consuasor_advice.core.silence import Silence, silence_weights
from consuasor_advice.core.vocabulary import Vocabulary
from consuasor_advice.sets import terms_of
from tribe_trust.common.columns import BLANK, Bools, Floats, Ints

# An adviser's own results are pooled with this many of everyone's.
POOLING = 8


class Steps(NamedTuple):
    """The steps of the funnel that each experience counts towards."""

    advised: Bools
    committed: Bools
    executed: Bools
    achieved: Bools
    waiting: Bools
    expired: Bools


class Progress:
    """Experiences at one moment. `ended` is how far each counts as over, and `success` is what it has got."""

    def __init__(self, past: Experiences, goals: Vocabulary, silences: list[Silence], now: float) -> None:
        self.past, self.silences = past, silences
        self.known = past.stages_known()
        self.reached = steps(past)
        self.ended = silence_weights(silences, past, now)
        self.success = past.completed().success(goals)

    def observed(self, stage: int) -> Floats:
        """How far each row counts as an observation of the stage with this number: 1 if it is known."""
        return np.where(self.known > stage, 1, self.ended * (self.known == stage))

    def pooled(self, result: Floats | Bools, weight: Floats, start: float = 1 / 2) -> Floats:
        """Each adviser's mean result, pooled with everyone's, which is `start` before any results."""
        adviser, count = self.past.adviser, len(self.past.advisers)
        everyone = (weight @ result + start) / (weight.sum() + 1)
        own = totals(adviser, weight * result, count)
        return np.asarray((own + POOLING * everyone) / (totals(adviser, weight, count) + POOLING))

    def expected(self, weight: Floats) -> Floats:
        """Advice under way takes the usual success from its stage on, which is 1 if that is never reported.

        Refusals are known sooner than successes, so the latest weeks would otherwise always look worse.
        """
        found = self.success
        for stage, under_way in ((2, self.reached.executed), (1, self.reached.committed)):
            usual = self.pooled(found, weight * self.observed(stage) * under_way, start=1)
            found = np.where(self.known == stage, (1 - self.ended) * usual[self.past.adviser], found)
        return found

    def earnings(self) -> Floats:
        """What the site says that each experience earned, or else its value times its success, or else NaN.

        Advice that waits at a stage which the site never reports has succeeded.
        """
        unreported = [stage for stage, silence in enumerate(self.silences) if not silence.share]
        success = np.where(np.isin(self.known, unreported), 1, self.success)
        return np.where(np.isnan(self.past.earned), self.past.value * success, self.past.earned)


def steps(past: Experiences) -> Steps:
    """Achieved means carried out, with every term of the goal in the outcome."""
    ended = past.completed()
    pairs, pair = distinct(ended.goal * len(past.goals) + ended.outcome.clip(0), len(past.goals) ** 2)
    goals, outcomes = (named(past.goals, codes) for codes in np.divmod(pairs, len(past.goals)))
    covers = [set(terms_of(goal)) <= set(terms_of(came)) for goal, came in zip(goals, outcomes, strict=True)]
    done = ended.executed > NONE
    return Steps(
        advised=np.ones(len(past), bool),
        committed=done | (ended.committed > NONE),
        executed=done,
        achieved=done & np.array(covers, bool)[pair],
        waiting=ended.outcome == BLANK,
        expired=past.expired & (past.stages_known() < len(STAGES)),
    )


def outcome_counts(past: Experiences, *by: Ints) -> dict[tuple[int, ...], Counter[str]]:
    """How often each outcome came, for each combination of these columns."""
    outcome = past.completed().outcome
    found: defaultdict[tuple[int, ...], Counter[str]] = defaultdict(Counter)
    rows = zip(*(column[outcome != BLANK].tolist() for column in (*by, outcome)), strict=True)
    for (*group, came), count in Counter(rows).items():
        found[tuple(group)][past.goals[came]] = count
    return dict(found)
