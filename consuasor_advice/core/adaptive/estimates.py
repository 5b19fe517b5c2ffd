"""Rates between 0 and 1 that carry their own uncertainty."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, expit, logit

from tribe_trust.common.columns import Floats

EDGE = 1e-4
COVERAGE = 0.9


class Estimate(NamedTuple):
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, mean: float, count: int) -> "Estimate":
        return cls(np.full(count, mean), np.zeros(count))

    def pooled(self, hits: Floats, weight: Floats, strength: float, spread: float = 1) -> "Estimate":
        """The rate of a narrower group, which had `hits` out of `weight` and is otherwise like this one."""
        total = weight + strength
        mean = ((hits + strength * self.mean) / total).clip(EDGE, 1 - EDGE)
        own = spread * mean * (1 - mean) / (total + 1)
        return Estimate(mean, own + (strength / total) ** 2 * self.variance)

    def shifted(self, group: "Estimate", whole: Floats, share: Floats | float = 1) -> "Estimate":
        """Multiplies the odds by the ratio of a group's odds to the whole's, to the power `share`."""
        mean = expit(logit(self.mean) + share * (logit(group.mean) - logit(whole))).clip(EDGE, 1 - EDGE)
        scaled = self.variance / _slope(self.mean) ** 2 + share**2 * group.variance / _slope(group.mean) ** 2
        return Estimate(mean, np.minimum(scaled * _slope(mean) ** 2, _slope(mean) / 2))

    def either(self, then: "Estimate", otherwise: "Estimate") -> "Estimate":
        """`then` with this probability, else `otherwise`. The three are taken to be independent."""
        gap = then.mean - otherwise.mean
        variance = (
            self.variance * gap**2
            + (self.mean**2 + self.variance) * then.variance
            + ((1 - self.mean) ** 2 + self.variance) * otherwise.variance
        )
        return Estimate(otherwise.mean + self.mean * gap, variance)

    def interval(self) -> tuple[Floats, Floats]:
        """From the beta distribution with this mean and variance."""
        size = np.maximum(_slope(self.mean) / np.maximum(self.variance, 1e-12) - 1, 0.5)
        a, b, tail = self.mean * size, (1 - self.mean) * size, (1 - COVERAGE) / 2
        low, high = betaincinv(a, b, tail), betaincinv(a, b, 1 - tail)
        return np.minimum(low, self.mean), np.maximum(high, self.mean)


def _slope(mean: Floats) -> Floats:
    return mean * (1 - mean)
