"""Measures how two camps behave where their lines differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tribe_trust.common.columns import Floats
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import dot, ratio
from tribe_trust.core.arrays.threads import summed
from tribe_trust.core.degrees import between
from tribe_trust.core.detectors.covoting import camps
from tribe_trust.core.detectors.covoting.camps import Lines, Split

# A camp's cohesion is its members' agreement on disputes, from 0 (chance) to 1 (always). Over each of these
# ranges, it comes to have a line of its own, to be tight enough for a ring, and to vote as one.
COHERENT, COHESIVE, LOCKSTEP = (0.25, 0.35), (0.35, 0.45), (0.75, 0.85)
# How far the agreement across camps must fall short of what skill would explain.
OPPOSED = 0.2


@dataclass(frozen=True, kw_only=True)
class Disputes:
    """An array has an entry for each camp, so reversing it gives the other camp's."""

    count: float
    cohesion: Floats  # its members' agreement on disputes, as a kappa
    lost: Floats  # the disputes on which a verdict sided with the other camp
    heads: Floats
    shortfall: float  # of the agreement across camps, from what their skill would explain
    settled: float
    expected_settled: float  # if verdicts fell on disputes as they do on the rest

    @property
    def coherent(self) -> float:
        """How far both camps have a line."""
        return float(between(self.cohesion.min(), *COHERENT))

    @property
    def opposition(self) -> float:
        """From 0, if the camps differ only in skill, to 1."""
        return float(between(self.shortfall, 0, OPPOSED))

    @property
    def opposed(self) -> float:
        """How far both camps have a line, and those lines clash."""
        return self.coherent * float(between(self.shortfall, 0.75 * OPPOSED, 1.25 * OPPOSED))

    @property
    def cohesive(self) -> Floats:
        return between(self.cohesion, *COHESIVE)

    @property
    def lockstep(self) -> Floats:
        return between(self.cohesion, *LOCKSTEP)


def measure(blocks: Sequence[Ballots], split: Split, present: Floats, share: Floats) -> Disputes:
    """`share` is each source's part in the vote that it shares with its copies."""

    def count(block: Ballots) -> Floats:
        source, lines = block.source, camps.lines_of(block, split)
        # A vote must not place its own source, or any noise would look like two camps.
        second = expit(split.lean[source] - lines.pull(*lines.sides()))
        lines = Lines(block, split.voice[source] * block.strength, second, split.discord)
        voices = lines.tallies.sum(1)
        met = voices.min(0).clip(max=1)
        disputed, per_voice = lines.disputed * met, 1 / voices.sum(0).clip(1)
        # Pairs of votes: those that agree, then all.
        with_itself = np.stack([block.total(part**2 / share[source]) for part in lines.voices])
        within = np.stack([(lines.tallies**2).sum(1), voices**2]) - with_itself
        across = np.stack([lines.tallies.prod(0).sum(0), voices.prod(0)])
        right = np.stack([block.at_verdict(line) for line in lines.lines])
        heads = np.stack([block.total(present[source] * side) for side in (1 - second, second)])
        return np.vstack(
            [
                within @ (per_voice * lines.disputed),
                within @ per_voice,
                across @ per_voice,
                (right[::-1] * (1 - right)) @ (block.firmness * disputed),
                heads @ (per_voice * disputed),
                [disputed.sum(), dot(disputed, block.settled)],
                [met.sum(), dot(met, block.settled)],
            ]
        )

    def kappa(agreeing: Floats, pairs: Floats) -> Floats:
        return ratio(agreeing * blocks[0].answers - pairs, (blocks[0].answers - 1) * (pairs + 0.05))

    *pairs, across, lost, heads, (disputes, settled), (met, met_settled) = summed(count, blocks)
    # If camps differed only in skill, agreement across them would be the geometric mean of that within.
    by_skill = np.sqrt(kappa(*pairs[2:]).clip(0).prod())
    shortfall = 1 - ratio(kappa(*across), by_skill, 1)
    return Disputes(
        count=disputes,
        cohesion=kappa(*pairs[:2]),
        lost=lost,
        heads=heads,
        shortfall=float(shortfall),
        settled=settled,
        expected_settled=float(disputes * ratio(met_settled, met)),
    )
