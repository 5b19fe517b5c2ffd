"""Each source's record, and the accuracy that it implies.

    accuracy = (right + OWN_PRIOR * accuracy of its cohort) / (said + OWN_PRIOR)

A cohort is the sources with about as many opinions, so a topic learns what its newcomers are worth.
A verdict counts VERDICT_WORTH times, and evidence fades with age.
"""

from collections.abc import Sequence

import numpy as np

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core import constants
from tribe_trust.core.accounts.activity import Activity
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import joined, ratio, sums
from tribe_trust.core.arrays.threads import summed
from tribe_trust.core.facts import Claims, Facts, Roster

COHORTS = 12
# The share of old evidence that never fades.
OLDEST = 0.1


def fading(age: Floats, half_life: float) -> Floats:
    """An unknown age fades nothing."""
    left: Floats = np.exp2(np.fmax(age, 0) / -half_life).clip(OLDEST)
    return left


def borrowed(roster: Roster, votes: Floats | float) -> tuple[Floats, Floats]:
    """Right and said, from other topics. They are worth one verdict, and nothing once a source is known."""
    judged = roster.hits_elsewhere + roster.misses_elsewhere
    lent = constants.VERDICT_WORTH / (judged + constants.VERDICT_WORTH)
    lent *= np.clip(1 - votes / constants.COHORT_PRIOR, 0, 1)
    return lent * roster.hits_elsewhere, lent * judged


def smoothed(right: Floats, said: Floats, expected: Floats | float) -> Floats:
    return (right + constants.OWN_PRIOR * expected) / (said + constants.OWN_PRIOR)


class Records:
    """What can be counted about each source before anything is concluded.

    `chance` is the accuracy of guessing. `upheld` of `tested` is the record on verdicts, after fading.
    `teaching` is how much each of a source's opinions tells about its cohort.
    """

    def __init__(
        self, facts: Facts, claims: Claims, blocks: Sequence[Ballots], half_life: float, chance: float
    ) -> None:
        self.roster, self.size, self.half_life = facts.roster, len(facts.roster), half_life
        self.votes, lessons = summed(self._counts, blocks)
        self.cohort = np.ceil(np.log2(self.votes.clip(1))).clip(max=COHORTS - 1).astype(np.intp)
        self.teaching = ratio(lessons, self.votes) * ~self.roster.banned * ~self.roster.vouched
        self.activity = Activity(facts, claims, blocks, self.votes)

        source = joined(block.source[block.judged] for block in blocks)
        hit = joined(block.hit for block in blocks)
        self.hits, self.misses = sums(source, hit, self.size), sums(source, ~hit, self.size)
        self.since = np.full(self.size, -np.inf)
        if blocks[0].time is not None:
            time = joined(block.time[block.judged] for block in blocks if block.time is not None)
            self.since = self._lapses(source, time, hit * 1.0, chance)
        worth = joined(self.relevance(b, b.judged) * b.firmness[b.proposition[b.judged]] for b in blocks)
        self.upheld, self.tested = sums(source, worth * hit, self.size), sums(source, worth, self.size)

    def _counts(self, block: Ballots) -> Floats:
        # One crowded proposition must not teach a cohort more than a quiet one does.
        lesson = constants.OWN_PRIOR / block.total(block.eligible).clip(constants.OWN_PRIOR)
        return np.stack([sums(block.source, x, self.size) for x in (None, lesson[block.proposition])])

    def _lapses(self, source: Ints, time: Floats, hit: Floats, chance: float) -> Floats:
        """When each source that turned did so, by Page's CUSUM test on its latest verdicts.

        The test sets guessing against the source's usual accuracy. What came before a lapse is forgotten.
        """
        usual = ((self.hits + 1) / (self.hits + self.misses + 2)).clip(chance)[source]
        step = hit * np.log(chance / usual) + (1 - hit) * np.log((1 - chance) / (1 - usual))
        newest_first = np.lexsort((-hit, -time, source))
        newest_first = newest_first[~np.isnan(time[newest_first])]
        source, time, running = source[newest_first], time[newest_first], step[newest_first].cumsum()
        odds = running - np.append(0, running)[np.searchsorted(source, source)]
        peak, since = np.zeros(self.size), np.full(self.size, -np.inf)
        np.maximum.at(peak, source, odds)
        turned = (odds == peak[source]) & (odds > -np.log(constants.FALSE_ALARM))
        since[source[turned]] = time[turned]
        return since

    def relevance(self, block: Ballots, rows: Ints | slice = slice(None)) -> Floats:
        """How much each opinion can teach about its source."""
        if block.time is None:
            return block.strength[rows]
        source, time = block.source[rows], block.time[rows]
        remembered = ~(time < self.since[source])
        return block.strength[rows] * fading(self.activity.clock[source] - time, self.half_life) * remembered

    def by_cohort(self, top: Floats, bottom: Floats, prior: Floats | float, strength: float) -> Floats:
        """For each cohort, the rate top / bottom among its sources."""
        top, bottom = (sums(self.cohort, part * self.teaching, COHORTS) for part in (top, bottom))
        return (top + strength * prior) / (bottom + strength)
