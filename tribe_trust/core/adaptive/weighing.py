"""From the weight of a source to the weight of its opinion, given who else has voted."""

from dataclasses import dataclass

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import surges
from tribe_trust.core.adaptive.ballots import Ballots, ratio, sums
from tribe_trust.core.adaptive.census import fading
from tribe_trust.core.method import Arrays, Frame, State

# The standing at which each higher tier begins, and the votes that all of a tier's sources can add up to.
TIERS = np.array([2.5, 8, 32])
CAPS = np.array([2.0, 4.0, 8.0, np.inf])
ESTABLISHED = 2
BURST_SIZE = 6
BURST_VOTES = 0.25
APART = 0.2  # a rating this far from the established ones, as a share of the scale, opposes them
SLACK = 3.0  # times the usual number of unproven sources
LAST_RESORT = 0.02


def one_vote(frame: Frame) -> float:
    """The weight of a good source: one that beats guessing by four to one."""
    return 1.0 if frame.scale else float(np.log(4 * (frame.answers - 1)))


def first_topic() -> Arrays:
    return {"usual": np.array(0.0), "room": np.zeros(len(CAPS)), "ring_votes": np.array(1.0)}


@dataclass(frozen=True, kw_only=True)
class Weights:
    """By opinion: what its source `earned`, the factors that cut that down, and its `burst` (-1 for none)."""

    earned: Floats
    weight: Floats
    cuts: dict[str, Floats]
    burst: Ints | None


def weigh(frame: Frame, state: State, ballots: Ballots, half_life: float) -> Weights:
    sources, source, where = state.sources, ballots.source, ballots.proposition
    allowed = ~frame.roster.banned
    table, width = sources["weight"], sources["weight"].shape[1]
    earned = table.ravel()[source * width + ballots.answer if width > 1 else source]
    weight = earned * (sources["share"] * allowed)[source] * ballots.strength
    tier = np.where(frame.roster.vouched, len(TIERS), sources["tier"].astype(np.intp))[source]
    unit, cuts = one_vote(frame), {}

    if sources["ring"].any():
        ring = (sources["ring"] * allowed * ~frame.roster.vouched)[source]
        members = ballots.total(ring * sources["share"][source])
        cuts["ring"] = 1 - ring + ring * (state.topic["ring_votes"] / members.clip(1))[where]
        weight *= cuts["ring"]

    burst = _bursts(frame, state, ballots, weight, tier)
    if burst is not None:
        joint = sums(burst + 1, weight, 0)
        cuts["burst"] = np.where(burst < 0, 1, ratio(BURST_VOTES * unit, joint, 1).clip(max=1)[burst + 1])
        weight *= cuts["burst"]

    if ballots.time is not None:
        # Only established sources move a proposition's clock, so that newcomers cannot age them.
        newest = np.full(ballots.size, np.nan)
        np.fmax.at(newest, where, np.where((tier >= ESTABLISHED) & (weight > unit / 4), ballots.time, np.nan))
        cuts["faded"] = fading(newest[where] - ballots.time, half_life, 0.1 if frame.scale else 0.3)
        weight *= cuts["faded"]

    place = tier * ballots.size + where
    joint = sums(place, weight, len(CAPS) * ballots.size).reshape(len(CAPS), -1)
    caps = unit * CAPS[:, None]
    if frame.scale:
        # Where most people rate once, their ratings are what there is to go on.
        caps = caps + SLACK * state.topic["room"][:, None] * (joint.sum(0) - joint.cumsum(0) + 1)
    if (joint > caps).any():
        cuts["unproven"] = ratio(caps, joint, 1).clip(max=1).ravel()[place]
        weight *= cuts["unproven"]

    spare = (LAST_RESORT * unit - joint.sum(0)).clip(0)
    if spare.any():
        # With nothing else to go on, sources that have done no wrong of their own are heard, faintly.
        blameless = (sources["blameless"] * allowed)[source] * ballots.strength
        weight += blameless * (spare / ballots.total(blameless).clip(1))[where]
    return Weights(earned=earned, weight=weight, cuts=cuts, burst=burst)


def _bursts(frame: Frame, state: State, ballots: Ballots, weight: Floats, tier: Ints) -> Ints | None:
    """Far more unproven accounts than is usual here, all opposing the established sources."""
    where = ballots.proposition
    fresh: Bools = (tier < ESTABLISHED) & ~frame.roster.banned[ballots.source]
    if np.bincount(where[fresh]).max(initial=0) < BURST_SIZE:
        return None
    held = weight * (tier >= ESTABLISHED)
    standing = ballots.total(held)
    if frame.scale:
        gap = ballots.value - ratio(ballots.total(held * ballots.value), standing)[where]
        side, opposed = 2 * where + (gap > 0), np.abs(gap) > APART
    else:
        side = ballots.cell
        opposed = (ballots.tally(held) < 0.5 * standing - 1e-9).ravel()[side]
    others = ballots.total(held > 0)
    credible = (others >= 2) | (ballots.total(held * frame.roster.vouched[ballots.source]) > 0)
    needed = np.where(credible, 1 + max(SLACK * float(state.topic["usual"]), 0.5) * others, np.inf)
    opposed &= fresh
    # It takes three accounts with some record to alarm as much as one with none.
    heads = sums(side, opposed, 0)[side]
    rush = sums(side, np.where(tier == 0, 1, 1 / 3) * opposed, 0)[side]
    inside = opposed & (heads >= BURST_SIZE) & (rush >= needed[where])
    if frame.scale:
        gap = surges.departures(ballots, weight > 0, float(state.topic["noise"]), APART)
        surging = fresh & (gap != 0) & ~inside
        side, inside = np.where(surging, 2 * where + (gap > 0), side), inside | surging
    return np.where(inside, side, -1) if inside.any() else None


def survey(frame: Frame, state: State, ballots: Ballots, weights: Weights, *, last: bool) -> Arrays:
    """How common unproven sources are, and in the last round who took part in which burst."""
    allowed = ~frame.roster.banned
    fresh = (state.sources["tier"] < ESTABLISHED) & allowed
    place = (state.sources["tier"].astype(np.intp) * ballots.size)[ballots.source] + ballots.proposition
    heads = sums(place, allowed[ballots.source], len(CAPS) * ballots.size).reshape(len(CAPS), -1)
    totals = {"presence": heads @ (1 / heads.sum(0).clip(1))}
    if last:
        burst = np.empty(0, np.intp) if weights.burst is None else weights.burst
        rows = np.flatnonzero(burst >= 0)
        _, first, number = np.unique(burst[rows], return_index=True, return_inverse=True)
        source = ballots.source[rows]
        others = ballots.total((allowed & ~fresh)[ballots.source])[ballots.proposition[rows]]
        totals["all_bursts"] = np.stack([source, source[first][number], others.astype(np.intp)], 1)
    return totals


def learn_topic(state: State, totals: Arrays) -> Arrays:
    """`room` is each tier's usual heads per head above it; `usual` is unproven per established."""
    presence = totals["presence"]
    sources = np.bincount(state.sources["tier"], minlength=len(CAPS))
    # The few sources that stand higher count as present, so that one swamped proposition is not the norm.
    above = presence.sum() - presence.cumsum() + (sources.sum() - sources.cumsum()).clip(max=2) + 1e-3
    return {
        "room": presence / above,
        "usual": np.array(presence[:ESTABLISHED].sum() / above[ESTABLISHED - 1]),
    }
