"""Counts the crowds on a proposition, beside what honest people would explain.

Accounts cost nothing, so a crowd with short records is not many voices. Two things are counted, first
within a day of each opinion and then over the proposition's life:

    one side   those of a rank that give one answer, against
               VOICES + SLACK * share * (those with another answer) + (all of them) * (share / USUAL_SIDE)⁴
    volume     all those of a rank, against
               VOICES + SLACK * (the rank's usual number per senior) * (seniors here + 1) + 2 * their company
               + min(SLACK * (those with another answer), 2 * the topic's waves)

`share` is that answer's among their seniors and those who came before, had one more of them given it. So a
side that those usually take is never held, and one that they never take gets little beyond VOICES. An
account's company is the crowd that it met elsewhere, since a wave of honest visitors spreads over a site.
Honest crowds are also divided. That alone is easy to fake, so it counts only where such crowds are common.
"""

from typing import NamedTuple

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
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
VOICES = np.array([2.0, 2.0, 8.0])
# A side that this share of the others take is never held.
USUAL_SIDE = 2 / 3


class Count(NamedTuple):
    """For each opinion: the crowd that it is part of, and how large honest people would make it."""

    found: Floats
    allowed: Floats


def by_rank(block: Ballots, heads: Floats, risen: Floats) -> Floats:
    """By rank, with the proven last, and by proposition: the heads of that rank and above."""
    return np.stack([block.total(heads), *(block.total(heads * each) for each in risen)])


def usual_numbers(totals: Floats, norms: Norms) -> Floats:
    """From `by_rank`: each rank's heads per senior head, on the topic's other propositions."""
    own, seniors = _shares(totals)
    others = (norms.senior_shares[:, None] - seniors).round(9)
    return ratio((norms.rank_shares[:, None] - own).clip(0), others, np.inf)


def worth_counting(block: Ballots, heads: Floats, risen: Floats, totals: Floats, usual: Floats) -> Bools:
    """By proposition: whether any rank or side could be past its allowance. On most, none could."""
    past_volume = -np.diff(totals, axis=0) > allowed_in_all(totals[1:], usual, VOICES[:, None])
    crowded = np.asarray(past_volume.any(0))
    if (totals[0] - totals[1 + credit.UNPROVEN] > VOICES[credit.NEW]).any():
        unproven = block.tally(heads * (1 - risen[credit.UNPROVEN]))
        least_share = (block.tally(heads) - unproven + 1) / totals[0].clip(1)
        crowded |= (unproven > allowed_on_a_side(unproven, unproven, least_share, VOICES[credit.NEW])).any(0)
    return crowded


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

    def exceeds(self, heads: Floats, voices: float) -> bool:
        """If not, there is nothing to count."""
        return bool(self._near.within(heads).max() > voices)

    def one_side(self, heads: Floats, seniors: Floats, voices: Floats | float) -> Count:
        found, crowd = self._near_alike.within(heads), self._near.within(heads)
        agreeing = self._alike.within(seniors) + self._near_alike.before(heads)
        share = (agreeing + 1) / (self._all.within(seniors) + self._near.before(heads)).clip(1)
        return Count(found, allowed_on_a_side(found, crowd, share, voices))

    def volume(
        self, heads: Floats, withheld: Floats, allowed: Floats, company: Floats, waves: float
    ) -> Count:
        """What was `withheld` from an opinion's own side still counts, or being held would help it."""
        present = self._near.within(heads)
        elsewhere = ratio(self._near.within(heads * company), present)
        divided = np.minimum(SLACK * (present - self._near_alike.within(heads)), PLATEAU * waves)
        return Count(present + self._near_alike.within(withheld), allowed + PLATEAU * elsewhere + divided)

    def total(self, amounts: Floats) -> Floats:
        """Over the proposition's whole life."""
        return self._all.within(amounts)


def allowed_in_all(seniors: Floats, usual: Floats, voices: Floats | float) -> Floats:
    return voices + SLACK * usual * (seniors + 1)


def allowed_on_a_side(found: Floats, crowd: Floats, share: Floats, voices: Floats | float) -> Floats:
    allowed: Floats = (
        voices + SLACK * share * (crowd - found) + crowd * np.square(np.square(share / USUAL_SIDE))
    )
    return allowed


def _shares(totals: Floats) -> tuple[Floats, Floats]:
    """By rank and proposition: the share of its opinions that are of that rank, and that are above it."""
    shares = ratio(totals, totals[0])
    return shares[:-1] - shares[1:], shares[1:]


def usual_crowds(survey: Survey, earned: Floats) -> tuple[Norms, Floats]:
    """The topic's norms, and each source's company. Vouching is left out, or it would cost everyone else."""
    risen = credit.above(earned)
    # The rank that a source is mostly in.
    rank = np.rint(risen.sum(0)).astype(np.intp)

    def count(block: Ballots) -> tuple[Floats, Ints, Floats]:
        totals = by_rank(block, block.eligible.astype(float), risen.take(block.source, 1))
        crowds = np.vstack([totals[:-1] - totals[1:], np.zeros(block.size)]).round().astype(np.intp)
        met = crowds.ravel()[rank[block.source] * block.size + block.proposition] * block.eligible
        return np.sum(_shares(totals), 2), met, _divided(block, rank[block.source], crowds)

    shares, met, divided = zip(*each(count, survey.blocks), strict=True)
    own, seniors = np.sum(shares, 0)
    sources = float(np.sum((survey.records.votes > 0) & ~survey.roster.banned))
    waves = np.sort(joined([np.zeros((len(VOICES), FEWEST_TARGETS)), *divided]))[:, -FEWEST_TARGETS]
    norms = Norms(rank_shares=own, senior_shares=seniors, waves=waves, sources=sources)
    return norms, _company(survey, joined(met))


def _divided(block: Ballots, rank: Ints, crowds: Ints) -> Floats:
    """By rank and proposition: its crowd, up to SLACK times those in it who dissent from the most."""
    cells = block.answers * block.size
    tally = sums(rank * cells + block.cell, block.eligible, len(crowds) * cells)
    tally = tally.reshape(len(crowds), block.answers, block.size)[: len(VOICES)]
    divided: Floats = np.minimum(tally.sum(1), SLACK * (tally.sum(1) - tally.max(1)))
    return divided


def _company(survey: Survey, met: Ints) -> Floats:
    """The crowd of its own rank that each source met on its FEWEST_TARGETS-th most crowded proposition.

    Accounts that share fewer propositions than that are no wave. If they all share more, they are a ring.
    """
    span, votes = int(met.max(initial=0)) + 1, survey.records.votes.astype(np.intp)
    ordered, enough = np.sort(survey.claims.source * span + met), votes >= FEWEST_TARGETS
    company = np.zeros(survey.size)
    company[enough] = ordered[votes.cumsum()[enough] - FEWEST_TARGETS] % span
    return company
