"""Finds sources that pick the same unlikely targets, and take the same side on them.

Source s votes on proposition j by chance with the odds x[s] * y[j], which are fitted so that every source
and proposition expects the votes that it has (the bipartite configuration model). A block of members and
targets, of which a share d is filled, has the log odds

    Σ over filled cells of log(d / p) + Σ over the rest of log((1 - d) / (1 - p)) - log(such blocks)

People with a shared taste, or who were there at the same time, pass that test too. But their overlap
fades by degrees, while a ring stands apart: see `Graph.stands_apart`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import each, ratio, sums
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
SCALINGS = 20


@dataclass(frozen=True, kw_only=True)
class Block:
    """`filled` is the share of its `cells` that a member voted on, and `odds` the log odds against chance."""

    members: Ints
    cells: Ints
    filled: float
    odds: float

    @property
    def targets(self) -> Ints:
        return self.cells // 2

    def group(self, **evidence: float) -> Group:
        evidence = {"shared_propositions": len(self.cells), "turnout": round(self.filled, 3), **evidence}
        return Group(
            kind="ring", sources=self.members, strength=strength_of(np.exp(-self.odds)), evidence=evidence
        )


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

    def blocks(self, guilty: Callable[[Block], bool], banned: Bools) -> list[Block]:
        """Those beyond chance that are `guilty`. One that has most of its members in another joins it.

        The `banned` stay in a block until all of it is, or banning part of a ring would free the rest.
        """
        seen, place = np.zeros(len(self.votes), bool), np.full(len(self.votes), -1)
        found: list[Block] = []
        for seed in islice((seed for seed in self._seeds(banned) if not seen[seed[0]]), MOST_SEEDS):
            members, cells = self._grown(seed)
            seen[members], new = True, members[place[members] < 0]
            if len(new) and (block := self._beyond_chance(members, cells)) and guilty(block):
                if 2 * len(new) > len(members):
                    place[new] = len(found)
                    found.append(block)
                else:
                    place[new] = home = place[members].max()
                    found[home] = replace(found[home], members=np.union1d(found[home].members, new))
        return [block for block in found if not banned[block.members].all()]

    def stands_apart(self, block: Block) -> bool:
        """Whether the block has little fringe, and outsiders were not drawn to its targets, then or ever."""
        members, cells = block.members, block.cells
        own = self.by_source[members]
        inside = np.isin(own.indices, cells)
        outsiders = 1 - inside.sum() / self.voters[block.targets].sum()
        return bool(
            block.filled >= constants.APART * self._chance(members, cells).mean() * outsiders
            and self._fringe(members, cells) <= constants.FRINGE * inside.sum()
            and inside.mean() >= constants.APART_IN_TIME * self._drawn_then(own.data, block.targets)
        )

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

    def _chance(self, sources: Ints, cells: Ints) -> Floats:
        x, y = self._propensities
        odds = np.outer(x[sources], y[cells // 2])
        return odds / (1 + odds)

    def _seeds(self, banned: Bools) -> Iterator[Ints]:
        """Each suspect source with those who share the most unlikely cells with it, the worst first."""
        pull, size = self.voters[self.cell // 2] / max(len(self.source), 1), len(self.votes)
        unlikely = self.votes[self.source] * pull < 1 / constants.LIFT
        rows = np.flatnonzero(unlikely & (self.heads >= constants.DENSE * FEWEST_MEMBERS))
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
            close = (odds > -np.log(constants.FALSE_ALARM)) & (one != two)
            return one[close], two[close], odds[close].round(6)

        one, two, odds = map(np.concatenate, zip(*each(pairs, range(0, max(size, 1), CHUNK)), strict=True))
        order = np.lexsort((self.rank[two], -odds, one))
        one, two, odds = one[order], two[order], odds[order]
        closest = np.arange(len(one)) - np.searchsorted(one, one) < FEWEST_MEMBERS
        one, two, worst = one[closest], two[closest], sums(one[closest], odds[closest], size)
        worst[(np.bincount(one, minlength=size) < 2) | banned] = 0
        for seed in np.lexsort((self.rank, -worst))[: np.count_nonzero(worst)]:
            yield np.append(seed, two[slice(*np.searchsorted(one, [seed, seed + 1]))])

    def _grown(self, members: Ints) -> tuple[Ints, Ints]:
        """By turns, the cells that these members share and the sources that share those cells."""
        for _ in range(ROUNDS):
            cells, count = np.unique(self.by_source[members].indices, return_counts=True)
            dense = count > constants.DENSE * len(members)
            cells = cells[dense][count[dense] >= constants.LIFT * self._chance(members, cells[dense]).sum(0)]
            members, count = np.unique(self.by_cell[cells].indices, return_counts=True)
            dense = (count >= constants.DENSE * len(cells)) & (count > constants.FOCUS * self.votes[members])
            members, count = members[dense], count[dense]
            members = members[count >= constants.LIFT * self._chance(members, cells).sum(1)]
            if len(cells) < FEWEST_TARGETS:
                break
        return members, cells

    def _beyond_chance(self, members: Ints, cells: Ints) -> Block | None:
        if len(members) < FEWEST_MEMBERS or len(cells) < FEWEST_TARGETS:
            return None
        own, chance = self.by_source[members].tocoo(), self._chance(members, cells)
        inside = np.isin(own.col, cells)
        filled = np.zeros(chance.shape, bool)
        filled[own.row[inside], np.searchsorted(cells, own.col[inside])] = True
        density = min(filled.mean(), constants.FLAWLESS)
        odds = np.log(np.where(filled, density, 1 - density) / np.where(filled, chance, 1 - chance)).sum()
        odds -= _log_choose((self.votes > 0).sum(), len(members))
        odds -= _log_choose(2 * (self.voters > 0).sum(), len(cells))
        block = Block(members=members, cells=cells, filled=float(filled.mean()), odds=float(odds))
        return block if odds >= -np.log(constants.FALSE_ALARM) else None

    def _fringe(self, members: Ints, cells: Ints) -> float:
        """Votes beyond chance on cells that many members share, and by sources that share many targets."""

        def excess(count: Ints, expected: Floats, size: int) -> float:
            many = count >= max(constants.DENSE / 2 * size, FEWEST_TARGETS - 1)
            return float((count - expected) @ (many & (count >= constants.LIFT * expected)))

        shared, voters = self.by_source[members].indices, self.by_cell[np.append(cells, cells ^ 1)].indices
        shared, times = np.unique(shared[~np.isin(shared, cells)], return_counts=True)
        voters, targets = np.unique(voters[~np.isin(voters, members)], return_counts=True)
        return excess(times, self._chance(members, shared).sum(0), len(members)) + excess(
            targets, self._chance(voters, cells).sum(1), len(cells)
        )

    def _drawn_then(self, rows: Ints, targets: Ints) -> float:
        """Of the others' votes that came next before and after these rows, the share on the targets."""
        if self.time is None:
            return 0.0
        others = self._in_order[~np.isin(self._in_order, rows, kind="table")]
        places = np.searchsorted(self.time[others], self.time[rows][~np.isnan(self.time[rows])])
        places = np.unique(np.append(places - 1, places))
        near = others[places[(places >= 0) & (places < len(others))]]
        return float(np.isin(self.cell[near] // 2, targets).sum() / (len(near) + constants.COHORT_PRIOR))

    @cached_property
    def _in_order(self) -> Ints:
        """The rows that have a time."""
        assert self.time is not None
        order = np.lexsort((self.heads, self.rank[self.source], self.time))
        return order[: np.count_nonzero(~np.isnan(self.time))]


def _log_choose(size: int, count: int) -> float:
    return float(gammaln(size + 1) - gammaln(count + 1) - gammaln(size - count + 1))
