"""Stars: honest people differ, and there is no right answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.columns import BLANK, Coded, Columns, Floats, Ints
from tribe_trust.core.facts import Claims
from tribe_trust.core.kinds.base import PAPER_BASELINES, Kind, Said, scored
from tribe_trust.core.methods import Method
from tribe_trust.core.model import AnyModel, Arrays, Conclusion
from tribe_trust.core.models.rating.model import BANDS, RatingModel
from tribe_trust.core.paper.tribe import Tribe, TribeModel
from tribe_trust.core.reputation import Prior
from tribe_trust.core.tables.statements import read_pairs
from tribe_trust.exceptions import InvalidInput


@dataclass(frozen=True, kw_only=True)
class Rating(Kind):
    scale: tuple[float, float]

    name = "rating"
    factual, main = False, "score"
    answer_field, setting = "rating", "scale"
    baselines, measures = (*PAPER_BASELINES, "mean", "bayesian mean"), ("RMS error", "mean error")

    @classmethod
    def configured(cls, answers: Sequence[object] | None, scale: Sequence[float] | None) -> Self:
        if answers:
            raise InvalidInput("a topic with answers cannot have a scale too", "scale")
        try:
            low, high = map(float, scale)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            raise InvalidInput("scale must be two numbers: low and high", "scale") from None
        if not (math.isfinite(high - low) and low < high):
            raise InvalidInput(f"scale must run from low to high, not from {low:g} to {high:g}", "scale")
        return cls(scale=(low, high))

    @property
    def _span(self) -> float:
        return self.scale[1] - self.scale[0]

    def read(self, columns: Columns) -> tuple[Coded, dict[str, Floats]]:
        rating = columns.numbers("answer", *self.scale)
        read_pairs(columns, ~np.isnan(rating), allowed=False)
        return Coded(np.full(len(rating), BLANK), []), {"rating": rating}

    def masses(self, answer: Ints, numbers: dict[str, Floats]) -> Floats:
        share = (numbers["rating"] - self.scale[0]) / self._span
        return np.stack([share, 1 - share, 0 * share], axis=1)

    def said(self, claims: Claims) -> NDArray[Any]:
        return np.round(self.scale[0] + claims.expectations(2)[:, 0] * self._span, 10)

    def distance(self, one: Said, two: Said) -> float:
        return 1.0 if one is None or two is None else abs(float(one) - float(two)) / self._span

    def model(self, method: Method) -> AnyModel:
        return (
            TribeModel(method, 2, graded=True)
            if isinstance(method, Tribe)
            else RatingModel(BANDS, method.half_life(auto=math.nan))
        )

    @property
    def columns(self) -> tuple[str, ...]:
        return "score", "low", "high"

    def _own_results(self, distribution: Floats, conclusion: Conclusion, shared: Arrays) -> Arrays:
        shares = scored(distribution, conclusion, shared)
        return {name: self.scale[0] + share * self._span for name, share in shares.items()}

    def author_prior(self, evidence: Floats) -> Prior:
        return Prior.of(evidence)

    def _worth_reviewing(self, conclusion: Conclusion, voters: Ints) -> Floats:
        """How far a verdict may move the score."""
        return np.diff(conclusion.interval)[:, 0]

    def losses(self, predicted: Floats, actual: Floats) -> Floats:
        miss = np.abs(predicted[:, 0] - actual[:, 0]) * self._span
        return np.stack([miss**2, miss])
