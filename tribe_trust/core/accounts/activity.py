"""What the times of a source's opinions say about it. Without times, every source is mature."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core.accounts.tiers import TIER_DAYS
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import joined, numbered, ratio, sums
from tribe_trust.core.constants import DAY, SLACK
from tribe_trust.core.facts import Claims, Facts

MATURE_DAYS = 30.0
# The share of a topic's life in which its founders came, and in which an account matures if that is sooner.
YOUTH = 0.1
# The topic's first and latest times leave out a few sources, whose clocks may be wrong.
EARLIEST, LATEST = 4, 0.9


class Activity:
    """By source: its `first` time, the `clock` from which its record fades, and its `maturity`.

    Maturity grows from 0 to 1 with the time since its first opinion.
    """

    def __init__(self, facts: Facts, claims: Claims, blocks: Sequence[Ballots], votes: Floats) -> None:
        self._facts, self._claims, self._blocks, self._votes = facts, claims, blocks, votes
        roster, size = facts.roster, len(facts.roster)
        self.first, last = np.full((2, size), np.nan)
        if claims.time is not None:
            np.fmin.at(self.first, claims.source, claims.time)
            np.fmax.at(last, claims.source, claims.time)
        self.clock, self.span = last, last - self.first
        self.founders, self.maturity, self.now = roster.vouched, np.ones(size), np.inf
        self.timed = ~np.isnan(last) & ~roster.banned
        if not self.timed.any():
            return
        self.now = now = np.quantile(last[self.timed], LATEST, method="nearest")
        begun = np.sort(self.first[self.timed])[:EARLIEST].max()
        youth = YOUTH * (now - begun)
        self.clock = np.fmax(last, now)
        self.maturity = np.fmin(ratio(now - self.first, min(MATURE_DAYS * DAY, youth), 1), 1).clip(0)
        self.founders = roster.vouched | (self.timed & (self.first <= begun + youth))

    @cached_property
    def _days(self) -> tuple[Ints, Ints]:
        """The source of each day that one spent here, and the day of each opinion and then of each work.

        A work dates from its first opinion. Whatever has no time is a day of its own.
        """
        authors, claims, size = self._facts.authors, self._claims, len(self._votes)
        source, time = claims.source, claims.times(np.nan)
        if authors is not None:
            written = authors != BLANK
            source = np.append(source, authors[written])
            time = np.append(time, joined(block.first_times() for block in self._blocks)[written])
        if claims.time is None:
            return source, np.arange(len(source))
        day, untimed = np.nan_to_num(time / DAY).astype(np.intp), np.flatnonzero(np.isnan(time))
        day[untimed] = day.max(initial=0) + 1 + np.arange(len(untimed))
        visits, place = numbered(day * size + source)
        return visits % max(size, 1), place

    def days(self, opinions: Floats | Bools, works: Floats | Bools | None = None) -> Floats:
        """Adds up an amount for each opinion, and one for each proposition, to at most 1 a day either way."""
        (source, day), authors = self._days, self._facts.authors
        amounts = opinions.astype(float)
        if authors is not None:
            amounts = np.append(
                amounts, (np.zeros(len(authors)) if works is None else works)[authors != BLANK]
            )
        return sums(source, sums(day, amounts, len(source)).clip(-1, 1), len(self._votes)).clip(0)

    @cached_property
    def daily(self) -> Floats:
        """Each source's opinions per day on which it gave any."""
        return ratio(self._votes, self.days(np.ones(len(self._claims))))

    @cached_property
    def pace(self) -> Floats:
        """The share of a source's opinions that did not come in a rush, as people here go.

        A day's opinions count up to SLACK times the number that the median source gives in a day.
        """
        if not self.timed.any():
            return np.ones(len(self._votes))
        daily, days = self.daily[self.timed], ratio(self._votes, self.daily)[self.timed].round()
        usual = np.quantile(daily, 0.5, weights=days, method="inverted_cdf")
        pace: Floats = ratio(SLACK * usual, self.daily, 1).clip(max=1)
        return pace

    @cached_property
    def days_in_company(self) -> Floats:
        """The days that each source spent beside a founder, or beside someone with enough for the top tier.

        A farm that keeps to itself has none.
        """
        days, seniors = np.zeros(len(self._votes)), self.founders
        while self.timed.any():
            met = [_meetings(block, seniors) for block in self._blocks]
            days = self.days(*map(joined, zip(*met, strict=True)))
            if not (newly := (days >= TIER_DAYS[-1]) & ~seniors).any():
                break
            seniors = seniors | newly
        return days


def _meetings(block: Ballots, seniors: Bools) -> tuple[Bools, Bools]:
    """The opinions that stand beside a senior's, and the propositions on which a senior spoke."""
    assert block.time is not None
    senior = seniors[block.source] & block.eligible
    present = block.total(senior)
    return (present[block.proposition] > senior) & ~np.isnan(block.time), present > 0
