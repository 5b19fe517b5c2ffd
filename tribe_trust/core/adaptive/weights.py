"""From what a source has earned to what its opinion weighs, with the reason for each reduction."""

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import Ballots, ratio
from tribe_trust.core.adaptive.changes import ages_of
from tribe_trust.core.adaptive.records import fading
from tribe_trust.core.adaptive.tiers import ESTABLISHED, capped
from tribe_trust.core.model import Arrays
from tribe_trust.reasons import REASONS

NOTICEABLE = 0.95
CODES = np.array(["", *REASONS], object)


class Weights:
    """By opinion, in votes: an ordinary good source's opinion is 1. `kept` is the product of all cuts."""

    def __init__(self, earned: Floats) -> None:
        self.earned, self.kept = earned, np.ones(len(earned))
        self.uncapped = self.kept
        self._cuts: list[tuple[str, Floats | Bools]] = []

    @property
    def votes(self) -> Floats:
        return self.earned * self.kept

    def cut(self, reason: str, factor: Floats | Bools | float) -> None:
        if isinstance(factor, np.ndarray):
            self.kept = self.kept * factor
            self._cuts.append((reason, factor))

    def cut_sources(self, reason: str, factor: Floats | Bools, source: Ints) -> None:
        if (factor < 1).any():
            self.cut(reason, factor[source])

    def cut_own(self, block: Ballots) -> None:
        if block.author is not None:
            self.cut("own", block.source != block.author)

    def pool(self, reason: str, block: Ballots, among: Bools, fewest: int = 1) -> None:
        """These opinions share BURST_VOTES on each proposition where at least `fewest` of them meet."""
        if among.any():
            among = among & (block.total(among) >= fewest)[block.proposition]
            factor = ratio(constants.BURST_VOTES, block.total(self.votes * among), 1).clip(max=1)
            self.cut(reason, np.where(among, factor[block.proposition], 1))

    def fade(self, block: Ballots, tier: Ints, half_life: float) -> None:
        """Only established sources move a proposition's clock, so that newcomers cannot age them."""
        if block.time is not None and half_life < np.inf:
            self.cut("faded", fading(ages_of(block, self.votes * (tier >= ESTABLISHED)), half_life))

    def cap(self, block: Ballots, tier: Ints, room: Floats | None = None) -> None:
        """Keeps each tier within its cap. `uncapped` is what was kept until then."""
        self.uncapped = self.kept
        self.cut("unproven", capped(block, tier, self.votes, room))

    def explained(self, trust: Floats, weight: Floats) -> Arrays:
        """The columns of `Conclusion.opinions`. The reason is the cut that took most away."""
        code, deepest = np.zeros(len(trust), np.intp), np.full(len(trust), NOTICEABLE)
        for reason, factor in self._cuts:
            deeper = np.flatnonzero(factor < deepest)
            code[deeper], deepest[deeper] = 1 + list(REASONS).index(reason), factor[deeper]
        return {
            "source_trust": trust,
            "trust": trust * self.kept,
            "weight": weight,
            "votes": self.votes,
            "reason": CODES[code],
        }
