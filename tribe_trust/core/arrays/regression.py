"""Bayesian logistic regression."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tribe_trust.common.columns import Bools, Floats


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
    not_negative: Bools | None = None,
) -> Regression:
    """`features` has a column for each case. Each slope has a normal prior with this mean and variance."""

    def loss(slopes: Floats) -> tuple[float, Floats]:
        odds, away = slopes @ features, slopes - mean
        value = weight @ (np.logaddexp(0, odds) - outcome * odds) + (away**2 / variance).sum() / 2
        return value, features @ (weight * (expit(odds) - outcome)) + away / variance

    bounds = None if not_negative is None else [(0 if bounded else None, None) for bounded in not_negative]
    best = minimize(
        loss,
        mean,
        method="L-BFGS-B",
        jac=True,
        bounds=bounds,
        options={"ftol": 1e-14, "gtol": 1e-8},
    )
    chance = expit(best.x @ features)
    curvature = (features * weight * chance * (1 - chance)) @ features.T + np.diag(1 / variance)
    evidence = -best.fun - (np.linalg.slogdet(curvature)[1] + np.log(variance).sum()) / 2
    return Regression(best.x, np.linalg.inv(curvature), float(evidence), best.status != 1)
