"""How evidence turns into weight. Each function is continuous, so no single vote switches a defence."""

import numpy as np
from scipy.special import pdtrc

from tribe_trust.common.columns import Floats
from tribe_trust.core.arrays.sums import Numbers, ratio
from tribe_trust.core.constants import FALSE_ALARM

# How many times its allowance a crowd may be before it starts to lose by growing.
PLATEAU = 2.0


def capped(found: Numbers, allowed: Numbers) -> Floats:
    """The share that each of `found` votes keeps, if together they count as `allowed` at most."""
    share: Floats = ratio(allowed, found, 1).clip(max=1)
    return share


def held(found: Numbers, allowed: Numbers) -> Floats:
    """Like `capped`, but a crowd far past its allowance counts for ever less, so joining it never helps.

    The total rises, stays level and falls again, as in Hampel's redescending estimator.
    """
    return capped(found, allowed) * np.square(capped(found, PLATEAU * allowed))


def between(value: Numbers, low: Numbers, high: Numbers) -> Floats:
    """0 up to `low` and 1 from `high`, with a straight line between them."""
    share: Floats = ratio(np.subtract(value, low), np.subtract(high, low)).clip(0, 1)
    return share


def past(evidence: Numbers, bar: Numbers) -> Floats:
    """0 up to the bar, and 1 from twice the bar."""
    return between(evidence, bar, 2 * bar)


def surprise_at(chance: Numbers) -> Floats:
    surprise: Floats = -np.log(np.clip(chance, 1e-300, 1))
    return surprise


def poisson_surprise(count: Numbers, expected: Numbers) -> Floats:
    """Minus the log of the chance of reaching this count."""
    return surprise_at(np.where(np.greater_equal(count, 1), pdtrc(np.maximum(count, 1) - 1, expected), 1))


def significance(surprise: Numbers) -> Floats:
    """Of one test: 0 at ten times the chance FALSE_ALARM, and 1 at that chance."""
    return between(surprise, -np.log(10 * FALSE_ALARM), -np.log(FALSE_ALARM))


def beyond_chance(surprise: Numbers, tests: Numbers = 1) -> Floats:
    """0 for what chance gives once in 1 / FALSE_ALARM topics with so many tests, and 1 at twice that."""
    return past(surprise, np.log(np.maximum(tests, 1) / FALSE_ALARM))
