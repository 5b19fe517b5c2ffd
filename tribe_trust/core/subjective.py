"""Subjective opinions (Jøsang), one at a time, on the operators that `Tribe` uses.

>>> david, jack = Opinion.binomial(0.7, 0.1), Opinion.from_evidence(1, 2)
>>> in_conflict([david, jack])
True
>>> round(combine([david, jack.discounted(0.5)]).expectation[0], 3)
0.763
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from tribe_trust.common import limits
from tribe_trust.core.facts import PRIOR_WEIGHT
from tribe_trust.core.paper.multinomial_revision import revise_multinomial
from tribe_trust.core.paper.operators import Batch, fuse_batch
from tribe_trust.core.paper.revision import speculative_evidence
from tribe_trust.core.paper.tribe import Tribe
from tribe_trust.exceptions import InvalidInput

__all__ = ["Opinion", "Revised", "combine", "in_conflict", "revise"]

TOLERANCE = 1e-9


def _numbers(values: Any, name: str, most: float = 1) -> tuple[float, ...]:
    if not isinstance(values, Iterable):
        raise InvalidInput(f"{name} must be a sequence of numbers, not {values!r:.60}", name)
    values = tuple(values)
    for value in values:
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= most:
            raise InvalidInput(f"{name} must be between 0 and {most:g}, not {value!r:.60}", name)
    return tuple(map(float, values))


@dataclass(frozen=True, init=False)
class Opinion:
    """A belief in each answer, and the uncertainty that is left. Base rates are even unless given."""

    beliefs: tuple[float, ...]
    uncertainty: float
    base_rates: tuple[float, ...]

    def __init__(
        self,
        beliefs: Iterable[float],
        uncertainty: float | None = None,
        base_rates: Iterable[float] | None = None,
    ) -> None:
        beliefs = _numbers(beliefs, "beliefs")
        answers, rest = len(beliefs), 1 - math.fsum(beliefs)
        if not 2 <= answers <= limits.ANSWERS:
            raise InvalidInput(f"an opinion has 2 to {limits.ANSWERS} answers, not {answers}", "beliefs")
        if rest < -TOLERANCE:
            raise InvalidInput("beliefs add up to more than 1", "beliefs")
        # 0.7 and 0.3 leave a rounding crumb, which must not pass for uncertainty.
        (uncertainty,) = _numbers(
            [rest * (rest > 1e-15) if uncertainty is None else uncertainty], "uncertainty"
        )
        if abs(uncertainty - rest) > TOLERANCE:
            raise InvalidInput("beliefs and uncertainty must add up to 1", "uncertainty")
        rates = _numbers([1 / answers] * answers if base_rates is None else base_rates, "base_rates")
        if len(rates) != answers or abs(sum(rates) - 1) > TOLERANCE:
            raise InvalidInput("base_rates must be one per answer, and add up to 1", "base_rates")
        vars(self).update(beliefs=beliefs, uncertainty=abs(uncertainty), base_rates=rates)

    @classmethod
    def binomial(cls, belief: float, disbelief: float, *, base_rate: float = 0.5) -> "Opinion":
        (rate,) = _numbers([base_rate], "base_rate")
        return cls((belief, disbelief), base_rates=(rate, 1 - rate))

    @classmethod
    def from_evidence(cls, *evidence: float, base_rates: Iterable[float] | None = None) -> "Opinion":
        """From the observations of each answer: positive, then negative, for a binomial opinion."""
        counts = _numbers(evidence, "evidence", limits.EVIDENCE)
        total = sum(counts) + PRIOR_WEIGHT
        return cls([count / total for count in counts], PRIOR_WEIGHT / total, base_rates)

    @classmethod
    def vacuous(cls, answers: int = 2) -> "Opinion":
        return cls([0] * answers)

    @property
    def belief(self) -> float:
        return self._pair()[0]

    @property
    def disbelief(self) -> float:
        return self._pair()[1]

    @property
    def evidence(self) -> tuple[float, ...]:
        """Infinite for the answers that a dogmatic opinion believes in."""
        unit = PRIOR_WEIGHT / self.uncertainty if self.uncertainty else math.inf
        return tuple(belief and belief * unit for belief in self.beliefs)

    @property
    def expectation(self) -> tuple[float, ...]:
        """The probability of each answer."""
        return tuple(b + a * self.uncertainty for b, a in zip(self.beliefs, self.base_rates, strict=True))

    def __invert__(self) -> "Opinion":
        """Negation: the same opinion, about the opposite proposition."""
        return Opinion(self._pair()[::-1], self.uncertainty, self.base_rates[::-1])

    def discounted(self, trust: float) -> "Opinion":
        (trust,) = _numbers([trust], "trust")
        uncertainty = min(1, 1 - trust + trust * self.uncertainty)
        return Opinion([belief * trust for belief in self.beliefs], uncertainty, self.base_rates)

    def _pair(self) -> tuple[float, ...]:
        if len(self.beliefs) != 2:
            raise InvalidInput("belief, disbelief and negation need an opinion about two answers", "beliefs")
        return self.beliefs


def _alike(opinions: Iterable[Opinion]) -> list[Opinion]:
    opinions = list(opinions)
    if not opinions or not all(isinstance(opinion, Opinion) for opinion in opinions):
        raise InvalidInput("opinions must be one or more Opinion objects", "opinions")
    if len({len(opinion.beliefs) for opinion in opinions}) > 1:
        raise InvalidInput("opinions must all have the same number of answers", "opinions")
    return opinions


def combine(opinions: Iterable[Opinion], operator: str = "cumulative") -> Opinion:
    """Fuses opinions about one proposition: "cumulative", "averaging", "weighted" or "constraint".

    Base rates that differ are averaged, by each opinion's confidence unless the operator is averaging.
    """
    opinions = _alike(opinions)
    beliefs = np.array([opinion.beliefs for opinion in opinions])
    batch = Batch(
        propositions=1,
        answers=beliefs.shape[1],
        proposition=np.zeros(len(opinions), np.intp),
        answer=np.arange(beliefs.shape[1]),
        belief=beliefs,
        uncertainty=np.array([opinion.uncertainty for opinion in opinions]),
    )
    belief, uncertainty = fuse_batch(batch, operator)
    rates = opinions[0].base_rates
    if any(opinion.base_rates != rates for opinion in opinions):
        weights = beliefs.sum(1) if operator != "averaging" and beliefs.any() else None
        rates = tuple(np.average([opinion.base_rates for opinion in opinions], 0, weights).clip(0, 1))
    return Opinion(belief[0], uncertainty[0], rates)


def in_conflict(opinions: Iterable[Opinion]) -> bool:
    """Definition 1 of the TRIBE paper: no one opinion can hold all of these beliefs."""
    return bool(np.max([opinion.beliefs for opinion in _alike(opinions)], 0).sum() > 1 + TOLERANCE)


class Revised(NamedTuple):
    """`opinion` is discounted by `trust`, which is `source_trust` after revision."""

    opinion: Opinion
    source_trust: float
    trust: float
    speculative_evidence: float


def revise(
    opinions: Iterable[Opinion], records: Iterable[Sequence[float]], method: Tribe | None = None
) -> list[Revised]:
    """Discounts opinions about one proposition until none conflict. `combine` then fuses them.

    `records` has the (hits, misses) of each opinion's source, and `method` the constants.
    """
    opinions, method = _alike(opinions), method or Tribe()
    counts = [_numbers(record, "records", limits.EVIDENCE) for record in records]
    if len(counts) != len(opinions) or any(len(count) != 2 for count in counts):
        raise InvalidInput("records must hold one (hits, misses) for each opinion", "records")
    trust, stiffness = method.trust_and_stiffness(*np.transpose(counts))
    beliefs = trust[:, None] * [opinion.beliefs for opinion in opinions]
    alpha = revise_multinomial(beliefs, stiffness, np.zeros(len(opinions), np.intp))
    rows = np.transpose([trust, trust * alpha, speculative_evidence(stiffness, alpha)]).tolist()
    return [Revised(opinion.discounted(row[1]), *row) for opinion, row in zip(opinions, rows, strict=True)]
