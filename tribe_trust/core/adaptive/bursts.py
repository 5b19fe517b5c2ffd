"""Finds bursts: far more unproven accounts than is usual, all opposing a proposition's established sources.

With e established sources there, and u unproven per established one on the topic as a whole, up to
1 + BURST_SLACK * u * e opposing accounts are to be expected. So are BURST_SLACK for each unproven
account that says something else, because a wave of honest visitors is divided. More than that share
BURST_VOTES between them. They are named only if a Poisson count of that mean would reach theirs with a
chance below FALSE_ALARM, over all the propositions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr, pdtrc

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import Ballots, joined, ratio, sums
from tribe_trust.core.adaptive.groups import grouped, strength_of
from tribe_trust.core.adaptive.tiers import ESTABLISHED, NEW
from tribe_trust.core.facts import Roster
from tribe_trust.core.model import Group


@dataclass(frozen=True, kw_only=True)
class Bursts:
    """The `rows` that are in a burst. Each has its burst's `label` and `chance`, and the `others` there."""

    rows: Ints
    label: Ints
    chance: Floats
    others: Floats

    def __or__(self, other: "Bursts") -> "Bursts":
        """A row that is in both keeps the stronger evidence."""
        if not len(other.rows):
            return self
        both = {name: np.append(own, getattr(other, name)) for name, own in vars(self).items()}
        strongest = np.argsort(both["chance"], kind="stable")
        kept = strongest[np.unique(both["rows"][strongest], return_index=True)[1]]
        return Bursts(**{name: column[kept] for name, column in both.items()})

    def cut(self, votes: Floats) -> Floats | float:
        """The factor by which a burst's opinions share BURST_VOTES."""
        if not len(self.rows):
            return 1.0
        factor, joint = np.ones(len(votes)), sums(self.label, votes[self.rows], 0)
        factor[self.rows] = ratio(constants.BURST_VOTES, joint, 1).clip(max=1)[self.label]
        return factor


NO_BURSTS = Bursts(
    rows=np.empty(0, np.intp), label=np.empty(0, np.intp), chance=np.empty(0), others=np.empty(0)
)


def find_bursts(
    block: Ballots,
    tier: Ints,
    heard: Bools,
    opposed: Bools,
    side: Ints,
    others: Floats,
    usual: float,
    wave: Floats | None = None,
) -> Bursts:
    """`opposed` marks the opinions that go against the established ones, and `side` those that go together.

    `others` counts each proposition's established sources. `wave` scales what a divided wave is allowed.
    """
    unproven = (tier < ESTABLISHED) & heard
    rows = np.flatnonzero(opposed & unproven)
    if len(rows) < constants.BURST_SIZE:
        return NO_BURSTS
    label, others = side[rows], others[block.proposition[rows]]
    heads = sums(label, None, 0)[label]
    rest = block.total(unproven)[block.proposition[rows]] - heads
    # It takes several accounts with some record to alarm as much as one with none.
    rush = sums(label, np.where(tier[rows] == NEW, 1, 1 / constants.BURST_SLACK), 0)[label]
    rest *= 1 if wave is None else wave[rows]
    usually = np.maximum(max(constants.BURST_SLACK * usual, 0.5) * others, constants.BURST_SLACK * rest)
    expected = 1 + usually
    inside = (others >= 2) & (rush >= expected) & (heads >= constants.BURST_SIZE)
    chance = pdtrc(heads[inside] - 1, expected[inside])
    return Bursts(rows=rows[inside], label=label[inside], chance=chance, others=others[inside])


def departure(shift: Floats, heads: Floats, others: Floats | Ints, noise: float) -> Floats:
    """The chance that the means of two honest crowds of these sizes lie so far apart."""
    error = np.sqrt(noise * (1 / heads.clip(1) + 1 / others.clip(1)) + constants.DRIFT**2)
    chance: Floats = 2 * ndtr(-np.abs(shift) / error)
    return chance


def find_graded_bursts(
    block: Ballots, roster: Roster, tier: Ints, heard: Bools, votes: Floats, usual: float, noise: float
) -> Bursts:
    """On votes and ratings, to oppose is to stand far above or below the established sources' mean.

    People differ here, so the unproven as a whole must also depart from those by more than chance.
    """
    where, held, unproven = block.proposition, votes * (tier >= ESTABLISHED), heard & (tier < ESTABLISHED)
    gap = block.value - ratio(block.total(held * block.value), block.total(held))[where]
    others = block.total((held > 0) * (1.0 + roster.vouched)[block.source])
    heads = block.total(unproven)
    chance = departure(ratio(block.total(gap * unproven), heads), heads, block.total(held > 0), noise)
    opposed = np.abs(gap) > constants.OPPOSING
    side = 2 * where + (gap > 0)
    # An honest wave lands on a side about as often as the established sources do.
    alike = sums(side, opposed & (held > 0), 2 * block.size)[side]
    wave = (constants.BURST_SLACK * (alike + 1) / (others[where] - alike + 1)).clip(max=1)
    return find_bursts(
        block, tier, heard, opposed & (chance < constants.FALSE_ALARM)[where], side, others, usual, wave
    )


def burst_groups(
    blocks: Sequence[Ballots], bursts: Sequence[Bursts], known: Bools, votes: Floats
) -> list[Group]:
    """Bursts that share an account are one group. One whose accounts are all `known` is left out.

    So is an account that cast most of its `votes` elsewhere: it may only have been passing by.
    """
    source = joined(block.source[found.rows] for block, found in zip(blocks, bursts, strict=True))
    if not len(source):
        return []
    _, first, burst = np.unique(
        joined(found.label * len(blocks) + number for number, found in enumerate(bursts)),
        return_index=True,
        return_inverse=True,
    )
    size = len(known)
    count, label = connected_components(
        coo_array((np.ones(len(source)), (source, source[first][burst])), (size, size))
    )
    group = label[source[first]]
    least = np.ones(len(first))
    np.minimum.at(least, burst, joined(found.chance for found in bursts))
    each = (least * blocks[-1].span.stop).clip(1e-300, 1)
    chance = np.exp(sums(group, np.log(each), count))
    evidence = {
        "propositions": sums(group, None, count),
        "opinions": sums(label[source], None, count),
        "established_opinions": sums(group, joined(found.others for found in bursts)[first], count),
    }
    members = np.flatnonzero(
        (2 * sums(source, None, size) >= votes.clip(1)) & (chance[label] < constants.FALSE_ALARM)
    )
    return [
        Group(
            kind="burst",
            sources=sources,
            strength=strength_of(chance[number]),
            evidence={name: float(column[number]) for name, column in evidence.items()},
        )
        for number, sources in grouped(members, label[members])
        if not known[sources].all()
    ]
