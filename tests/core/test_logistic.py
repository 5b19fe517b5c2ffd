"""The regression behind risk and flags, against SciPy's optimiser."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from tribe_trust.core.arrays.regression import logistic


@pytest.mark.parametrize("seed", range(30))
def test_it_finds_the_most_probable_slopes_within_their_bounds(seed):
    rng = np.random.default_rng(seed)
    size, cases = rng.integers(1, 8), rng.choice([0, 3, 40, 2000])
    features = rng.normal(size=(size, cases)) + rng.normal(size=cases) * rng.choice([0, 5])
    outcome = rng.random(cases) < expit(rng.normal(0, 3, size) @ features)
    weight, mean, variance = rng.random(cases), rng.normal(size=size), rng.uniform(0.1, 4, size)
    bounded = rng.random(size) < 0.5

    def loss(slopes):
        likelihood = weight @ log_expit(np.where(outcome, 1, -1) * (slopes @ features))
        return ((slopes - mean) ** 2 / variance).sum() / 2 - likelihood

    bounds = [(0 if each else None, None) for each in bounded]
    expected = minimize(loss, np.abs(mean), method="SLSQP", bounds=bounds, tol=1e-12)
    found = logistic(features, outcome, weight, mean, variance, not_negative=bounded)
    assert found.converged
    assert loss(found.slopes) <= expected.fun + 1e-8
    assert found.slopes == pytest.approx(expected.x, abs=1e-3)
