"""Up and down votes, or likes alone. They are preferences, so disagreeing costs nothing."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.kinds.base import scored
from tribe_trust.core.kinds.yes_no import YesNo
from tribe_trust.core.methods import Method
from tribe_trust.core.model import AnyModel, Arrays, Conclusion, Fit
from tribe_trust.core.models.vote.model import VoteModel
from tribe_trust.core.models.vote.shares import EVEN_PRIOR, share_of
from tribe_trust.core.reputation import Prior


@dataclass(frozen=True, kw_only=True)
class Vote(YesNo):
    name = "vote"
    factual, secret = False, False
    baselines, measures = ("mean", "bayesian mean"), ("RMS error", "mean error")

    def model(self, method: Method) -> AnyModel:
        return VoteModel(self.width, self._adaptive(method).half_life(auto=inf))

    @property
    def columns(self) -> tuple[str, ...]:
        return "score", "low", "high", "points", "common_ground", "hot", "larger_camp", "smaller_camp"

    @property
    def unrated(self) -> dict[str, float]:
        score, interval = share_of(np.zeros(1), np.zeros(1), EVEN_PRIOR)
        low, high = interval[0].tolist()
        return dict.fromkeys(self.columns, float(score[0])) | {
            "low": low,
            "high": high,
            "points": 0.0,
            "hot": 0.0,
        }

    def camps(self, fit: Fit[Any, Any]) -> list[int]:
        sizes = [round(size) for size in fit.state.topic.camp_sizes]
        return sizes if all(sizes) else []

    def _own_results(self, distribution: Floats, conclusion: Conclusion, shared: Arrays) -> Arrays:
        return scored(distribution, conclusion, shared) | conclusion.columns

    def reputations(self, evidence: Floats, prior: Prior) -> Arrays:
        return super().reputations(evidence, prior) | {"points": 2 * evidence[:, 1] - evidence[:, 0]}

    def _worth_reviewing(self, conclusion: Conclusion, voters: Ints) -> Floats:
        """Nothing: there is no right answer to find."""
        return np.zeros(len(voters))

    def losses(self, predicted: Floats, actual: Floats) -> Floats:
        miss = np.abs(predicted[:, 0] - actual[:, 0])
        return np.stack([miss**2, miss])
