"""An author's reputation: the mean of what was said of their propositions, drawn towards the topic's.

Evidence is three sums: of weights, of weight * value, and of weight * value². So a new vote changes it by
the difference in its own proposition's evidence, however many others the author has.
"""

from dataclasses import dataclass

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.model import Z

# The ordinary opinions that an author starts with.
AUTHOR_PRIOR = 4.0


@dataclass(frozen=True)
class Prior:
    """The mean and variance of one opinion on an author of whom nothing is known."""

    mean: float = 0.5
    variance: float = 0.25

    @classmethod
    def of(cls, evidence: Floats) -> "Prior":
        weight, total, squares = evidence.sum(0) + np.array([1, 0.5, 0.5])
        return cls(float(total / weight), float(squares / weight - (total / weight) ** 2))


def reputation(evidence: Floats, prior: Prior) -> Floats:
    """The rows score, low and high, as shares of the scale."""
    assumed = AUTHOR_PRIOR * np.array([1, prior.mean, prior.variance + prior.mean**2])
    weight, total, squares = (evidence.clip(0) + assumed).T
    score = total / weight
    margin = Z * np.sqrt((squares / weight - score**2).clip(0) / weight)
    return np.stack([score, score - margin, score + margin]).clip(0, 1)
