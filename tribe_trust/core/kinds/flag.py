"""Reports. Nobody ever says "this is fine", and a moderator upholds (yes) or dismisses (no) each case."""

from dataclasses import dataclass

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.constants import YEAR
from tribe_trust.core.facts import Facts
from tribe_trust.core.kinds.base import scored
from tribe_trust.core.kinds.yes_no import YesNo
from tribe_trust.core.methods import Method
from tribe_trust.core.model import CONTESTED, SETTLED, AnyModel, Arrays, Conclusion
from tribe_trust.core.models.flag import FlagModel

FEWEST_REPORTERS = 2


def hidden(forecast: Floats, reporters: Floats, wrongly: float, fewest: int = FEWEST_REPORTERS) -> Bools:
    """Each hidden case is innocent with a chance of `wrongly` at most, so no larger share of them is."""
    return (forecast >= 1 - wrongly) & (reporters >= fewest)


def _reopened(conclusion: Conclusion) -> Bools:
    """Content is edited after approval. So tried reporters who would likely be upheld reopen a case."""
    reopened: Bools = conclusion.columns["renewed"] & (conclusion.columns["forecast"] > 0.5)
    return reopened


@dataclass(frozen=True, kw_only=True)
class Flag(YesNo):
    name = "flag"
    baselines = ("usual share", "report count", "best record")
    hides, reopenable = True, "no"

    def model(self, method: Method) -> AnyModel:
        return FlagModel(self.width, self._adaptive(method).half_life(auto=YEAR))

    @property
    def columns(self) -> tuple[str, ...]:
        return "score", "low", "high", "forecast", "reporters", "reopened"

    @property
    def unrated(self) -> dict[str, float]:
        return dict.fromkeys(("score", "low", "high", "forecast", "reporters"), 0.0)

    def hidden(self, results: Arrays, wrongly: float | None) -> Bools:
        likely = wrongly is not None and hidden(results["forecast"], results["reporters"], wrongly)
        return np.where(results["status"] == "settled", results["answer"] == "yes", likely)

    def _own_results(self, distribution: Floats, conclusion: Conclusion, shared: Arrays) -> Arrays:
        """`forecast` is the score that reporters with an upheld report give alone, whatever the verdict."""
        reopened = _reopened(conclusion)
        shared = shared | {
            "status": np.where(reopened, CONTESTED, shared["status"]),
            "uncertainty": np.where(reopened, conclusion.uncertainty, shared["uncertainty"]),
        }
        distribution = np.where(reopened[:, None], conclusion.distribution, distribution)
        verdict = np.array(self.answers, object)[distribution.argmax(1)]
        own: Arrays = {name: conclusion.columns[name] for name in ("forecast", "reporters")}
        own |= {
            "answer": np.where(shared["status"] == SETTLED, verdict, shared["answer"]),
            "reopened": reopened,
        }
        return shared | scored(distribution, conclusion, shared) | own

    def priority(self, facts: Facts, conclusion: Conclusion, voters: Ints) -> Floats:
        waiting = super().priority(facts, conclusion, voters)
        return np.where(_reopened(conclusion), self._worth_reviewing(conclusion, voters), waiting)

    def _worth_reviewing(self, conclusion: Conclusion, voters: Ints) -> Floats:
        """The likely harm: the chance that it is bad, raised by the number of people whom it bothered."""
        harm: Floats = conclusion.distribution[:, 0] * np.log1p(conclusion.columns["reporters"])
        return harm
