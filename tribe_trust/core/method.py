"""What a fusion method provides.

A fit is a series of rounds. In each, every shard of propositions is surveyed on its own, the
surveys are merged, and the state is updated. So one process, many workers and a single live
proposition all run the same code.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.facts import Shard

Arrays = dict[str, NDArray[Any]]

STATUSES = ("settled", "decided", "contested", "insufficient")
SETTLED, DECIDED, CONTESTED, INSUFFICIENT = range(4)


@dataclass(frozen=True, kw_only=True)
class Roster:
    """What is known about each source apart from its opinions on this topic."""

    vouched: Bools
    banned: Bools
    # Agreements and disagreements with verdicts on other topics.
    hits_elsewhere: Floats
    misses_elsewhere: Floats
    # Anyone can speak through this source, so no record may raise it above a newcomer.
    anonymous: Bools

    @classmethod
    def of_strangers(cls, size: int) -> "Roster":
        no, none = np.zeros(size, bool), np.zeros(size)
        return cls(vouched=no, banned=no, hits_elsewhere=none, misses_elsewhere=none, anonymous=no)

    def __len__(self) -> int:
        return len(self.vouched)


@dataclass(frozen=True, kw_only=True)
class Frame:
    """The shape of a topic. `answers` is at least 2, and is 2 on a scale."""

    answers: int
    scale: bool
    roster: Roster


@dataclass(frozen=True, kw_only=True)
class State:
    """A fit so far. Every array is numeric, so that it can be stored without pickling.

    `sources` (first axis: the source) and `topic` are all that `conclude` may read, and are kept
    after the fit. `scratch` only lives from round to round, and until `describe`.
    """

    sources: Arrays
    topic: Arrays
    scratch: Arrays = field(default_factory=dict)
    done: bool = False


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    """A shard's results, before verdicts overrule them.

    `interval` is (score, low, high) as shares of the scale, on scales only. `opinions` is filled
    on request, row for row with `shard.opinions`: `source_trust`, `trust` (after revision),
    `weight`, `reason` (text, empty if nothing reduced it) and what else the method can tell.
    """

    distribution: Floats
    uncertainty: Floats
    status: Ints
    interval: Floats | None = None
    opinions: Arrays = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Group:
    """Sources that act together. `kind` is "ring" or "burst"."""

    kind: str
    sources: Ints
    evidence: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Description:
    """`sources` has `trust`, `uncertainty`, `opinions`, `hits` and `misses` (on verdicts), and maybe more."""

    sources: Arrays
    groups: list[Group] = field(default_factory=list)


class Method(Protocol):
    def start(self, frame: Frame) -> State:
        """The state before any round. `conclude` accepts it, for a topic that was never fitted."""

    def survey(self, frame: Frame, state: State, shard: Shard) -> Arrays:
        """One shard's part of this round. See `merge`."""

    def update(self, frame: Frame, state: State, totals: Arrays) -> State: ...

    def newcomers(self, frame: Frame, topic: Arrays) -> Arrays:
        """Rows of `State.sources` for `frame`'s sources, none of which the fit behind `topic` saw."""

    def conclude(self, frame: Frame, state: State, shard: Shard, *, explain: bool) -> Conclusion:
        """Each proposition on its own. `frame` and `state.sources` may hold just the shard's sources."""

    def describe(self, frame: Frame, state: State) -> Description: ...


def merge(surveys: Iterable[Arrays]) -> Arrays:
    """Arrays add up, unless their name starts with `min_`, `max_` or `all_` (joined end to end)."""

    def combine(name: str, one: NDArray[Any], two: NDArray[Any]) -> Any:
        if name.startswith("all_"):
            return np.concatenate([one, two])
        return {"min_": np.fmin, "max_": np.fmax}.get(name[:4], np.add)(one, two)

    return reduce(lambda one, two: {name: combine(name, one[name], two[name]) for name in one}, surveys)


def fit(method: Method, frame: Frame, shards: Sequence[Shard]) -> State:
    state = method.start(frame)
    while not state.done:
        state = method.update(frame, state, merge(method.survey(frame, state, shard) for shard in shards))
    return state
