"""Counts the crowds on a proposition, beside what honest people would explain.

Accounts cost nothing, so a crowd with short records is not many voices. Two things are counted, first
within a day of each opinion and then over the proposition's life:

    one side   those of a rank that give one answer, against
               VOICES + SLACK * share * (those with another answer) + (all of them) * (share / USUAL_SIDE)⁴
    volume     all those of a rank, against
               VOICES + SLACK * (the rank's usual number per senior) * (seniors here + 1) + 2 * their company

`share` is that answer's among their seniors and those who came before, had one more of them given it. So a
side that those usually take is never held, and one that they never take gets little beyond VOICES. An
account's company is the crowd that it met elsewhere, since a wave of honest visitors spreads over a site.
"""

from typing import NamedTuple

import numpy as np

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.accounts import credit
from tribe_trust.core.accounts.state import Norms
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import joined, ratio, sums
from tribe_trust.core.arrays.threads import each
from tribe_trust.core.constants import FEWEST_TARGETS, SLACK
from tribe_trust.core.degrees import PLATEAU
from tribe_trust.core.detectors.arrivals.windows import Around, Lifetime
from tribe_trust.core.survey import Survey

# By rank: the voices that are always allowed on one proposition.
VOICES = np.array([2.0, 2.5, 8.0])
# A side that this share of the others take is never held.
USUAL_SIDE = 2 / 3


class Count(NamedTuple):
    """For each opinion: the crowd that it is part of, and how large honest people would make it."""

    found: Floats
    allowed: Floats


def usual_numbers(block: Ballots, heads: Floats, risen: Floats, norms: Norms) -> Floats:
    """By rank and proposition: that rank's heads per senior head on the topic's other propositions."""
    own, seniors = _shares(block, heads, risen)
    others = (norms.senior_shares[:, None] - seniors).round(9)
    return ratio((norms.rank_shares[:, None] - own).clip(0), others, np.inf)


class Crowd:
    """Counts some `rows` of a block, within a window. Arrays have an entry for each of those rows.

    `heads` is what each opinion counts for in the crowd at hand, and `seniors` what it counts for above it.
    """

    def __init__(self, block: Ballots, rows: Ints, *, timed: bool) -> None:
        self._all, self._alike = (Lifetime(keys[rows]) for keys in (block.proposition, block.cell))
        self._near: Lifetime | Around = self._all
        self._near_alike: Lifetime | Around = self._alike
        if timed and block.time is not None:
            self._near, self._near_alike = (
                Around(keys[rows], block.time[rows]) for keys in (block.proposition, block.cell)
            )

    def one_side(self, heads: Floats, seniors: Floats, voices: Floats | float) -> Count:
        found, crowd = self._near_alike.within(heads), self._near.within(heads)
        agreeing = self._alike.within(seniors) + self._near_alike.before(heads)
        share = (agreeing + 1) / (self._all.within(seniors) + self._near.before(heads)).clip(1)
        return Count(found, allowed_on_a_side(found, crowd, share, voices))

    def volume(self, heads: Floats, withheld: Floats, allowed: Floats, company: Floats) -> Count:
        """What was `withheld` from an opinion's own side still counts, or being held would help it."""
        present = self._near.within(heads)
        elsewhere = ratio(self._near.within(heads * company), present)
        return Count(present + self._near_alike.within(withheld), allowed + PLATEAU * elsewhere)

    def total(self, amounts: Floats) -> Floats:
        """Over the proposition's whole life."""
        return self._all.within(amounts)


def allowed_in_all(seniors: Floats, usual: Floats, voices: float) -> Floats:
    return voices + SLACK * usual * (seniors + 1)


def allowed_on_a_side(found: Floats, crowd: Floats, share: Floats, voices: Floats | float) -> Floats:
    allowed: Floats = (
        voices + SLACK * share * (crowd - found) + crowd * np.square(np.square(share / USUAL_SIDE))
    )
    return allowed


def _shares(block: Ballots, heads: Floats, risen: Floats) -> tuple[Floats, Floats]:
    """By rank and proposition: the share of its opinions that are of that rank, and that are above it."""
    totals = np.stack([block.total(heads), *(block.total(heads * each) for each in risen)])
    shares = ratio(totals, totals[0])
    return shares[:-1] - shares[1:], shares[1:]


def norms_of(survey: Survey, earned: Floats) -> Norms:
    """Vouching is left out, or it would cost everyone else."""
    risen = credit.above(earned)

    def shares(block: Ballots) -> Floats:
        return np.stack(
            [each.sum(1) for each in _shares(block, block.eligible.astype(float), risen[:, block.source])]
        )

    own, seniors = np.sum(list(each(shares, survey.blocks)), 0)
    return Norms(
        rank_shares=own,
        senior_shares=seniors,
        sources=float(np.sum((survey.records.votes > 0) & ~survey.roster.banned)),
    )


def company_of(survey: Survey, earned: Floats) -> Floats:
    """By source: the crowd of its rank on its FEWEST_TARGETS-th most crowded proposition.

    Accounts that share fewer propositions than that are no wave. If they all share more, they are a ring.
    """
    inside = credit.within(credit.above(earned))

    def crowded(block: Ballots) -> Floats:
        ranks = inside[:, block.source] * block.eligible
        crowd = sum(block.beside(heads) * heads for heads in ranks)
        return np.stack([block.source, crowd])[:, crowd > VOICES[credit.NEW]]

    where, crowd = joined(each(crowded, survey.blocks))
    source = where.astype(np.intp)
    order = np.argsort(source - crowd / (crowd.max(initial=0) + 1))
    count = sums(source, None, len(earned)).astype(np.intp)
    enough, company = count >= FEWEST_TARGETS, np.zeros(len(earned))
    company[enough] = crowd[order[(count.cumsum() - count)[enough] + FEWEST_TARGETS - 1]]
    return company
