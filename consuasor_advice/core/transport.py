"""Earth mover's distance between distributions of outcomes, by POT, with cost 1 − similarity."""

import math
from collections.abc import Mapping
from numbers import Real

import numpy as np

from consuasor_advice import limits
from consuasor_advice.core.vocabulary import Terms, Vocabulary
from consuasor_advice.sets import canonical, set_fault
from tribe_trust.common.columns import Floats
from tribe_trust.exceptions import InvalidInput, TrustError

Distribution = Mapping[str, float]

ITERATIONS = 50_000_000
# POT's code for a problem that it solved.
OPTIMAL = 1


def distance(first: Distribution, second: Distribution, goals: Terms = None) -> float:
    """From 0 to 1. Each side maps outcomes to weights, which are scaled to add up to 1."""
    return _distance(_checked(first, "first"), _checked(second, "second"), Vocabulary.of(goals))


def promise_trust(promise: Distribution, outcomes: Distribution, goals: Terms = None) -> float:
    """Equation 5, for a promise that is itself a distribution, such as {"cured": 0.7, "-": 0.3}."""
    return 1 - _distance(_checked(promise, "promise"), _checked(outcomes, "outcomes"), Vocabulary.of(goals))


def emd(first: Floats, second: Floats, cost: Floats) -> float:
    """`ot.emd2`, which on bad input or at its iteration cap only warns and returns a wrong value, often 0."""
    # Importing POT takes over a second.
    import ot

    rows, columns = np.flatnonzero(first), np.flatnonzero(second)
    cost = np.ascontiguousarray(cost[np.ix_(rows, columns)])
    if not (cost.size and all(np.isfinite(x).all() and (x >= 0).all() for x in (first, second, cost))):
        raise InvalidInput("a distance needs some weight on each side, and no negative or infinite number")
    value, log = ot.emd2(_unit(first[rows]), _unit(second[columns]), cost, numItermax=ITERATIONS, log=True)
    if log["result_code"] != OPTIMAL:
        raise TrustError(f"the earth mover's distance was not found: {log['warning']}")
    return min(max(float(value), 0), 1)


def _unit(weights: Floats) -> Floats:
    scaled = weights / weights.max()
    return np.asarray(scaled / scaled.sum())


def _distance(first: Distribution, second: Distribution, goals: Vocabulary) -> float:
    cost = (1 - goals.similarity(list(map(goals.keyed, first)), list(map(goals.keyed, second)))).clip(0)
    return emd(np.array(list(first.values())), np.array(list(second.values())), cost)


def _checked(distribution: Distribution, field: str) -> dict[str, float]:
    if not isinstance(distribution, Mapping):
        raise InvalidInput(f"{field} must map outcomes to weights", field)
    if len(distribution) > limits.OUTCOMES_COMPARED:
        raise InvalidInput(f"{field} has more than {limits.OUTCOMES_COMPARED:,} distinct outcomes", field)
    weights: dict[str, float] = {}
    for outcome, weight in distribution.items():
        fault = set_fault(outcome) if isinstance(outcome, str) else "must be text"
        if fault:
            raise InvalidInput(f"outcome {outcome!r:.60} of {field} {fault}", field)
        if isinstance(weight, bool) or not isinstance(weight, Real) or not 0 <= weight < math.inf:
            raise InvalidInput(f"the weight of '{outcome}' in {field} must be a number from 0 up", field)
        weights[canonical(outcome)] = weights.get(canonical(outcome), 0) + float(weight)
    if not any(weights.values()):
        raise InvalidInput(f"{field} needs an outcome with a weight above 0", field)
    return weights
