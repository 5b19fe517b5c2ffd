"""What a model provides: it learns a state from all of a topic's facts, and concludes from that state.

Concluding needs only a proposition's own opinions and the state of their sources, so a live vote
runs the same code as a refit.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.facts import Facts, Roster

Arrays = dict[str, NDArray[Any]]
SourcesT = TypeVar("SourcesT")
TopicT = TypeVar("TopicT")

STATUSES = ("settled", "decided", "contested", "insufficient")
SETTLED, DECIDED, CONTESTED, INSUFFICIENT = range(4)
# What the default method promises: the probability behind `decided`, and the coverage of an interval.
SURE = 0.8
COVERAGE = 0.9
Z = NormalDist().inv_cdf((1 + COVERAGE) / 2)


@dataclass(frozen=True)
class State(Generic[SourcesT, TopicT]):
    """What is stored of a fit. Both are dataclasses of numbers; `sources` has a row for each source."""

    sources: SourcesT
    topic: TopicT


@dataclass(frozen=True, kw_only=True)
class Group:
    """Sources that act together. `strength` is how many times less likely that is by chance, as log10."""

    kind: str
    sources: Ints
    # Where it acted. It is empty if that is everywhere.
    propositions: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    strength: float
    evidence: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class RiskReport:
    """How well risk predicts the decisions on a topic, each from the others. It is plain data, as for JSON.

    `misordered` is the share of pairs of a fake and a genuine account in the wrong order, and `skill` the
    share of a constant's Brier score that it saves. Both are None without decisions of both sorts.
    `influence` runs from 0, while risk takes no weight, to 1. Each of `signs` is a family, a name and a
    detail, and its `importance` is the standard deviation of the log odds that it adds.
    """

    fake: int = 0
    genuine: int = 0
    misordered: float | None = None
    skill: float | None = None
    influence: float = 0.0
    signs: list[tuple[str, str, str]] = field(default_factory=list)
    importance: list[float] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Fit(Generic[SourcesT, TopicT]):
    """`sources` is for users: `trust`, `uncertainty`, `opinions`, `hits`, `misses`, and maybe more."""

    state: State[SourcesT, TopicT]
    sources: Arrays
    groups: list[Group] = field(default_factory=list)
    # By author, if the model weighs them itself: see `reputation`.
    authors: Floats | None = None
    risk: RiskReport | None = None
    converged: bool = True


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    """A row for each proposition, before verdicts overrule it.

    `distribution` has a column for each answer; a score is its first column. `interval` is (low, high)
    about that score, and `disputed` the chance that a verdict would tell two camps apart.
    `evidence` is what each adds to its author's `reputation`, and `columns` are further results.

    `opinions` is filled on request, row for row with the opinions: `source_trust`, `trust` (after
    revision), `weight`, `reason` (empty if nothing reduced it) and what else the model can tell.
    """

    distribution: Floats
    uncertainty: Floats
    status: Ints
    interval: Floats = field(default_factory=lambda: np.empty((0, 2)))
    disputed: Floats | None = None
    evidence: Floats | None = None
    # How many opinions count, after every cut but that for their age.
    counted: Floats | None = None
    columns: Arrays = field(default_factory=dict)
    opinions: Arrays = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Iterable["Conclusion"]) -> "Conclusion":
        def join(values: list[Any]) -> Any:
            if isinstance(values[0], dict):
                return {name: join([each[name] for each in values]) for name in values[0]}
            return None if values[0] is None else np.concatenate(values)

        return cls(**join([vars(part) for part in parts]))


class Model(Protocol[SourcesT, TopicT]):
    def prior(self) -> TopicT:
        """What is assumed of a topic that was never fitted."""

    def newcomers(self, roster: Roster, topic: TopicT) -> SourcesT:
        """The rows of sources that the fit behind `topic` did not see."""

    def fit(self, facts: Facts) -> Fit[SourcesT, TopicT]: ...

    def conclude(self, facts: Facts, state: State[SourcesT, TopicT], *, explain: bool) -> Conclusion: ...


AnyModel = Model[Any, Any]
