"""Splits the sources into the two camps that best explain their disputes.

Each camp has a line on every proposition, and the two lines differ on a share of them, the discord.
A member gives its camp's line with the chance LOYALTY, and otherwise votes at random. Camps and
lines are inferred by belief propagation, as in Karger, Oh and Shah (2011): each vote is judged by the
other votes alone. Time is linear in the votes, since no pair of sources is ever compared.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from tribe_trust.common.columns import Floats
from tribe_trust.core import constants
from tribe_trust.core.accounts.records import Records
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import dot, ratio, softmax, sums
from tribe_trust.core.arrays.threads import each, summed

# How often a member follows its camp's line, and does not vote at random.
LOYALTY = 0.65
# The share of propositions on which camps are presumed to differ.
LEAST_DISCORD = 0.15
# A source starts with these log odds of the second camp for each vote's worth of siding with the crowd.
FIRST_LEAN = 4.0
# How much more it tells to have sided with a crowd that a verdict overruled.
OVERRULED = 20.0
TOLERANCE = 0.002
MOST_ROUNDS = 6


@dataclass(frozen=True, kw_only=True)
class Split:
    """By source: its `voice` in its camp's line, and its `lean`, the log odds of being in the second."""

    voice: Floats
    lean: Floats
    discord: float


class Lines:
    """The camps' lines on one block. `voices` is each vote's say in the first line, and in the second."""

    def __init__(self, block: Ballots, voice: Floats, second: Floats, discord: float) -> None:
        self.block = block
        # The odds of giving some answer at random, and the log odds that a vote adds to its camp's line.
        self.noise = (1 - LOYALTY) / block.answers / LOYALTY
        self.vote_odds = np.log1p(1 / self.noise)
        inside = voice * second
        self.voices = voice - inside, inside
        self.tallies = np.stack([block.tally(part) for part in self.voices])
        self.lines = [softmax(self.vote_odds * tally) for tally in self.tallies]
        self.overlap = (self.lines[0] * self.lines[1]).sum(0)
        self.differ = discord / (1 - discord) / (block.answers - 1)
        apart = self.differ * (1 - self.overlap)
        self.disputed: Floats = apart / (apart + self.overlap)

    def sides(self) -> tuple[Floats, Floats, Floats]:
        """For each vote, the chance that its answer is both lines, only the first, or only the second."""
        block, differ = self.block, self.differ
        x, y = (line.ravel()[block.cell] for line in self.lines)
        not_x, not_y = 1 - x, 1 - y
        whole = (1 - differ) * (self.overlap[block.proposition] - x * y) + differ * not_x * not_y
        x *= np.exp(-self.vote_odds * self.voices[0])
        y *= np.exp(-self.vote_odds * self.voices[1])
        both, first, second = x * y, differ * x * not_y, differ * y * not_x
        whole += both + first + second
        return both / whole, first / whole, second / whole

    def pull(self, both: Floats, first: Floats, second: Floats) -> Floats:
        """The log odds that each vote adds to its source being in the second camp."""
        either = self.noise + both
        odds: Floats = np.log((either + second) / (either + first)) * self.block.strength
        return odds


def lines_of(block: Ballots, split: Split) -> Lines:
    voice = split.voice[block.source] * block.strength
    return Lines(block, voice, expit(split.lean)[block.source], split.discord)


def with_cohorts(odds: Floats, records: Records, present: Floats) -> Floats:
    """Adds each cohort's prior, so that an account with few votes is placed by those as active as it is."""
    lean = odds
    for _ in range(MOST_ROUNDS):
        lean = odds + logit(records.by_cohort(expit(lean) * present, present, 0.5, 2))[records.cohort]
    return lean


def find_split(blocks: Sequence[Ballots], records: Records, present: Floats) -> Split:
    """`present` is how much each source counts as a head."""
    split = _start(blocks, records, present)
    for _ in range(MOST_ROUNDS):
        before, split = split, _improve(blocks, records, present, split)
        moved = dot(np.abs(expit(split.lean) - expit(before.lean)), records.votes)
        if moved <= TOLERANCE * records.votes.sum():
            break
    return split


def _start(blocks: Sequence[Ballots], records: Records, present: Floats) -> Split:
    """The second camp starts as those who side with the crowd most. A ring that does harm is the crowd."""

    def conformity(block: Ballots) -> Floats:
        tally = block.tally(present[block.source] * block.strength)
        shares = ratio(tally, tally.sum(0))
        overruled = block.firmness * (block.at_verdict(shares) < shares.max(0) - 1e-9)
        excess = (shares - (shares**2).sum(0)) * (1 + OVERRULED * overruled)
        return sums(block.source, excess.ravel()[block.cell] * block.strength, records.size)

    own = summed(conformity, blocks)
    cohort = records.by_cohort(own, records.votes, 0, constants.COHORT_PRIOR)[records.cohort]
    return Split(
        voice=present,
        lean=FIRST_LEAN * (own + constants.OWN_PRIOR * cohort),
        discord=LEAST_DISCORD,
    )


def _improve(blocks: Sequence[Ballots], records: Records, present: Floats, split: Split) -> Split:
    inside = expit(split.lean)

    def messages(block: Ballots) -> tuple[Floats, Floats, float, int]:
        source, second_camp = block.source, inside[block.source]
        lines = Lines(block, split.voice[source] * block.strength, second_camp, split.discord)
        both, first, second = lines.sides()
        loyal = both + first + second_camp * (second - first)
        voted = lines.tallies.any((0, 1))
        pull = sums(source, lines.pull(both, first, second), records.size)
        return pull, sums(source, loyal, records.size), lines.disputed[voted].sum(), voted.sum()

    pull, loyal, disputes, propositions = np.zeros(records.size), np.zeros(records.size), 0.5, 2
    for part in each(messages, blocks):
        pull += part[0]
        loyal += part[1]
        disputes, propositions = disputes + part[2], propositions + part[3]
    # Sources that follow no line get little voice, or they would make up a camp of their own.
    answers = blocks[0].answers
    followed = (loyal * answers - records.votes) / (answers - 1)
    loyalty = (followed + constants.OWN_PRIOR * 0.5) / (records.votes + constants.OWN_PRIOR)
    return Split(
        voice=present * (loyalty / LOYALTY).clip(0, 1),
        lean=with_cohorts(pull, records, present),
        discord=max(disputes / propositions, LEAST_DISCORD),
    )
