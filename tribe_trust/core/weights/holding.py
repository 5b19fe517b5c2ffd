"""Holds back the crowds that `detectors.arrivals.crowds` counts. Arrays have an entry for each of `rows`."""

import numpy as np

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.accounts import credit
from tribe_trust.core.accounts.credit import ESTABLISHED, NEW, UNPROVEN
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.degrees import capped, held
from tribe_trust.core.detectors.arrivals.crowds import VOICES, Count, Crowd, allowed_in_all

# The runs of ranks whose sides are counted. They go together too, or a crowd could straddle them.
SIDES = (NEW, UNPROVEN), (NEW, NEW)


class Holding:
    """By rank, with the proven last: the `heads` that are left of each opinion, and the `plausible` ones.

    Those are the heads that honest people would explain.
    """

    def __init__(self, kept: Floats, risen: Floats) -> None:
        self.heads = kept * np.vstack([credit.within(risen), risen[ESTABLISHED]])
        self.plausible, self._before_sides = self.heads.copy(), self.heads.copy()

    def hold_sides(self, crowd: Crowd) -> None:
        self._before_sides = self.heads.copy()
        for low, high in SIDES:
            ranks = slice(low, high + 1)
            if crowd.exceeds(heads := self.heads[ranks].sum(0), VOICES[high]):
                self._hold(ranks, crowd.one_side(heads, self._above(high), VOICES[high]))

    def hold_volumes(self, crowd: Crowd, usual: Floats, company: Floats, waves: Floats) -> None:
        """From the top down, so that a crowd cannot make room for one below it."""
        for rank in (ESTABLISHED, UNPROVEN, NEW):
            if crowd.exceeds(self._before_sides[rank], VOICES[rank]):
                allowed = allowed_in_all(crowd.total(self._above(rank)), usual[rank], VOICES[rank])
                heads, withheld = self.heads[rank], self._before_sides[rank] - self.heads[rank]
                count = crowd.volume(heads, withheld, allowed, company, waves[rank])
                self._hold(slice(rank, rank + 1), count)

    def _above(self, rank: int) -> Floats:
        seniors: Floats = self.heads[rank + 1 :].sum(0)
        return seniors

    def _hold(self, ranks: slice, count: Count) -> None:
        self.heads[ranks] *= held(*count)
        self.plausible[ranks] *= capped(*count)


def left_by_swings(block: Ballots, rows: Ints, kept: Floats, risen: Floats) -> Floats:
    """Regulars who swamp the proven count as no more than those, and a sudden run as a few voices a day."""
    voices, crowd = VOICES[ESTABLISHED], Crowd(block, rows, timed=False)
    regular, proven = credit.within(risen)[ESTABLISHED], kept * risen[ESTABLISHED]
    count = crowd.one_side(kept * regular, proven, crowd.total(proven).clip(voices))
    left: Floats = 1 - regular * (1 - capped(*count))
    if block.time is not None:
        left *= capped(*Crowd(block, rows, timed=True).one_side(kept * left, np.zeros(len(rows)), voices))
    return left
