"""Concludes on a scale. `rating_fit` learns the state that this reads.

    rating = the proposition's score + the rater's leniency + noise
    score = (Σ weight * (rating - leniency) + pull * the topic's mean) / (Σ weight + pull)

Old ratings fade with the topic's half-life, and much faster where the thing has changed: see `changes`.
"""

from dataclasses import dataclass

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants, preferences, tiers
from tribe_trust.core.adaptive.ballots import Ballots, ratio
from tribe_trust.core.adaptive.bursts import Bursts, find_graded_bursts
from tribe_trust.core.adaptive.changes import find_changes
from tribe_trust.core.adaptive.preferences import Conduct
from tribe_trust.core.adaptive.records import fading
from tribe_trust.core.adaptive.surges import find_surges
from tribe_trust.core.adaptive.weights import Weights
from tribe_trust.core.facts import Roster
from tribe_trust.core.model import CONTESTED, DECIDED, INSUFFICIENT, Conclusion, State, Z

# What the statuses promise, in shares of the scale.
NARROW, DIVIDED = 0.15, 0.35
FEWEST_DECIDING, FEWEST_DIVIDED = 2, 3  # ratings


@dataclass(frozen=True, kw_only=True)
class RatingSources(Conduct):
    trust: Floats
    weight: Floats  # by its record on verdicts
    repute: Floats  # below 1 if other members rate it badly
    leniency: Floats
    tier: Ints
    witnessed: Floats  # the changes that its ratings are part of
    usually_witnessed: Floats  # by a rater as active
    prolific: Bools  # has the credit for the top tier, if not the time


@dataclass(frozen=True, kw_only=True)
class RatingTopic:
    mean: float
    noise: float  # the variance of ratings about their proposition's score
    pull: Floats  # below and above the mean
    half_life: float
    room: Floats
    usual: float


RatingState = State[RatingSources, RatingTopic]


def weigh(block: Ballots, roster: Roster, state: RatingState) -> tuple[Weights, Bursts]:
    """Before any fading."""
    sources, source = state.sources, block.source
    weights = preferences.weigh(
        block, roster, sources, np.maximum(sources.weight, roster.above_suspicion)[source]
    )
    weights.cut("unreliable", weights.earned > 0)
    weights.cut_sources("disreputable", np.maximum(sources.repute, roster.above_suspicion), source)
    tier = np.where(sources.prolific, tiers.PROVEN, tiers.heard(roster, sources.tier))[source]
    heard = ~roster.banned[source]
    bursts = find_graded_bursts(
        block, roster, tier, heard, weights.votes, state.topic.usual, state.topic.noise
    )
    bursts |= find_surges(block, tier, heard, state.topic.noise)
    weights.cut("burst", bursts.cut(weights.votes))
    weights.cap(block, tier, state.topic.room)
    return weights, bursts


def levelled(block: Ballots, leniency: Floats) -> Floats:
    return (block.value - leniency[block.source]).clip(0, 1)


def faded(block: Ballots, votes: Floats, value: Floats, state: RatingState) -> Floats | float:
    """The share of each weight that is left."""
    if block.time is None:
        return 1.0
    changes = find_changes(block, votes, value, state.topic.noise)
    left, changed = fading(changes.age, state.topic.half_life), block.total(changes.witness) > 0
    if not changed.any():
        return left
    changed &= ~changes.staged(block, state.sources.witnessed, state.sources.usually_witnessed)
    return np.minimum(left, np.where(changed[block.proposition], changes.recent, 1))


def conclude(block: Ballots, roster: Roster, state: RatingState, may_fade: bool, explain: bool) -> Conclusion:
    topic, (weights, _) = state.topic, weigh(block, roster, state)
    value = levelled(block, state.sources.leniency)
    if may_fade:
        weights.cut("faded", faded(block, weights.votes, value, state))
    evidence = preferences.evidence(block, weights.votes, value)
    total, summed, squares = evidence.T
    mean = ratio(summed, total)
    squares = (squares - summed * mean).clip(0)
    pull = np.where(mean > topic.mean, topic.pull[1], topic.pull[0])
    score = (summed + pull * topic.mean) / (total + pull)
    variance = (squares + constants.OWN_PRIOR * topic.noise) / ((total - 1).clip(0) + constants.OWN_PRIOR)
    margin = Z * np.sqrt(variance / (total + pull))
    divided = (total >= FEWEST_DIVIDED) & (ratio(squares, total) > DIVIDED**2)
    trust = (state.sources.trust * ~roster.banned)[block.source]
    return Conclusion(
        distribution=np.stack([score, 1 - score], 1),
        uncertainty=1 / (1 + total),
        status=np.where(
            divided,
            CONTESTED,
            np.where((margin <= NARROW) & (total >= FEWEST_DECIDING), DECIDED, INSUFFICIENT),
        ),
        interval=np.stack([score - margin, score + margin], 1).clip(0, 1),
        evidence=evidence,
        opinions=weights.explained(trust, weights.votes) if explain else {},
    )
