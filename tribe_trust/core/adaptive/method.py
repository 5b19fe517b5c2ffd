"""`Adaptive`: a census, then the rounds that suit the topic."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Protocol

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.adaptive import census, choices, explanation, lapses, ratings, records, weighing
from tribe_trust.core.adaptive.ballots import Ballots, blocks, record, sums
from tribe_trust.core.facts import Shard
from tribe_trust.core.method import Arrays, Conclusion, Description, Frame, State, merge
from tribe_trust.exceptions import InvalidInput

DAY = 86_400


class Kind(Protocol):
    """What differs between a choice and a scale."""

    def first_topic(self, frame: Frame) -> Arrays: ...
    def weights(self, frame: Frame, accuracy: Floats) -> Floats: ...
    def survey(
        self, frame: Frame, state: State, ballots: Ballots, weight: Floats, heed: Floats
    ) -> Arrays: ...
    def update(self, frame: Frame, state: State, totals: Arrays) -> State: ...
    def is_last(self, state: State) -> bool: ...
    def conclude(
        self, frame: Frame, topic: Arrays, ballots: Ballots, weights: weighing.Weights
    ) -> Conclusion: ...


def kind_of(frame: Frame) -> Kind:
    if frame.scale:
        return ratings
    return choices


@dataclass(frozen=True, kw_only=True)
class Adaptive:
    """The default method. Evidence loses half its weight in `half_life_days`; with None it never fades."""

    half_life_days: float | None = 365.0

    def __post_init__(self) -> None:
        days = self.half_life_days
        if days is not None and (isinstance(days, bool) or not isinstance(days, Real) or not 0 < days <= 1e9):
            raise InvalidInput(
                f"half_life_days must be a number above 0 and at most 1e9, or None, not {days!r:.60}",
                "half_life_days",
            )

    @property
    def _half_life(self) -> float:
        return np.inf if self.half_life_days is None else float(self.half_life_days) * DAY

    def start(self, frame: Frame) -> State:
        topic = records.first_topic(frame) | weighing.first_topic() | kind_of(frame).first_topic(frame)
        return State(sources=self.newcomers(frame, topic), topic=topic)

    def newcomers(self, frame: Frame, topic: Arrays) -> Arrays:
        rows = records.newcomers(frame, topic)
        return rows | {"weight": kind_of(frame).weights(frame, rows["accuracy"])}

    def survey(self, frame: Frame, state: State, shard: Shard) -> Arrays:
        if state.scratch:
            return merge(self._survey(frame, state, ballots) for ballots in record(frame, shard))
        totals = merge(census.survey(frame, ballots) for ballots in record(frame, shard))
        return totals | {"opinions": sums(shard.opinions.source, None, len(frame.roster))}

    def _survey(self, frame: Frame, state: State, ballots: Ballots) -> Arrays:
        kind, heed = kind_of(frame), ballots.strength
        if ballots.time is not None:
            heed = heed * census.fading(
                state.scratch["clock"][ballots.source] - ballots.time, self._half_life
            )
        weights = weighing.weigh(frame, state, ballots, self._half_life)
        totals = kind.survey(frame, state, ballots, weights.weight, heed)
        if "turned" not in state.scratch:
            totals |= lapses.survey(frame, state.scratch, ballots)
        return totals | weighing.survey(frame, state, ballots, weights, last=kind.is_last(state))

    def update(self, frame: Frame, state: State, totals: Arrays) -> State:
        if not state.scratch:
            scratch = census.digest(frame, totals) | {"step": np.array(0), "rings": np.array(0)}
            sources = state.sources | {"share": census.shares(scratch["family"])}
            return replace(state, sources=sources, scratch=scratch)
        if "recent" in totals:
            turned = lapses.chance_of_turning(state.scratch, totals)
            state = replace(state, scratch=state.scratch | {"turned": turned})
        kind = kind_of(frame)
        updated = kind.update(frame, state, totals)
        if kind.is_last(state):
            return replace(updated, scratch=updated.scratch | {"bursts": totals["all_bursts"]}, done=True)
        return replace(updated, scratch=updated.scratch | {"step": np.array(updated.scratch["step"] + 1)})

    def conclude(self, frame: Frame, state: State, shard: Shard, *, explain: bool) -> Conclusion:
        parts, opinions = [], {}
        done = 0
        for ballots in blocks(frame, shard, shard.opinions):
            weights = weighing.weigh(frame, state, ballots, self._half_life)
            parts.append(kind_of(frame).conclude(frame, state.topic, ballots, weights))
            if explain:
                for name, column in explanation.opinions(frame, state, ballots, weights).items():
                    if name not in opinions:
                        opinions[name] = np.empty(len(shard.opinions), column.dtype)
                    opinions[name][done : done + len(ballots)] = column
                done += len(ballots)
        names = ["distribution", "uncertainty", "status", *(["interval"] if frame.scale else [])]
        joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return Conclusion(**joined, opinions=opinions)

    def describe(self, frame: Frame, state: State) -> Description:
        return explanation.describe(frame, state)
