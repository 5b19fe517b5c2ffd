"""The settings of a topic on a scale. Each is the one that best predicts ratings from the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.accounts.records import fading, smoothed
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import dot, ratio, softmax, sums
from tribe_trust.core.arrays.threads import summed
from tribe_trust.core.constants import DAY
from tribe_trust.core.degrees import significance
from tribe_trust.core.facts import HIT
from tribe_trust.core.models.preferences import moments

PULLS = 2.0 ** np.arange(-2, 5)
HALF_LIVES = np.append(np.inf, 4096 * DAY / 4.0 ** np.arange(5))
# How soon a rater's harshness or leniency is believed, in ratings.
LENIENCY_PRIOR = 10.0
# A rating that weighs less than this does not date its proposition.
SLIGHT = 0.25


class Rated(NamedTuple):
    """A block of ratings with their weights, and their values less their raters' leniency."""

    block: Ballots
    votes: Floats
    value: Floats


def levelled(block: Ballots, leniency: Floats) -> Floats:
    return (block.value - leniency[block.source]).clip(0, 1)


def _others(block: Ballots, votes: Floats, value: Floats) -> tuple[Floats, Floats]:
    """For each rating, the weight and the weighted sum of the others on its proposition."""
    return (block.beside(votes) - votes).clip(0), block.beside(votes * value) - votes * value


def leniency(weighed: Sequence[tuple[Ballots, Floats]], regular: Bools) -> Floats:
    """How far above the other raters each one is, on average. One rating alone shows nothing.

    Only `regular` raters count, or bombing by new accounts would make the honest look lenient.
    """

    def gaps(part: tuple[Ballots, Floats]) -> Floats:
        block, votes = part[0], part[1] * regular[part[0].source]
        others, whole = _others(block, votes, block.value)
        known = votes.clip(max=1) * others / (others + 1)
        gap = known * (block.value - ratio(whole, others))
        return np.stack([sums(block.source, each, len(regular)) for each in (gap, known)])

    gap, count = summed(gaps, weighed)
    found: Floats = gap / (count + LENIENCY_PRIOR) * (1 - 1 / count.clip(1))
    return found


def mean_and_noise(rated: Sequence[Rated]) -> tuple[float, float]:
    """The mean of the propositions' means, and the variance of ratings about those."""

    def spread(part: Rated) -> Floats:
        total, whole, squares = moments(*part).T
        mean, known = ratio(whole, total), total / (total + 1)
        freedom = total - ratio(part.block.total(part.votes**2), total)
        return np.array([(squares - whole * mean).sum(), freedom.sum(), dot(known, mean), known.sum()])

    squares, freedom, level, known = summed(spread, rated)
    return float(ratio(level, known, 0.5)), float(smoothed(squares, freedom, HIT**2))


def pull(rated: Sequence[Rated], mean: float, noise: float) -> Floats:
    """The ratings at the topic's mean that a proposition starts with, if it lies below it and if above."""

    def losses(part: Rated) -> Floats:
        others, lead = _others(part.block, part.votes, value := part.value - mean)
        sides = part.votes * np.stack([lead <= 0, lead > 0])
        return np.array([dot(sides, (lead / (others + each) - value) ** 2) for each in PULLS])

    grid = np.log(PULLS)
    found: Floats = np.exp(grid @ softmax(-summed(losses, rated) / (2 * noise) - grid[:, None] ** 2 / 2))
    return found


def half_life(rated: Sequence[Rated], mean: float, noise: float, pulls: Floats) -> float:
    """The posterior mean, by how well each predicts the newest ratings, as far as any beats no fading."""

    def losses(part: Rated) -> Floats:
        block, votes, value = part.block, part.votes, part.value - mean
        age = block.ages(votes > SLIGHT)
        newest, earlier = np.flatnonzero(age == 0), votes * (age > 0)
        age, where = block.ages(earlier > SLIGHT), block.proposition[newest]

        def loss(half_life: float) -> Floats:
            weight = earlier * fading(age, half_life)
            guess = block.total(weight * value) / (block.total(weight) + pulls.mean())
            return sums(where, votes[newest] * (guess[where] - value[newest]) ** 2, block.size) / (2 * noise)

        found = np.array([loss(each) for each in HALF_LIVES])
        # One proposition, which may have been bombed, must not make the whole topic fade.
        return np.asarray((found - found[0]).clip(-1, 1).sum(1))

    odds = -summed(losses, rated)
    rate = np.exp(-np.log(HALF_LIVES[1:]) @ softmax(odds[1:])) * significance(odds[1:].max() - odds[0])
    return float(ratio(1, rate, np.inf))
