"""Finds sources that pick the same unlikely targets, and take the same side on them.

Source s votes on proposition j by chance with p = 1 - exp(-votes of s * voters of j / all votes). A block
of members and targets, of which a share d is filled, has the log odds

    Σ over filled cells of log(d / p) + Σ over the rest of log((1 - d) / (1 - p)) - log(such blocks)

People with a shared taste, or who were there at the same time, pass that test too. But their overlap
fades by degrees, while a ring has a sharp edge. So a block must have little fringe, and those who voted
at the same times must not have been drawn to its targets.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import each, sums
from tribe_trust.core.adaptive.groups import strength_of
from tribe_trust.core.facts import Claims
from tribe_trust.core.model import Group

FEWEST_MEMBERS = 5
FEWEST_TARGETS = 4
# These bound the work. Pairs are counted within buckets of a proposition's voters, and only the most
# suspect sources are followed up.
BUCKET = 32
CHUNK = 1 << 12
MOST_SEEDS = 200
ROUNDS = 3


@dataclass(frozen=True, kw_only=True)
class Block:
    """`rows` are the members' opinions on their `targets`. `odds` is the log odds against chance."""

    members: Ints
    targets: Ints
    rows: Ints
    odds: float

    def group(self, **evidence: float) -> Group:
        filled = round(len(self.rows) / len(self.members) / len(self.targets), 3)
        evidence = {"shared_propositions": len(self.targets), "turnout": filled, **evidence}
        return Group(
            kind="ring", sources=self.members, strength=strength_of(np.exp(-self.odds)), evidence=evidence
        )


class _Graph:
    """Sources and cells. A cell is one side of one proposition."""

    def __init__(self, claims: Claims, side: Bools, shape: tuple[int, int]) -> None:
        source, proposition = claims.source, claims.proposition
        self.source, self.cell, self.time = source, 2 * proposition + side, claims.time
        self.votes = sums(source, None, shape[0])
        self.pull = sums(proposition, None, shape[1]).repeat(2) / max(len(source), 1)
        self.by_source = csr_array((np.arange(len(source)), (source, self.cell)), (shape[0], 2 * shape[1]))
        self.by_cell = self.by_source.T.tocsr()

    def chance(self, sources: Ints, cells: Ints) -> Floats:
        chances: Floats = -np.expm1(-np.outer(self.votes[sources], self.pull[cells]))
        return chances

    def seeds(self) -> Iterator[Ints]:
        """Each suspect source with those who share the most unlikely cells with it, the worst first."""
        heads = np.bincount(self.cell, minlength=len(self.pull))[self.cell]
        unlikely = self.votes[self.source] * self.pull[self.cell] < 2 / constants.LIFT
        rows = np.flatnonzero(unlikely & (heads >= constants.DENSE * FEWEST_MEMBERS))
        rows = rows[np.bincount(self.source[rows])[self.source[rows]] >= FEWEST_TARGETS]
        source, cell, size = self.source[rows], self.cell[rows], len(self.votes)
        buckets = 2 ** np.ceil(np.log2(sums(cell, None, len(self.pull)).clip(BUCKET) / BUCKET)).astype(
            np.intp
        )
        bucket = (buckets.cumsum() - buckets)[cell] + source % buckets[cell]
        picks = csr_array((np.ones(len(rows), np.int32), (source, bucket)), (size, buckets.sum()))
        exposure, picked = sums(source, self.pull[cell], size), picks.T.tocsr()

        def pairs(start: int) -> tuple[Ints, Ints, Floats]:
            shared = (picks[start : start + CHUNK] @ picked).tocoo()
            often = np.flatnonzero((shared.data >= FEWEST_TARGETS) & (shared.row + start != shared.col))
            one, two, count = shared.row[often] + start, shared.col[often], shared.data[often]
            expected = np.minimum(exposure[one] * self.votes[two], count)
            odds = count * np.log(count / expected) - count + expected
            close = odds > -np.log(constants.FALSE_ALARM)
            return one[close], two[close], odds[close]

        one, two, odds = map(np.concatenate, zip(*each(pairs, range(0, max(size, 1), CHUNK)), strict=True))
        order = np.lexsort((-odds, one))
        one, two, odds = one[order], two[order], odds[order]
        closest = np.arange(len(one)) - np.searchsorted(one, one) < FEWEST_MEMBERS
        one, two, worst = one[closest], two[closest], sums(one[closest], odds[closest], size)
        worst[np.bincount(one, minlength=size) < 2] = 0
        for seed in np.argsort(-worst)[: np.count_nonzero(worst)]:
            yield np.append(seed, two[slice(*np.searchsorted(one, [seed, seed + 1]))])

    def grown(self, members: Ints) -> tuple[Ints, Ints]:
        """By turns, the cells that these members share and the sources that share those cells."""
        for _ in range(ROUNDS):
            cells, count = np.unique(self.by_source[members].indices, return_counts=True)
            dense = count > constants.DENSE * len(members)
            cells = cells[dense][self._unlikely(self.chance(members, cells[dense]).sum(0), count[dense])]
            members, count = np.unique(self.by_cell[cells].indices, return_counts=True)
            dense = (count > constants.DENSE * len(cells)) & (count > constants.FOCUS * self.votes[members])
            members = members[dense][self._unlikely(self.chance(members[dense], cells).sum(1), count[dense])]
            if len(cells) < FEWEST_TARGETS:
                break
        return members, cells

    @staticmethod
    def _unlikely(expected: Floats, count: Ints) -> Bools:
        return count >= constants.LIFT / 2 * expected

    def judged(self, members: Ints, cells: Ints) -> Block | None:
        if len(members) < FEWEST_MEMBERS or len(cells) < FEWEST_TARGETS:
            return None
        own, chance = self.by_source[members], self.chance(members, cells)
        inside = np.isin(own.indices, cells)
        filled = np.zeros(chance.shape, bool)
        filled[own.tocoo().row[inside], np.searchsorted(cells, own.indices[inside])] = True
        density = min(filled.mean(), constants.FLAWLESS)
        odds = np.where(filled, np.log(density / chance), np.log((1 - density) / (1 - chance + 1e-12))).sum()
        odds -= _log_choose(len(self.votes), len(members)) + _log_choose(len(self.pull), len(cells))
        if (
            odds < -np.log(constants.FALSE_ALARM)
            or self._fringe(members, cells) > constants.FRINGE * filled.sum()
            or self._drawn_then(own.data, cells) * constants.LIFT > inside.mean()
        ):
            return None
        return Block(members=members, targets=cells // 2, rows=own.data[inside], odds=float(odds))

    def _fringe(self, members: Ints, cells: Ints) -> float:
        """Votes beyond chance on cells that many members share, and by sources that share many targets."""

        def excess(count: Ints, expected: Floats, size: int) -> float:
            many = count >= max(constants.DENSE / 2 * size, FEWEST_TARGETS - 1)
            return float((count - expected) @ (many & self._unlikely(expected, count)))

        shared, voters = self.by_source[members].indices, self.by_cell[np.append(cells, cells ^ 1)].indices
        shared, times = np.unique(shared[~np.isin(shared, cells)], return_counts=True)
        voters, targets = np.unique(voters[~np.isin(voters, members)], return_counts=True)
        return excess(times, self.chance(members, shared).sum(0), len(members)) + excess(
            targets, self.chance(voters, cells).sum(1), len(cells)
        )

    def _drawn_then(self, rows: Ints, cells: Ints) -> float:
        """Of the others' votes that came next before and after these rows, the share on the targets."""
        if self.time is None:
            return 0.0
        others = self._in_order[~np.isin(self._in_order, rows) & ~np.isnan(self.time[self._in_order])]
        places = np.searchsorted(self.time[others], self.time[rows][~np.isnan(self.time[rows])])
        places = np.unique(np.append(places - 1, places))
        near = others[places[(places >= 0) & (places < len(others))]]
        return float(np.isin(self.cell[near] // 2, cells // 2).sum() / (len(near) + constants.COHORT_PRIOR))

    @cached_property
    def _in_order(self) -> Ints:
        return np.argsort(() if self.time is None else self.time)


def _log_choose(size: int, count: int) -> float:
    return float(gammaln(size + 1) - gammaln(count + 1) - gammaln(size - count + 1))


def find_blocks(claims: Claims, side: Bools, shape: tuple[int, int]) -> Iterator[Block]:
    """`shape` is the number of sources and of propositions. The caller judges whether a block did harm."""
    graph, (seen, found) = _Graph(claims, side, shape), np.zeros((2, shape[0]), bool)
    for seed in islice((seed for seed in graph.seeds() if not seen[seed[0]]), MOST_SEEDS):
        members, cells = graph.grown(seed)
        if not found[members].all() and (block := graph.judged(members, cells)):
            found[members] = True
            yield block
        seen[members] = True
