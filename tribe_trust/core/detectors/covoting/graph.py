"""Searches the graph of votes for dense blocks: sources that take the same side on the same unlikely targets.

Source s votes on proposition j by chance with the odds x[s] * y[j], which are fitted so that every source
and proposition expects the votes that it has (the bipartite configuration model). With p the chance that
follows, a block of members and targets of which a share d is filled has the log odds

    Σ over filled cells of log(d / p) + Σ over the rest of log((1 - d) / (1 - p))
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.arrays.sums import ratio, sums
from tribe_trust.core.arrays.threads import each
from tribe_trust.core.constants import FALSE_ALARM, FEWEST_MEMBERS, FEWEST_TARGETS
from tribe_trust.core.facts import Claims

# A member votes on at least this share of the targets, LIFT times as often as by chance, and gives them at
# least the share FOCUS of its votes.
DENSE = 0.5
LIFT = 2.0
FOCUS = 0.08
# These bound the work. Pairs are counted within buckets of a proposition's voters, and only the most
# suspect sources are followed up.
BUCKET = 32
CHUNK = 1 << 12
MOST_SEEDS = 200
ROUNDS = 3
SCALINGS = 20


@dataclass(frozen=True, kw_only=True)
class Block:
    """`filled` is the share of its `cells` that a member voted on, and `odds` the log odds against chance.

    `searched` is the log of the number of blocks of its size.
    """

    members: Ints
    cells: Ints
    filled: float
    odds: float
    searched: float

    @property
    def targets(self) -> Ints:
        return self.cells // 2


class Graph:
    """Sources and cells. A cell is one side of one proposition. `shape` counts sources and propositions."""

    def __init__(self, claims: Claims, side: Bools, shape: tuple[int, int]) -> None:
        source, proposition = claims.source, claims.proposition
        self.source, self.cell, self.time = source, 2 * proposition + side, claims.time
        self.votes, self.voters = sums(source, None, shape[0]), sums(proposition, None, shape[1])
        self.by_source = csr_array((np.arange(len(source)), (source, self.cell)), (shape[0], 2 * shape[1]))
        self.by_cell = self.by_source.T.tocsr()
        # Ties are broken by what a source voted on, so that its name does not matter.
        self.heads = np.diff(self.by_cell.indptr)[self.cell]
        self.rank = sums(source, self.heads**2 + self.voters[proposition], shape[0]).argsort().argsort()

    def blocks(self) -> Iterator[Block]:
        """Those beyond chance, from the most suspect seed on. They may overlap."""
        seen = np.zeros(len(self.votes), bool)
        for seed in islice((seed for seed in self._seeds() if not seen[seed[0]]), MOST_SEEDS):
            members, cells = self._grown(seed)
            seen[members] = True
            if block := self._beyond_chance(members, cells):
                yield block

    def rows(self, block: Block) -> Ints:
        """The members' votes on the block's cells."""
        own = self.by_source[block.members]
        rows: Ints = own.data[np.isin(own.indices, block.cells)]
        return rows

    @cached_property
    def _propensities(self) -> tuple[Floats, Floats]:
        """x and y, by iterative scaling. Those with equal counts have equal values."""
        (given, source, sources), (got, proposition, propositions) = (
            np.unique(counts, return_inverse=True, return_counts=True) for counts in (self.votes, self.voters)
        )
        x, y = given / len(self.source), got
        for _ in range(SCALINGS):
            x = ratio(given, (1 / (1 + np.outer(x, y))) @ (y * propositions))
            y = ratio(got, (x * sources) @ (1 / (1 + np.outer(x, y))))
        return x[source], y[proposition]

    def chance(self, sources: Ints, cells: Ints) -> Floats:
        x, y = self._propensities
        odds = np.outer(x[sources], y[cells // 2])
        return odds / (1 + odds)

    def _seeds(self) -> Iterator[Ints]:
        """Each suspect source with those who share the most unlikely cells with it, the worst first."""
        pull, size = self.voters[self.cell // 2] / max(len(self.source), 1), len(self.votes)
        unlikely = self.votes[self.source] * pull < 1 / LIFT
        rows = np.flatnonzero(unlikely & (self.heads >= DENSE * FEWEST_MEMBERS))
        rows = rows[np.bincount(self.source[rows])[self.source[rows]] >= FEWEST_TARGETS]
        source, cell = self.source[rows], self.cell[rows]
        heads = sums(cell, None, 2 * len(self.voters)).clip(BUCKET)
        buckets = 2 ** np.ceil(np.log2(heads / BUCKET)).astype(np.intp)
        bucket = (buckets.cumsum() - buckets)[cell] + self.rank[source] % buckets[cell]
        picks = csr_array((np.ones(len(rows), np.int32), (source, bucket)), (size, buckets.sum()))
        exposure, picked = sums(source, pull[rows], size), picks.T.tocsr()

        def pairs(start: int) -> tuple[Ints, Ints, Floats]:
            shared = picks[start : start + CHUNK] @ picked
            often = np.flatnonzero(shared.data >= FEWEST_TARGETS)
            one = np.searchsorted(shared.indptr, often, "right") - 1 + start
            two, count = shared.indices[often], shared.data[often]
            expected = np.minimum(exposure[one] * self.votes[two], count)
            odds = count * np.log(count / expected) - count + expected
            close = (odds > -np.log(FALSE_ALARM)) & (one != two)
            return one[close], two[close], odds[close].round(6)

        one, two, odds = map(np.concatenate, zip(*each(pairs, range(0, max(size, 1), CHUNK)), strict=True))
        order = np.lexsort((self.rank[two], -odds, one))
        one, two, odds = one[order], two[order], odds[order]
        closest = np.arange(len(one)) - np.searchsorted(one, one) < FEWEST_MEMBERS
        one, two, worst = one[closest], two[closest], sums(one[closest], odds[closest], size)
        worst[np.bincount(one, minlength=size) < 2] = 0
        for seed in np.lexsort((self.rank, -worst))[: np.count_nonzero(worst)]:
            yield np.append(seed, two[slice(*np.searchsorted(one, [seed, seed + 1]))])

    def _grown(self, members: Ints) -> tuple[Ints, Ints]:
        """By turns, the cells that these members share and the sources that share those cells."""
        for _ in range(ROUNDS):
            cells, count = np.unique(self.by_source[members].indices, return_counts=True)
            dense = count > DENSE * len(members)
            cells = cells[dense][count[dense] >= LIFT * self.chance(members, cells[dense]).sum(0)]
            members, count = np.unique(self.by_cell[cells].indices, return_counts=True)
            dense = (count >= DENSE * len(cells)) & (count > FOCUS * self.votes[members])
            members, count = members[dense], count[dense]
            members = members[count >= LIFT * self.chance(members, cells).sum(1)]
            if len(cells) < FEWEST_TARGETS:
                break
        return members, cells

    def _beyond_chance(self, members: Ints, cells: Ints) -> Block | None:
        if len(members) < FEWEST_MEMBERS or len(cells) < FEWEST_TARGETS:
            return None
        own, chance = self.by_source[members].tocoo(), self.chance(members, cells)
        inside = np.isin(own.col, cells)
        filled = np.zeros(chance.shape, bool)
        filled[own.row[inside], np.searchsorted(cells, own.col[inside])] = True
        density = min(filled.mean(), 1 - FALSE_ALARM)
        odds = np.log(np.where(filled, density, 1 - density) / np.where(filled, chance, 1 - chance)).sum()
        searched = _log_choose((self.votes > 0).sum(), len(members))
        searched += _log_choose(2 * (self.voters > 0).sum(), len(cells))
        block = Block(
            members=members, cells=cells, filled=float(filled.mean()), odds=float(odds), searched=searched
        )
        return block if odds > searched else None

    def fringe(self, members: Ints, cells: Ints) -> float:
        """Votes beyond chance on cells that many members share, and by sources that share many targets."""

        def excess(count: Ints, expected: Floats, size: int) -> float:
            many = count >= max(DENSE / 2 * size, FEWEST_TARGETS - 1)
            return float((count - expected) @ (many & (count >= LIFT * expected)))

        shared, voters = self.by_source[members].indices, self.by_cell[np.append(cells, cells ^ 1)].indices
        shared, times = np.unique(shared[~np.isin(shared, cells)], return_counts=True)
        voters, targets = np.unique(voters[~np.isin(voters, members)], return_counts=True)
        return excess(times, self.chance(members, shared).sum(0), len(members)) + excess(
            targets, self.chance(voters, cells).sum(1), len(cells)
        )

    def drawn_then(self, block: Block) -> float:
        """Of the others' votes that came next before and after the members', the share on its targets."""
        if self.time is None:
            return 0.0
        rows = self.by_source[block.members].data
        others = self._in_order[~np.isin(self._in_order, rows, kind="table")]
        places = np.searchsorted(self.time[others], self.time[rows][~np.isnan(self.time[rows])])
        places = np.unique(np.append(places - 1, places))
        near = others[places[(places >= 0) & (places < len(others))]]
        return float(np.isin(self.cell[near] // 2, block.targets).sum() / (len(near) + 1))

    @cached_property
    def _in_order(self) -> Ints:
        """The rows that have a time."""
        assert self.time is not None
        order = np.lexsort((self.heads, self.rank[self.source], self.time))
        return order[: np.count_nonzero(~np.isnan(self.time))]


def _log_choose(size: int, count: int) -> float:
    return float(gammaln(size + 1) - gammaln(count + 1) - gammaln(size - count + 1))
