"""Labels and fact checks: one of the answers is right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common import limits
from tribe_trust.common.columns import BLANK, Coded, Columns, Floats, Ints, text_of
from tribe_trust.common.keys import checked_key
from tribe_trust.core.constants import YEAR
from tribe_trust.core.facts import YES_NO, Claims, masses
from tribe_trust.core.kinds.base import PAPER_BASELINES, Kind, Said
from tribe_trust.core.methods import Method
from tribe_trust.core.model import CONTESTED, DECIDED, SETTLED, AnyModel, Arrays, Conclusion
from tribe_trust.core.models.choice.model import ChoiceModel
from tribe_trust.core.paper.tribe import Tribe, TribeModel
from tribe_trust.core.tables.statements import read_answers
from tribe_trust.exceptions import InvalidInput
from tribe_trust.fields import PAIRS

TIE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Choice(Kind):
    name = "choice"
    factual, main = True, "answer"
    may_be_open = True
    baselines: ClassVar[tuple[str, ...]] = (*PAPER_BASELINES, "majority")
    measures = ("error rate", "Brier score")

    @classmethod
    def configured(cls, answers: Sequence[object] | None, scale: Sequence[float] | None) -> Self:
        if scale is not None:
            raise InvalidInput("a choice has answers, so it cannot have a scale too", "scale")
        if isinstance(answers, str):
            raise InvalidInput("answers must be a list", "answers")
        given = [] if answers is None else [checked_key(text_of(each), "answers") for each in answers]
        return cls(answers=tuple(given), open_answers=answers is None).admitting([])

    def admitting(self, answers: Sequence[str]) -> Self:
        distinct = tuple(dict.fromkeys([*self.answers, *sorted(answers)]))
        if len(distinct) > limits.ANSWERS:
            raise InvalidInput(
                f"{len(distinct)} different answers; a topic has at most {limits.ANSWERS}. "
                "If they are ratings, give their scale.",
                "answer",
            )
        # Yes comes first, because belief is belief in yes.
        return replace(self, answers=YES_NO if distinct and set(distinct) <= set(YES_NO) else distinct)

    @property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        return PAIRS if set(self.answers) <= set(YES_NO) else ()

    def read(self, columns: Columns) -> tuple[Coded, dict[str, Floats]]:
        return read_answers(columns, self.answers, self.open_answers)

    def masses(self, answer: Ints, numbers: dict[str, Floats]) -> Floats | None:
        return masses(answer, numbers)

    def said(self, claims: Claims) -> NDArray[Any]:
        if claims.mass is None:
            return np.array(self.answers, object)[claims.answer]
        leaning = np.sign(claims.mass[:, 0] - claims.mass[:, 1]).astype(int)
        return np.take(np.array([None, *YES_NO], object), leaning)

    def distance(self, one: Said, two: Said) -> float:
        return float(one != two)

    def model(self, method: Method) -> AnyModel:
        if isinstance(method, Tribe):
            return TribeModel(method, self.width)
        return ChoiceModel(self.width, method.half_life(auto=YEAR))

    @property
    def columns(self) -> tuple[str, ...]:
        return "answer", "probability", *(("score", "low", "high") if self.answers == YES_NO else ())

    def _own_results(self, distribution: Floats, conclusion: Conclusion, shared: Arrays) -> Arrays:
        status, best = shared["status"], distribution.argmax(1)
        probability = distribution[np.arange(len(best)), best]
        tied = (distribution >= probability[:, None] - TIE).sum(1) > 1
        unanswered = tied | (best >= len(self.answers)) | ((shared["opinions"] == 0) & (status != SETTLED))
        columns: Arrays = {
            "answer": np.array([*self.answers, None], object)[np.where(unanswered, BLANK, best)],
            "probability": probability,
            "status": np.where(unanswered & (status == DECIDED), CONTESTED, status),
            "distribution": distribution[:, : len(self.answers)],
        }
        if self.answers == YES_NO:
            yes, reach = distribution[:, 0], shared["uncertainty"] / 2
            columns |= {"score": yes, "low": (yes - reach).clip(0), "high": (yes + reach).clip(max=1)}
        return columns

    def _worth_reviewing(self, conclusion: Conclusion, voters: Ints) -> Floats:
        """The chance of being wrong, raised by the number of sources that a verdict would judge."""
        doubt = 1 - conclusion.distribution.max(1)
        if conclusion.disputed is not None:
            doubt += conclusion.disputed
        worth: Floats = doubt * np.log1p(voters)
        return worth

    def losses(self, predicted: Floats, actual: Floats) -> Floats:
        # A tie is scored as a fair draw among the tied answers.
        top = predicted >= predicted.max(1, keepdims=True) - TIE
        right = top[np.arange(len(top)), actual.argmax(1)] / top.sum(1)
        return np.stack([1 - right, ((predicted - actual) ** 2).sum(1)])
