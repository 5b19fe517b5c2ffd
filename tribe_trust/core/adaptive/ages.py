"""What the times of a source's opinions say about it. Without times, every source is mature."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants, tiers
from tribe_trust.core.adaptive.ballots import Ballots, joined, ratio
from tribe_trust.core.facts import Roster

DAY = 86_400
YEAR = 365 * DAY
GENERATIONS = 3
# The topic's first and latest times leave out a few sources, whose clocks may be wrong.
EARLIEST, LATEST = 4, 0.9


class Ages:
    """By source: the `clock` from which its record fades, and two shares from 0 to 1.

    `maturity` grows with the time since its first opinion. `pace` grows with the time over which it gave
    them, and is 1 if that is not far below what is usual on the topic.
    """

    def __init__(self, blocks: Sequence[Ballots], roster: Roster, votes: Floats) -> None:
        self._blocks, self._votes, size = blocks, votes, len(roster)
        first, last = np.full((2, size), np.nan)
        for block in blocks:
            if block.time is not None:
                np.fmin.at(first, block.source, block.time)
                np.fmax.at(last, block.source, block.time)
        self.clock, self.span, self.founders = last, last - first, roster.vouched
        self.maturity = self.pace = np.ones(size)
        timed = ~np.isnan(last) & ~roster.banned
        if not timed.any():
            return
        now = np.quantile(last[timed], LATEST, method="nearest")
        begun = np.sort(first[timed])[:EARLIEST].max()
        usual = np.quantile(self.span[timed], 0.5, weights=votes[timed], method="inverted_cdf")
        self.clock = np.fmax(last, now)
        self.maturity, self.pace = _grown(now - first, now - begun), _grown(self.span, usual)
        self.founders = roster.vouched | (timed & (first <= begun + constants.YOUTH * (now - begun)))

    @cached_property
    def seasoned(self) -> Bools:
        """Active for long, on many days, beside a founder or another seasoned source. A farm is not."""
        able = (self.span >= 3 * constants.MATURE_DAYS * DAY) & (
            self._votes >= tiers.credit_for(tiers.PROVEN)
        )
        seasoned = np.zeros(len(able), bool)
        for _ in range(GENERATIONS if able.any() else 0):
            seniors, waiting = self.founders | seasoned, able & ~seasoned
            visits = np.unique(joined(self._visits(block, seniors, waiting) for block in self._blocks))
            seasoned |= np.bincount(visits % len(able), minlength=len(able)) >= constants.SEASONED_DAYS
        return seasoned

    @staticmethod
    def _visits(block: Ballots, seniors: Bools, waiting: Bools) -> Ints:
        """A number for each pair of a day and a source that met a senior then."""
        assert block.time is not None
        senior = seniors[block.source]
        rows = (
            (block.total(senior)[block.proposition] > senior) & waiting[block.source] & ~np.isnan(block.time)
        )
        day: Ints = (block.time[rows] // DAY).astype(np.intp)
        day *= len(waiting)
        day += block.source[rows]
        return day


def _grown(time: Floats, whole: float) -> Floats:
    return np.fmin(ratio(time, min(constants.MATURE_DAYS * DAY, constants.YOUTH * whole), 1), 1).clip(0)
