"""Finds sources that gave exactly the same opinions, more often than careful sources would by chance.

A careful source repeats an opinion with the chance FLAWLESS, or a half if it goes against the other
voters, or 1 - FLAWLESS if a verdict overruled it. The product is the chance of repeating them all, and
the number of copies is tested against the binomial distribution that follows. A few sources may just be
flawless, so nothing that the other voters bear out counts against them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import Ballots, summed, sums
from tribe_trust.core.adaptive.groups import grouped, strength_of
from tribe_trust.core.adaptive.records import Records
from tribe_trust.core.model import Group

# Short lists are shared by chance and by shared taste, which no independent null allows for.
FEWEST_OPINIONS = 10
MOST_FLAWLESS = 4  # sources


@dataclass(frozen=True)
class Copies:
    """`share` is each source's part in the one vote that it shares with its copies."""

    share: Floats
    groups: list[Group]


def find_copies(blocks: Sequence[Ballots], records: Records) -> Copies:
    roster = records.roster
    # Being right on every verdict explains any agreement.
    flawless = (records.hits > 0) & (records.misses == 0)
    able = np.flatnonzero(
        (records.votes >= FEWEST_OPINIONS) & ~flawless & ~roster.above_suspicion & ~roster.banned
    )
    signatures = summed(lambda block: _signatures(block, records.size), blocks)[able]
    _, first, family, size = np.unique(signatures, return_index=True, return_inverse=True, return_counts=True)
    share, count = np.ones(records.size), np.ones(records.size)
    if size.max(initial=0) < 2:
        return Copies(share, [])
    count[able] = size[family]
    chance = _chance(blocks, records, count)[able[first]] * (size > 1).sum()
    copied = (chance < constants.FALSE_ALARM)[family]
    members, family = able[copied], family[copied]
    # Just enough more than one vote to break a tie.
    share[members] = 1.02 / count[members]
    return Copies(
        share,
        [
            Group(
                kind="ring",
                sources=group,
                strength=strength_of(chance[label]),
                evidence={
                    "identical_opinions": float(records.votes[group[0]]),
                    "agreement": 1.0,
                    "verdicts_lost": float(records.misses[group[0]]),
                    "verdicts_won": float(records.hits[group[0]]),
                },
            )
            for label, group in grouped(members, family)
        ],
    )


def _signatures(block: Ballots, size: int) -> np.typing.NDArray[np.uint64]:
    """Sums that are equal for sources with the same opinions, and otherwise differ."""
    keys = np.random.default_rng(block.span.start).integers(
        1 << 64, size=block.answers * block.size, dtype="u8"
    )
    signature = np.zeros(size, np.uint64)
    np.add.at(signature, block.source, keys[block.cell] * (2 * (block.value * 1e6).astype("u8") + 1))
    return signature


def _chance(blocks: Sequence[Ballots], records: Records, count: Floats) -> Floats:
    """Of each source having `count` - 1 copies or more, among those who voted on all that it did."""
    surprise, peers = np.zeros(records.size), np.full(records.size, np.inf)
    for block in blocks:
        rows: Ints = np.flatnonzero(count[block.source] > 1)
        source, tally = block.source[rows], block.tally(~records.roster.banned[block.source])
        voters = tally.sum(0)[block.proposition[rows]]
        same = tally.ravel()[block.cell[rows]]
        backing = same - count[source]
        borne_out = (backing > 0) & (count[source] <= MOST_FLAWLESS)
        repeated = np.where(backing < voters - same, 0.5, np.where(borne_out, 1, constants.FLAWLESS))
        surprise -= sums(source, np.log(repeated), records.size)
        np.minimum.at(peers, source, voters)
    surprise -= records.misses * np.log(1 - constants.FLAWLESS)
    others = np.where(count > 1, peers - 1, 0).astype(np.intp)
    chance: Floats = bdtrc(count - 2, others, np.exp(-surprise))
    return chance
