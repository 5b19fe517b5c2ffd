"""Decides whether one of two camps is a ring. Honest crowds have camps too, so splitting is not enough."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tribe_trust.common.columns import Floats
from tribe_trust.core.adaptive import camps
from tribe_trust.core.adaptive.ballots import Ballots, ratio
from tribe_trust.core.method import Arrays, Frame, State

PROOF = 1.5  # log odds
DISTINCT = 0.7  # log odds
ROUT = 25
FEWEST_DISPUTES = 3
# Agreement between a camp's members where the camps differ, from 0 (chance) to 1 (always).
COHERENT, LOOSE, ORDINARY, TIGHT, LOCKSTEP, CLONED = 0.2, 0.35, 0.5, 0.7, 0.8, 0.95


class Conviction(NamedTuple):
    camp: int
    by_verdicts: bool
    evidence: dict[str, float]


def survey(frame: Frame, state: State, ballots: Ballots, pull: Floats) -> Arrays:
    voice = camps.voice_of(frame, state, ballots)
    # A vote must not place its own source, or any noise would look like two camps.
    second = expit(state.scratch["lean"][ballots.source] - pull)
    found = camps.split(ballots, voice, second, state.scratch["discord"])
    head = camps.searched(frame, state)[ballots.source]
    parts = voice * (1 - second), voice * second
    tallies = np.stack([ballots.tally(part) for part in parts])
    heads = tallies.sum(1)
    own = np.stack([ballots.total(part**2 / state.sources["share"][ballots.source]) for part in parts])
    met = heads.min(0).clip(max=1)
    disputed, each = found.disputed * met, 1 / heads.sum(0).clip(1)
    # Pairs of votes that agree, and all pairs: within each camp, then across them.
    within = np.stack([(tallies**2).sum(1), heads**2]) - own
    across = np.stack([tallies.prod(0).sum(0), heads.prod(0)])
    right = np.stack([ballots.at_verdict(line) for line in found.lines])
    return {
        "within": within @ each,
        "within_disputes": within @ (each * found.disputed),
        "across": across @ each,
        "lost": (right[::-1] * (1 - right)) @ (ballots.firmness * disputed),
        "heads": np.stack([ballots.total(head * side) for side in (1 - second, second)]) @ (each * disputed),
        "meetings": np.array([disputed.sum(), met.sum(), disputed @ ballots.settled, met @ ballots.settled]),
    }


def distraction(totals: Arrays) -> int | None:
    """The smaller of two acquitted camps. Its disputes may have drowned out a ring in the larger."""
    disputes, met, _, _ = totals["meetings"]
    return int(totals["heads"].argmin()) if totals["lost"].sum() > 1 and disputes > met / 10 else None


def convict(frame: Frame, state: State, totals: Arrays) -> Conviction | None:
    """Arrays here have one entry per camp, so reversing one gives the other camp's."""

    def agreement(name: str) -> Floats:
        agreeing, pairs = totals[name]
        beyond_chance: Floats = (agreeing * frame.answers - pairs) / (frame.answers - 1) / (pairs + 0.05)
        return beyond_chance

    tight, lost = agreement("within_disputes"), totals["lost"]
    disputes, met, settled_disputes, settled = totals["meetings"]
    # A vouched source stands for its camp as two verdicts would.
    vouched = expit(state.scratch["lean"][frame.roster.vouched & ~frame.roster.banned])
    against = lost + 2 * np.array([vouched.sum(), (1 - vouched).sum()])

    proof = np.where(tight > TIGHT, 0.5 * against - 0.9 * against[::-1], 0.6 * against - 1.6 * against[::-1])
    proof += 5 * (tight - ORDINARY).clip(max=0.25 * (tight[::-1] > COHERENT))
    # Sources that are merely better than the rest agree more too, but then the agreement across
    # the camps is the geometric mean of that within them.
    distinct = agreement("across") < 0.8 * np.sqrt(agreement("within").clip(0).prod())
    proof += DISTINCT * distinct * (tight[::-1] > COHERENT) * (tight < TIGHT)
    # Honest camps are loose, and each wins some disputes.
    routed = against > ROUT * against[::-1]
    tight_enough = tight > np.where(distinct, LOOSE, np.where(routed, ORDINARY, TIGHT))
    proven = (proof > PROOF) & (against > 0.5) & tight_enough

    # Short of proof, only lockstep convicts.
    lockstep = distinct & (tight > LOCKSTEP) & (tight[::-1] > COHERENT) & (against > against[::-1] - 0.5)
    minority = (totals["heads"] < 0.48 * totals["heads"].sum()) & (tight > tight[::-1] - 0.1)
    # A majority is presumed honest, unless it is all but cloned, or disputes avoid what gets a verdict.
    dodging = disputes * ratio(settled, met) > 4 + 4 * settled_disputes
    majority = (tight > tight[::-1] + 0.2) & (dodging | (tight > CLONED))
    guilty = proven | (lockstep & (minority | majority))
    if disputes < FEWEST_DISPUTES or not guilty.any():
        return None
    camp = int(np.where(guilty, proof, -np.inf).argmax())
    evidence = {
        "disputed_propositions": round(disputes),
        "agreement": round(1 - (1 - tight[camp]) * (1 - 1 / frame.answers), 3),
        "verdicts_lost": round(lost[camp]),
        "verdicts_won": round(lost[1 - camp]),
    }
    return Conviction(camp, bool(proven[camp]), evidence)
