"""Places voters in a community's two main camps, much as Polis does.

Each voter's departures from the propositions' shares are projected on their two principal components,
and the voters are split in two by k-means. One split is noisy, so it is repeated on resampled voters
and averaged (bagging). There are camps only if the first component stands out from what the same
departures give with their signs shuffled.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.arrays.sums import dot, product, ratio, sums
from tribe_trust.core.degrees import between
from tribe_trust.core.survey import Survey

# Camps emerge as the first component stands out from noise by these factors.
DISTINCT = 1.08, 1.16
# Of a camp about its centre, as a share of that of all voters.
CAMP_VARIANCE = 0.25
FEWEST_VOTES = 7  # for a voter to shape the camps, as in Polis
FEWEST_VOTERS = 10
COMPONENTS = 5  # kept for the resamples to choose their two from
RESAMPLES = 16
MOST_VOTERS = 5000  # that the centres are fitted on
ROUNDS = 8


def place_voters(survey: Survey, weight: Floats) -> tuple[Floats, float]:
    """Each source's chance of being in the smaller camp, and from 0 to 1 how far there are camps at all."""
    source, proposition, value = survey.claims.source, survey.claims.proposition, survey.value
    shape = survey.size, survey.facts.propositions
    votes, voters = sums(source, weight, shape[0]), sums(proposition, weight, shape[1])
    ups = sums(proposition, weight * value, shape[1])
    departure = weight * (value - ratio(ups, voters)[proposition]) / np.sqrt(votes.clip(1))[source]
    shaping = np.flatnonzero(votes >= FEWEST_VOTES)
    if len(shaping) < FEWEST_VOTERS or not departure.any():
        return np.zeros(survey.size), 0.0
    # The randomness comes from the votes themselves, so that names and order do not matter.
    source_seed = _seeds(votes, sums(source, weight * value * voters[proposition], shape[0]))
    start = _uniform(_seeds(voters, ups)[:, None], np.arange(COMPONENTS)) - 0.5
    signs = np.sign(_uniform(source_seed[source], _seeds(voters, ups)[proposition]) - 0.5)
    # Without equal spread, one popular proposition would be the first component of both.
    even = departure / np.sqrt(1 + sums(proposition, departure**2, shape[1]))[proposition]
    signal, noise = (
        np.linalg.norm(_projected(csr_array((part, (source, proposition)), shape), start[:, :1]))
        for part in (even, even * signs)
    )
    if not (division := float(between(ratio(signal, noise), *DISTINCT))):
        return np.zeros(survey.size), 0.0

    place = _projected(csr_array((departure, (source, proposition)), shape), start)
    shaping = shaping[np.argsort(source_seed[shaping])[:MOST_VOTERS]]
    second = np.zeros(shape[0])
    for resample in range(RESAMPLES):
        found = _split(place, shaping, -np.log(_uniform(source_seed[shaping], np.array(resample))))
        second += found if dot(found - 0.5, second - resample / 2) >= 0 else 1 - found
    second /= RESAMPLES
    return second if second[shaping].mean() <= 0.5 else 1 - second, division


def _seeds(one: Floats, two: Floats) -> Ints:
    """Weights are rounded to a quarter, so that the order of adding them up does not matter."""
    return np.asarray(np.rint(one * 4) * 1_000_003 + np.rint(two * 4), np.intp)


def _uniform(seed: Ints, salt: Ints) -> Floats:
    """A number between 0 and 1 for each pair, by a multiplicative hash."""
    mixed = (seed * 2_654_435_761 + salt + 1).astype(np.uint64)
    for _ in range(2):
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed >> np.uint64(12)) + 0.5) / 2**52


def _projected(matrix: csr_array, axes: Floats) -> Floats:
    """The rows on the leading components, by subspace iteration."""
    for _ in range(ROUNDS):
        axes = np.linalg.qr(matrix.T @ (matrix @ axes))[0]
    place: Floats = matrix @ axes
    return place


def _split(place: Floats, shaping: Ints, weight: Floats) -> Floats:
    """The best of the k-means splits that start along either component or a diagonal."""
    sample = place[shaping]
    plane = np.linalg.eigh((sample.T * weight) @ sample)[1][:, :-3:-1]
    plane = plane / max((sample @ plane).std(0).max(), 1e-9)
    points = sample @ plane
    directions = np.array([[1, 0], [0, 1], [1, 1], [1, -1]])[:, : plane.shape[1]]
    splits = [_k_means(points, weight, (points - points.mean(0)) @ each > 0) for each in directions]
    _, centres = min(splits, key=lambda split: split[0])
    chance: Floats = expit(_nearer_second(product(place, plane), centres) / (2 * CAMP_VARIANCE))
    return chance


def _k_means(points: Floats, weight: Floats, second: Bools) -> tuple[float, Floats]:
    """From a first split: the weighted sum of squared distances to the two centres, and those centres."""
    for _ in range(ROUNDS):
        inside = np.stack([~second, second]) * weight
        centres = ratio(inside @ points, inside.sum(1, keepdims=True))
        before, second = second, _nearer_second(points, centres) > 0
        if (second == before).all():
            break
    offsets = points - centres[second.astype(int)]
    return float((weight @ offsets**2).sum()), centres


def _nearer_second(points: Floats, centres: Floats) -> Floats:
    """The squared distance of each point from the first centre, less that from the second."""
    first, second = centres
    return 2 * dot(points, second - first) + float(first @ first - second @ second)
