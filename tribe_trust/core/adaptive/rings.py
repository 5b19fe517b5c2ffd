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

MOST_SEARCHES = 4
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


def find_rings(blocks: Sequence[Ballots], records: Records, share: Floats) -> Rings:
    """Searches again without each ring, and once inside the larger of two camps that were acquitted."""
    roster, proof = records.roster, -np.log(constants.FALSE_ALARM)
    innocence, named = np.ones(records.size), np.zeros(records.size, bool)
    groups: list[Group] = []
    rivals, left_out = None, None
    for _ in range(MOST_SEARCHES):
        present = share * innocence * ~roster.banned * (1 if left_out is None else ~left_out)
        split = camps.find_split(blocks, records, present)
        disputes = measure(blocks, split, present, share)
        if disputes.count < FEWEST_DISPUTES:
            break
        guilt, smaller = _guilt(disputes), int(disputes.heads.argmin())
        if guilt.max() > np.log(constants.SUSPECT):
            camp = int(guilt.argmax())
            odds, own_odds = _membership(blocks, records, split, camp, present)
            innocence *= 1 - _suspicion(odds) * ~roster.vouched
            members = (odds > proof + np.log(records.size)) & (own_odds > 0)
            members &= ~(named | roster.vouched | roster.banned)
            if guilt[camp] > proof and members.sum() >= FEWEST_MEMBERS:
                named |= members
                groups.append(_group(members, disputes, camp, guilt[camp], blocks[0].answers))
            rivals, left_out = None, None
            continue
        if left_out is not None:
            break
        rivals, disciplined = _rivals(split, disputes), _disciplined(disputes)[smaller]
        if not disciplined and not (disputes.opposition and disputes.lost.sum() >= 1):
            break
        odds, _ = _membership(blocks, records, split, smaller, present)
        if disciplined:
            # It is not accused, but must not outvote a majority by discipline alone.
            innocence *= 1 - _suspicion(odds) * ~roster.vouched
            break
        left_out = odds > proof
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
    return np.where((cohesion > constants.COHESIVE) & ((lost > won + 0.5) | dodging), odds, 0)


def _disciplined(disputes: Disputes) -> Bools:
    """Whether each camp is in lockstep against a looser one, and has won no more verdicts than it lost."""
    cohesion, lost = disputes.cohesion, disputes.lost
    lockstep = cohesion > np.maximum(constants.LOCKSTEP, cohesion[::-1] + constants.OPPOSED)
    found: Bools = lockstep & (lost[::-1] < lost + 0.5) & (disputes.coherent and disputes.opposition == 1)
    return found


def _rivals(split: Split, disputes: Disputes) -> Rivals | None:
    lockstep = bool(disputes.cohesion.max() > constants.LOCKSTEP)
    if disputes.opposition < 1 or not (disputes.coherent or lockstep):
        return None
    edge = float((disputes.lost[0] + 1) / (disputes.lost.sum() + 2))
    return Rivals(camp=expit(split.lean), edge=edge, lockstep=lockstep)


def _membership(
    blocks: Sequence[Ballots], records: Records, split: Split, camp: int, present: Floats
) -> tuple[Floats, Floats]:
    """The log odds of following a camp on disputes as its members do, and not as the rest do.

    The first includes the cohort's prior. The second rests on the source's own votes alone.
    """

    def sided(block: Ballots) -> Floats:
        lines = camps.lines_of(block, split)
        both, *sides = lines.sides()
        whole = lines.stray + both + sides[0] + sides[1]
        return np.stack([sums(block.source, side / whole * block.strength, records.size) for side in sides])

    followed, left = summed(sided, blocks)[[camp, 1 - camp]]
    inside = expit((2 * camp - 1) * split.lean)
    rate, usual = (
        (part * present @ followed + 1) / (part * present @ (followed + left) + 2)
        for part in (inside, 1 - inside)
    )
    own = followed * np.log(rate / usual) + left * np.log((1 - rate) / (1 - usual))
    return camps.with_cohorts(own, records, present), own


def _suspicion(odds: Floats) -> Floats:
    """The chance, with its ends cut off. Many members' small doubts would otherwise add up to a voice."""
    chance: Floats = ((expit(odds) - 0.1) / 0.8).clip(0, 1)
    return chance


def _group(members: Bools, disputes: Disputes, camp: int, guilt: float, answers: int) -> Group:
    evidence = {
        "disputed_propositions": round(disputes.count),
        "agreement": round(1 - (1 - float(disputes.cohesion[camp])) * (1 - 1 / answers), 3),
        "verdicts_lost": round(disputes.lost[camp]),
        "verdicts_won": round(disputes.lost[1 - camp]),
    }
    strength = strength_of(np.exp(-guilt))
    return Group(kind="ring", sources=np.flatnonzero(members), strength=strength, evidence=evidence)
