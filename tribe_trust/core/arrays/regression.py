"""Bayesian logistic regression, by the projected Newton method (Bertsekas 1982).

SciPy's L-BFGS-B would serve, but it wakes BLAS's threads at every step. On a busy machine that makes a small
fit ten times as slow.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.arrays.sums import dot, product

MOST_STEPS = 50
# The loss that a further step would save, as a share of the whole.
TOLERANCE = 1e-14


@dataclass(frozen=True)
class Regression:
    """The most probable slopes, and Laplace's approximations to their covariance and the log evidence."""

    slopes: Floats
    covariance: Floats
    evidence: float
    converged: bool


def logistic(
    features: Floats,
    outcome: Floats,
    weight: Floats,
    mean: Floats,
    variance: Floats,
    *,
    not_negative: Bools | bool = False,
) -> Regression:
    """`features` has a column for each case. Each slope has a normal prior with this mean and variance."""
    least = np.where(not_negative, 0, -np.inf)

    def loss(slopes: Floats) -> float:
        odds = dot(features.T, slopes)
        misfit = dot(weight, np.logaddexp(0, odds) - outcome * odds)
        return float(misfit + ((slopes - mean) ** 2 / variance).sum() / 2)

    slopes = np.maximum(mean, least)
    value = loss(slopes)
    for _ in range(MOST_STEPS):
        chance = expit(dot(features.T, slopes))
        gradient = dot(features, weight * (chance - outcome)) + (slopes - mean) / variance
        curvature = product(features * weight * chance * (1 - chance), features.T) + np.diag(1 / variance)
        # A slope at its bound stays there while the loss pushes it further.
        free = (slopes > least) | (gradient < 0)
        step = np.zeros(len(slopes))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        if converged := step @ gradient <= TOLERANCE * (1 + value):
            break
        # The loss is convex, so a step that is short enough does not raise it.
        while (reached := loss(moved := np.maximum(slopes - step, least))) > value:
            step /= 2
        slopes, value = moved, reached
    evidence = -value - (np.linalg.slogdet(curvature)[1] + np.log(variance).sum()) / 2
    return Regression(slopes, np.linalg.inv(curvature).astype(float), float(evidence), bool(converged))
