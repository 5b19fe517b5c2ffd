"""Tiers bound what any number of accounts with a short record can add up to on one proposition.

Tier t begins at a credit of TIER_CREDIT * TIER_STEP^(t - 1). The top tier has no cap.
"""

from collections.abc import Sequence

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import Ballots, ratio, summed, sums
from tribe_trust.core.facts import Roster

NEW, UNPROVEN, ESTABLISHED, PROVEN = range(4)
TIERS = PROVEN + 1


def credit_for(tier: int) -> float:
    return float(constants.TIER_CREDIT * constants.TIER_STEP ** (tier - 1))


def tiers(roster: Roster, verified: Floats, unverified: Floats, seasoned: Bools | bool = False) -> Ints:
    """Credit that no verdict backs can be farmed, so it takes only a `seasoned` source to the top."""
    credit = (
        verified + np.where(seasoned, unverified, unverified.clip(max=credit_for(PROVEN) / 2))
    ) * ~roster.anonymous
    thresholds = [credit_for(tier) + 1e-6 for tier in range(UNPROVEN, TIERS)]
    return np.asarray(np.searchsorted(thresholds, credit), np.int8)


def held(roster: Roster, tier: Ints) -> Ints:
    """Vouching counts at once, without a refit."""
    return np.where(roster.vouched, PROVEN, tier).astype(np.intp)


def heard(roster: Roster, tier: Ints) -> Ints:
    """For weighing. A source that a moderator cleared is no longer held back as a newcomer."""
    return held(roster, tier).clip(ESTABLISHED * roster.cleared)


def joint(block: Ballots, tier: Ints, amounts: Floats | Bools) -> Floats:
    """Sums by tier and proposition. `tier` has an entry for each opinion."""
    return sums(tier * block.size + block.proposition, amounts, TIERS * block.size).reshape(TIERS, -1)


def capped(block: Ballots, tier: Ints, votes: Floats, room: Floats | None = None) -> Floats:
    """The factor that keeps each tier within its cap.

    `room` is each tier's usual heads per head above it. With it, caps widen where newcomers are the norm.
    """
    total = joint(block, tier, votes)
    caps = np.array([constants.NEW_CAP, constants.UNPROVEN_CAP, constants.ESTABLISHED_CAP, np.inf])[:, None]
    if room is not None:
        caps = caps + constants.BURST_SLACK * room[:, None] * (total.sum(0) - total.cumsum(0) + 1)
    factor: Floats = ratio(caps, total, 1).clip(max=1).ravel()[tier * block.size + block.proposition]
    return factor


def room_of(blocks: Sequence[Ballots], roster: Roster, tier: Ints) -> Floats:
    """Each tier's usual heads per head above it. Vouching is left out, or it would cost everyone else."""
    present, above = _presence(blocks, roster, tier.astype(np.intp))
    return present / above


def usual_of(blocks: Sequence[Ballots], roster: Roster, tier: Ints) -> float:
    """The usual unproven heads per established one."""
    present, above = _presence(blocks, roster, held(roster, tier))
    return float(present[:ESTABLISHED].sum() / above[UNPROVEN])


def _presence(blocks: Sequence[Ballots], roster: Roster, tier: Ints) -> tuple[Floats, Floats]:
    """By tier: its shares of the propositions' heads, added up, and those of the tiers above it."""

    def shares(block: Ballots) -> Floats:
        heads = joint(block, tier[block.source], ~roster.banned[block.source])
        return np.asarray(heads @ (1 / heads.sum(0).clip(1)))

    present, sources = summed(shares, blocks), np.bincount(tier, minlength=TIERS)
    # The few sources that stand higher count as present, so that one swamped proposition is not the norm.
    return present, present.sum() - present.cumsum() + (sources.sum() - sources.cumsum()).clip(max=2) + 1e-3
