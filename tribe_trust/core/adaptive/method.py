from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from tribe_trust.core.columns import Floats
from tribe_trust.core.facts import Shard
from tribe_trust.core.method import (
    CONTESTED,
    DECIDED,
    INSUFFICIENT,
    Arrays,
    Conclusion,
    Description,
    Frame,
    State,
)
from tribe_trust.core.outcomes import expectations
from tribe_trust.exceptions import InvalidInput


@dataclass(frozen=True, kw_only=True)
class Adaptive:
    half_life_days: float = 365.0

    def __post_init__(self) -> None:
        if not (isinstance(self.half_life_days, int | float) and self.half_life_days > 0):
            raise InvalidInput("half_life_days must be a number above 0", "half_life_days")

    def start(self, frame: Frame) -> State:
        return State(sources=self.newcomers(frame, {}), topic={"round": np.zeros(1)})

    def newcomers(self, frame: Frame, topic: Arrays) -> Arrays:
        return {"trust": np.where(frame.roster.vouched, 0.95, 0.7)}

    def survey(self, frame: Frame, state: State, shard: Shard) -> Arrays:
        size, opinions, judged = len(frame.roster), shard.opinions, shard.judged
        belief = self.conclude(frame, state, shard, explain=False).distribution
        belief[shard.verdicts.proposition] = expectations(shard.verdicts, frame.answers)
        agree = (belief[opinions.proposition] * expectations(opinions, frame.answers)).sum(1)
        hit = (belief[judged.proposition] * expectations(judged, frame.answers)).sum(1) > 0.5
        return {
            "agree": np.bincount(opinions.source, agree, size),
            "opinions": np.bincount(opinions.source, minlength=size),
            "hits": np.bincount(judged.source, hit, size),
            "misses": np.bincount(judged.source, ~hit, size),
        }

    def update(self, frame: Frame, state: State, totals: Arrays) -> State:
        right = totals["agree"] + 5 * totals["hits"] + 4 * self.newcomers(frame, {})["trust"]
        trust = right / (totals["opinions"] + 5 * (totals["hits"] + totals["misses"]) + 4)
        rounds = state.topic["round"] + 1
        return State(sources={"trust": trust}, topic={"round": rounds}, scratch=totals, done=rounds[0] > 4)

    def conclude(self, frame: Frame, state: State, shard: Shard, *, explain: bool) -> Conclusion:
        opinions = shard.opinions
        trust, banned = state.sources["trust"][opinions.source], frame.roster.banned[opinions.source]
        weight = np.log(trust * (frame.answers - 1) / (1 - trust)).clip(0) * ~banned
        tally: Floats = np.zeros((shard.propositions, frame.answers))
        np.add.at(tally, opinions.proposition, weight[:, None] * expectations(opinions, frame.answers))
        total = tally.sum(1)
        distribution, uncertainty = softmax(tally, 1), 2 / (2 + total)
        status = np.where(distribution.max(1) > 0.8, DECIDED, np.where(total > 2, CONTESTED, INSUFFICIENT))
        interval = None
        if frame.scale:
            distribution = (tally + 0.5) / (total[:, None] + 1)
            interval = (distribution[:, :1] + np.outer(uncertainty, [0, -0.5, 0.5])).clip(0, 1)
        reason = np.array(["", "unreliable", "banned"], object)[np.where(banned, 2, weight == 0)]
        return Conclusion(
            distribution=distribution,
            uncertainty=uncertainty,
            status=status,
            interval=interval,
            opinions={"source_trust": trust, "trust": trust * ~banned, "weight": weight, "reason": reason},
        )

    def describe(self, frame: Frame, state: State) -> Description:
        counts = {name: state.scratch[name] for name in ("opinions", "hits", "misses")}
        return Description(sources={**state.sources, "uncertainty": 2 / (2 + counts["opinions"]), **counts})
