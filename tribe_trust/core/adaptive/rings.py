"""Decides whether a camp is a ring. Honest crowds have camps too, so a split alone proves nothing.

An honest camp loses half of its disputes, and a ring any larger share r. So the log odds against a
cohesive camp that lost L verdicts and won W are

    log( 2 ∫ (2r)^L (2 - 2r)^W dr over r from 1/2 to 1 ) + COHESION_ODDS * (cohesion - 1/2)

At odds of SUSPECT its members lose their weight, and at 1 / FALSE_ALARM they are named. Camps that
remain opposed are rivals: no one is accused, but what they dispute stays in doubt.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaln, expit, gammaincc

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.adaptive import camps, constants
from tribe_trust.core.adaptive.ballots import Ballots, summed, sums
from tribe_trust.core.adaptive.camps import Split
from tribe_trust.core.adaptive.disputes import Disputes, measure
from tribe_trust.core.adaptive.groups import FEWEST_MEMBERS, strength_of
from tribe_trust.core.adaptive.records import Records
from tribe_trust.core.model import Group

MOST_RINGS = 3
FEWEST_DISPUTES = 3


@dataclass(frozen=True, kw_only=True)
class Rivals:
    camp: Floats  # each source's chance of being in the second
    edge: float  # the chance that the second is right in a dispute, going by the verdicts
    lockstep: bool  # one of them votes as one


@dataclass(frozen=True, kw_only=True)
class Rings:
    """`suspicion` is each source's chance of being in a ring. Only those in `groups` are `named`."""

    suspicion: Floats
    named: Bools
    groups: list[Group]
    rivals: Rivals | None


class _Search:
    """One split of the sources that are `present`, and the case against its more suspect `camp`."""

    def __init__(self, blocks: Sequence[Ballots], records: Records, present: Floats, share: Floats) -> None:
        self.blocks, self.records, self.present = blocks, records, present
        self.split = camps.find_split(blocks, records, present)
        self.disputes = measure(blocks, self.split, present, share)
        self.real = self.disputes.count >= FEWEST_DISPUTES
        guilt = _guilt(self.disputes) * self.real
        self.camp, self.guilt, self.smaller = (
            int(guilt.argmax()),
            guilt.max(),
            int(self.disputes.heads.argmin()),
        )
        self.guilty = self.guilt > np.log(constants.SUSPECT)

    def may_hide_a_ring(self) -> bool:
        """The smaller camp's disputes may have drowned out a ring in the larger, or lumped it with others."""
        if self.guilty:
            return self.camp != self.smaller and self.disputes.cohesion[self.camp] < constants.LOCKSTEP
        return self.real and self.disputes.opposition > 0 and self.disputes.lost.sum() >= 1

    def membership(self, camp: int) -> tuple[Floats, Floats]:
        """The log odds of following a camp on disputes as its members do, and not as the rest do.

        The first includes the cohort's prior. The second rests on the source's own votes alone.
        """

        def sided(block: Ballots) -> Floats:
            lines = camps.lines_of(block, self.split)
            both, *sides = lines.sides()
            each = block.strength / (lines.stray + both + sides[0] + sides[1])
            return np.stack([sums(block.source, side * each, self.records.size) for side in sides])

        followed, left = summed(sided, self.blocks)[[camp, 1 - camp]]
        inside = self.present * expit((2 * camp - 1) * self.split.lean)
        rate, usual = (
            (x @ followed + 1) / (x @ (followed + left) + 2) for x in (inside, self.present - inside)
        )
        own = followed * np.log(rate / usual) + left * np.log((1 - rate) / (1 - usual))
        return camps.with_cohorts(own, self.records, self.present), own

    def group(self, members: Bools) -> Group:
        disputes, camp = self.disputes, self.camp
        evidence = {
            "disputed_propositions": round(disputes.count),
            "agreement": round(
                1 - (1 - float(disputes.cohesion[camp])) * (1 - 1 / self.blocks[0].answers), 3
            ),
            "verdicts_lost": round(disputes.lost[camp]),
            "verdicts_won": round(disputes.lost[1 - camp]),
        }
        strength = strength_of(np.exp(-self.guilt))
        return Group(kind="ring", sources=np.flatnonzero(members), strength=strength, evidence=evidence)


def find_rings(blocks: Sequence[Ballots], records: Records, share: Floats) -> Rings:
    """Sets one ring aside at a time, and searches again without it."""
    roster, proof = records.roster, -np.log(constants.FALSE_ALARM)
    innocence, named = np.ones(records.size), np.zeros(records.size, bool)
    groups, rivals = [], None
    for _ in range(MOST_RINGS):
        found = outer = _Search(blocks, records, share * innocence * ~roster.banned, share)
        if outer.may_hide_a_ring():
            inner = _Search(
                blocks, records, outer.present * (outer.membership(outer.smaller)[0] < proof), share
            )
            found = inner if inner.guilty else outer
        if not found.guilty:
            rivals = _rivals(outer.split, outer.disputes) if outer.real else None
            if rivals and _disciplined(outer.disputes)[outer.smaller]:
                # It is not accused, but must not outvote a majority by discipline alone.
                innocence *= 1 - _suspicion(outer.membership(outer.smaller)[0]) * ~roster.above_suspicion
            break
        odds, own_odds = found.membership(found.camp)
        innocence *= 1 - _suspicion(odds) * ~roster.above_suspicion
        members = (odds > proof + np.log(records.size)) & (own_odds > 0)
        members &= ~(named | roster.above_suspicion | roster.banned)
        if found.guilt > proof and members.sum() >= FEWEST_MEMBERS:
            named |= members
            groups.append(found.group(members))
    return Rings(suspicion=1 - innocence, named=named, groups=groups, rivals=rivals)


def _guilt(disputes: Disputes) -> Floats:
    """The log odds that each camp is a ring."""
    cohesion, lost, won = disputes.cohesion, disputes.lost, disputes.lost[::-1]
    tail = np.log(betainc(won + 1, lost + 1, 0.5) + 1e-300)
    odds = tail + betaln(won + 1, lost + 1) + (lost + won + 1) * np.log(2)
    # A ring may lie only where it expects no verdict. This is the Poisson chance of meeting so few.
    so_few = gammaincc(disputes.settled + 1, disputes.expected_settled) + 1e-300
    dodging = _disciplined(disputes) & (so_few < constants.FALSE_ALARM)
    odds -= dodging * np.log(so_few)
    # Against a crowd with no line, or one that is only less skilled, agreeing is no sign of anything.
    telling = disputes.opposition * (disputes.coherent | (cohesion > constants.LOCKSTEP))
    odds += constants.COHESION_ODDS * (cohesion - 0.5) * telling
    # Honest camps lose disputes too. Short of lockstep, only one that outvotes the rest needs stopping.
    dominant = (disputes.heads > constants.DOMINANT * disputes.heads.sum()) & (cohesion > constants.COHESIVE)
    return np.where((dominant | (cohesion > constants.LOCKSTEP)) & ((lost > won + 0.5) | dodging), odds, 0)


def _disciplined(disputes: Disputes) -> Bools:
    """Whether each camp is in lockstep against a looser one, and has won no more verdicts than it lost."""
    cohesion, lost = disputes.cohesion, disputes.lost
    lockstep = cohesion > np.maximum(constants.LOCKSTEP, cohesion[::-1] + constants.OPPOSED)
    found: Bools = lockstep & (lost[::-1] < lost + 0.5) & (disputes.coherent and disputes.opposition == 1)
    return found


def _rivals(split: Split, disputes: Disputes) -> Rivals | None:
    lockstep = bool(disputes.cohesion.max() > constants.LOCKSTEP)
    if not (disputes.opposition > 0.5 if lockstep else disputes.opposition == 1 and disputes.coherent):
        return None
    edge = float((disputes.lost[0] + 1) / (disputes.lost.sum() + 2))
    return Rivals(camp=expit(split.lean), edge=edge, lockstep=lockstep)


def _suspicion(odds: Floats) -> Floats:
    """The chance, with its ends cut off. Many members' small doubts would otherwise add up to a voice."""
    chance: Floats = ((expit(odds) - constants.SLIGHT) / (1 - 2 * constants.SLIGHT)).clip(0, 1)
    return chance
