"""Compares reranking with the site's own order at each stage, and decides when to fall back."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from consuasor_advice.core.arrays import totals
from consuasor_advice.core.gains import Gain, gain
from consuasor_advice.core.influence import BROAD, capped_shares
from tribe_trust.common.columns import Bools, Floats, Ints

# What a trial measures, in the order in which news comes.
COUNTED = ("committed", "executed", "achieved")
VALUE = "value"
MEASURES = (*COUNTED, VALUE)


class Shown(NamedTuple):
    """The offers shown in a trial. `reached` has the COUNTED stages, and `earned` is NaN without a value."""

    person: Ints
    credibility: Floats
    reached: Mapping[str, Bools]
    earned: Floats

    @property
    def weight(self) -> Floats:
        """Each offer's weight, with a cap on how much one person counts."""
        return self.credibility * capped_shares(self.person, np.zeros_like(self.person), BROAD)


def compare(shown: Shown, reranked: Floats) -> dict[str, Gain]:
    """`reranked` is how far each offer counts for reranking: 1, 0 for the site's order, or a half for both.

    Both sides wait for news alike. It is empty until each has two people.
    """
    person, weight, site = shown.person, shown.weight, 1 - reranked
    found = {stage: gain(person, shown.reached[stage], weight * reranked, weight * site) for stage in COUNTED}
    if not np.isnan(shown.earned).all():
        # Each person counts once, and is shared between the sides as their offers are.
        offers, earned = np.bincount(person)[person], np.nan_to_num(shown.earned)
        share = shown.credibility / offers
        span = 2 * float(totals(person, abs(earned) * shown.credibility, 0).max())
        found[VALUE] = gain(person, earned * offers, share * reranked, share * site, span)
    return {measure: each for measure, each in found.items() if each}


def lost_at(gains: Mapping[str, Gain], rank_by: str) -> str | None:
    """The last measure on which reranking is losing, unless a later one shows that the loss stops there."""
    judged = _judged(gains, rank_by)
    for at, measure in reversed(list(enumerate(judged))):
        loss, later = gains[measure], judged[at + 1 :]
        if loss.losing and not any(_makes_up(gains[each], loss) for each in later):
            return measure
    return None


def has_recovered(gains: Mapping[str, Gain], rank_by: str, lost: str) -> bool:
    """Whether late news shows reranking to be winning, on the measure that it `lost` or on a later one."""
    later = set(_judged(gains, rank_by)).intersection(MEASURES[MEASURES.index(lost) :])
    return any(gains[measure].winning for measure in later) and lost_at(gains, rank_by) is None


def _judged(gains: Mapping[str, Gain], rank_by: str) -> list[str]:
    """Ranking by value gives up some successes on purpose, so it answers for value alone."""
    if rank_by == VALUE and VALUE in gains:
        return [VALUE]
    return [stage for stage in COUNTED if stage in gains]


def _makes_up(later: Gain, loss: Gain) -> bool:
    """Whether the later stage gains, and its interval rules out a loss in the same proportion."""
    return later.gain > 0 and later.low > later.site * loss.gain / loss.site
