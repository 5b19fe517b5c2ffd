"""What a kind of topic decides: what may be said on it, its model and its results."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.columns import BLANK, Bools, Coded, Columns, Floats, Ints
from tribe_trust.core.facts import Claims, Facts, is_hit
from tribe_trust.core.methods import Method
from tribe_trust.core.model import INSUFFICIENT, SETTLED, STATUSES, AnyModel, Arrays, Conclusion, Fit
from tribe_trust.core.reputation import Prior, reputation

PAPER_BASELINES = ("consensus", "discounting", "brs", "travos")
INTERVAL = ("score", "low", "high")

# An answer, a rating, or None for a statement that leans to neither side.
Said = str | float | None


def scored(distribution: Floats, conclusion: Conclusion, shared: Arrays) -> Arrays:
    """The columns score, low and high, from 0 to 1. A verdict leaves no interval."""
    score = distribution[:, :1]
    interval = np.where((shared["status"] == SETTLED)[:, None], score, conclusion.interval)
    return dict(zip(INTERVAL, np.hstack([score, interval]).T, strict=True))


@dataclass(frozen=True, kw_only=True)
class Kind(ABC):
    """A topic's kind with its settings. If `open_answers`, statements may bring further answers."""

    answers: tuple[str, ...] = ()
    open_answers: bool = False
    scale: tuple[float, float] | None = None

    name: ClassVar[str]
    # Whether there is a right answer. If not, backtests predict later opinions too, by RMS error.
    factual: ClassVar[bool]
    # The result's column that says most, and whose change a host is told of.
    main: ClassVar[str]
    # The stored field that the column `answer` stands for, and the setting that bounds it.
    answer_field: ClassVar[str] = "answer"
    setting: ClassVar[str] = "answers"
    may_be_open: ClassVar[bool] = False
    hides: ClassVar[bool] = False
    # Whether a new topic keeps its votes secret.
    secret: ClassVar[bool] = True
    # The verdict that later opinions can reopen, if any.
    reopenable: ClassVar[str | None] = None
    methods: ClassVar[tuple[str, ...]] = ("adaptive", "tribe")
    # For backtests: what sites use instead, by their names in `baselines`, and the names of `losses`.
    baselines: ClassVar[tuple[str, ...]]
    measures: ClassVar[tuple[str, str]]

    # What may be said.

    @classmethod
    @abstractmethod
    def configured(cls, answers: Sequence[object] | None, scale: Sequence[float] | None) -> Self:
        """Refuses settings that this kind cannot have."""

    @property
    def width(self) -> int:
        """The columns of a distribution."""
        return max(2, len(self.answers))

    @property
    def extremes(self) -> tuple[Said, ...]:
        """The answers, or the ends of the scale."""
        return self.scale or self.answers

    @property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        """The pairs of columns that may stand in for `answer`."""
        return ()

    @property
    def fields(self) -> tuple[str, ...]:
        """The stored fields that a statement may fill."""
        return self.answer_field, *(name for pair in self.pairs for name in pair)

    @abstractmethod
    def read(self, columns: Columns) -> tuple[Coded, dict[str, Floats]]:
        """A table's answers, and its numbers by stored field. Bad cells are noted in `columns`."""

    def admitting(self, answers: Sequence[str]) -> Self:
        """The kind once these answers have been given."""
        return self

    @abstractmethod
    def masses(self, answer: Ints, numbers: dict[str, Floats]) -> Floats | None:
        """`Claims.mass`."""

    @abstractmethod
    def said(self, claims: Claims) -> NDArray[Any]:
        """What each row says, as users gave it."""

    @abstractmethod
    def distance(self, one: Said, two: Said) -> float:
        """From 0 for the same answer or score, to 1 for opposite ones."""

    def agree(self, one: Said, two: Said) -> bool:
        return one is not None and two is not None and bool(is_hit(self.distance(one, two)))

    def dissents(self, said: Said, concluded: Said) -> bool:
        """Whether an opinion goes against the result's `main` column."""
        return not self.agree(said, concluded)

    # What is concluded.

    @abstractmethod
    def model(self, method: Method) -> AnyModel: ...

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """The columns of `results` that are filled, apart from those that every kind has."""

    @property
    def bounds(self) -> tuple[float, float]:
        """Of a score."""
        return self.scale or (0, 1)

    def results(self, facts: Facts, conclusion: Conclusion) -> Arrays:
        """The columns that users read. Verdicts overrule the conclusion, and banned sources are left out."""
        verdicts, settled = facts.verdicts, facts.verdicts.proposition
        counted = facts.opinions.proposition[~facts.roster.banned[facts.opinions.source]]
        opinions = np.bincount(counted, minlength=facts.propositions)
        distribution, uncertainty = conclusion.distribution.copy(), conclusion.uncertainty.copy()
        status = np.where(opinions == 0, INSUFFICIENT, conclusion.status)
        distribution[settled], status[settled] = verdicts.expectations(self.width), SETTLED
        uncertainty[settled] = 0 if verdicts.mass is None else verdicts.mass[:, 2]
        shared: Arrays = {
            "answer": np.full(facts.propositions, None),
            "probability": np.full(facts.propositions, np.nan),
            "uncertainty": uncertainty,
            "status": status,
            "opinions": opinions,
        }
        columns = shared | self._own_results(distribution, conclusion, shared)
        return columns | {"status": np.array(STATUSES, object)[columns["status"]]}

    @abstractmethod
    def _own_results(self, distribution: Floats, conclusion: Conclusion, shared: Arrays) -> Arrays: ...

    @property
    def unrated(self) -> dict[str, float]:
        """A proposition's numbers with no opinions, before any fit. Empty if they would pass for a rating."""
        return {}

    def hidden(self, results: Arrays, wrongly: float | None) -> Bools:
        """What a host should hide, if it accepts that share of mistakes. Only for a kind that `hides`."""
        raise NotImplementedError

    def camps(self, fit: Fit[Any, Any]) -> list[int]:
        """The number of voters in each camp, largest first. Empty if there are no camps."""
        return []

    def evidence(self, conclusion: Conclusion, results: Arrays) -> Floats:
        """What each proposition adds to its author's reputation. Unless the model says, its score once."""
        if conclusion.evidence is not None:
            return conclusion.evidence
        low, high = self.bounds
        share = (results.get("score", np.full(len(conclusion.status), low)) - low) / (high - low)
        spoken = ("score" in results) & ((results["opinions"] > 0) | (results["status"] == "settled"))
        evidence: Floats = spoken[:, None] * share[:, None] ** np.arange(3)
        return evidence

    def author_evidence(self, facts: Facts, fit: Fit[Any, Any], evidence: Floats) -> Floats:
        """By source, from the `evidence` by proposition."""
        if fit.authors is not None or facts.authors is None:
            return np.zeros((len(facts.roster), 3)) if fit.authors is None else fit.authors
        known = facts.authors != BLANK
        return np.stack(
            [np.bincount(facts.authors[known], x, len(facts.roster)) for x in evidence[known].T], 1
        )

    def author_prior(self, evidence: Floats) -> Prior:
        return Prior()

    def reputations(self, evidence: Floats, prior: Prior) -> Arrays:
        """The columns of authors with this evidence."""
        low, high = self.bounds
        return dict(zip(INTERVAL, low + reputation(evidence, prior) * (high - low), strict=True))

    def priority(self, facts: Facts, conclusion: Conclusion, voters: Ints) -> Floats:
        """For the review queue, highest first. It is 0 where there is a verdict or no opinion that counts."""
        worth = self._worth_reviewing(conclusion, voters) * (voters > 0)
        worth[facts.verdicts.proposition] = 0
        return worth

    @abstractmethod
    def _worth_reviewing(self, conclusion: Conclusion, voters: Ints) -> Floats: ...

    @abstractmethod
    def losses(self, predicted: Floats, actual: Floats) -> Floats:
        """The two `measures` of each predicted distribution."""
