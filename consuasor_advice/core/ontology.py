"""A hierarchy of terms, held as each term's ancestors so that nothing is dense in terms × terms."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components

from consuasor_advice import limits
from consuasor_advice.core.arrays import entries, largest, max_product, spans
from consuasor_advice.sets import term_fault
from tribe_trust.common.columns import BLANK, Columns, Floats, Ints, Table, text_of
from tribe_trust.common.spellings import folded
from tribe_trust.exceptions import InvalidInput

# Li, Bandar and McLean (2003): exp(-PATH_DECAY · path) · tanh(DEPTH_GAIN · depth of the common ancestor).
PATH_DECAY = 0.2
DEPTH_GAIN = 0.6
SHOWN_TERMS = 10


class Ontology:
    """Built from a table with the columns `term` and `parent`, one row per parent, and optionally `label`.

    `closeness[term, ancestor]` is exp(-PATH_DECAY · steps up), and a term is its own ancestor.
    """

    def __init__(self, table: Table) -> None:
        self.terms, parents = _read(table)
        self._labels = (table["term"], table["label"]) if "label" in table else ((), ())
        self.index = {term: number for number, term in enumerate(self.terms)}
        self._refuse_cycles(parents)
        steps = self._steps_up(parents)
        self.closeness = steps.astype(float)
        self.closeness.data = np.exp(-PATH_DECAY * (self.closeness.data - 1))

        is_root = np.diff(parents.indptr) == 0
        to_root = np.where(is_root[steps.indices], steps.data - 1, limits.DEPTH)
        # Several roots hang under one virtual root.
        self.depth: Ints = np.minimum.reduceat(to_root, steps.indptr[:-1]) + int(is_root.sum() > 1)
        self.specificity: Floats = np.tanh(DEPTH_GAIN * self.depth)
        self.is_leaf = np.bincount(parents.indices, minlength=len(self.terms)) == 0

    def similarity(self, rows: Ints, columns: Ints) -> Floats:
        """Li similarity of each row term with each column term, through their best common ancestor."""
        if len(rows) > len(columns):
            return self.similarity(columns, rows).T
        above = self.closeness[rows]
        shared = np.unique(above.indices)
        reach = above[:, shared].toarray() * self.specificity[shared]
        block = max_product(self.closeness[columns][:, shared], np.ascontiguousarray(reach.T)).T
        block[rows[:, None] == columns] = 1
        return block

    def shared_leaves(self, rows: Ints, columns: Ints | None = None) -> csr_array:
        """How many leaves are under both the row term and the column term. All columns by default."""
        shared = self._leaves[rows] @ (self._leaves_above if columns is None else self._leaves[columns].T)
        shared.sort_indices()
        return shared

    @cached_property
    def labelled(self) -> dict[str, set[str]]:
        """The terms that have each label, whatever its case."""
        found: dict[str, set[str]] = {}
        for term, label in zip(*self._labels, strict=True):
            if text := folded(text_of(label)):
                found.setdefault(text, set()).add(text_of(term))
        return found

    @cached_property
    def leaf_count(self) -> Ints:
        return np.asarray(np.diff(self._leaves.indptr))

    def nearest(self, rows: Ints, count: int) -> tuple[Ints, Ints, Floats]:
        """Each row term's `count` most similar others: its place in `rows`, the other, the similarity."""
        row, up = entries(self.closeness, rows)
        ancestor = self.closeness.indices[up]
        # Only the closest descendants of an ancestor can be among anyone's nearest through it.
        starts = self._below.indptr[ancestor]
        link, down = spans(starts, np.minimum(self._below.indptr[ancestor + 1] - starts, count + 1))
        row, other = row[link], self._below.indices[down]
        value = (self.closeness.data[up] * self.specificity[ancestor])[link] * self._below.data[down]
        best = largest(row * len(self.terms) + other, value, 1)
        best = best[(other[best] != rows[row[best]]) & (value[best] > 0)]
        best = best[largest(row[best], value[best], count)]
        return row[best], other[best], value[best]

    @cached_property
    def _below(self) -> csr_array:
        """Each term's descendants, closest first."""
        below = csr_array(self.closeness.T)
        order = np.lexsort((-below.data, below.tocoo().row))
        return csr_array((below.data[order], below.indices[order], below.indptr), shape=below.shape)

    @cached_property
    def _leaves_above(self) -> csr_array:
        return (self.closeness[np.flatnonzero(self.is_leaf)] > 0).astype(float)

    @cached_property
    def _leaves(self) -> csr_array:
        return csr_array(self._leaves_above.T)

    def _refuse_cycles(self, parents: csr_array) -> None:
        _, component = connected_components(parents, connection="strong")
        looped = np.flatnonzero((np.bincount(component)[component] > 1) | (parents.diagonal() > 0))
        if len(looped):
            members = np.flatnonzero(component == component[looped[0]])
            names = ", ".join(f"'{self.terms[member]}'" for member in members[:SHOWN_TERMS])
            more = f" and {len(members) - SHOWN_TERMS} more" if len(members) > SHOWN_TERMS else ""
            raise InvalidInput(f"the ontology has a cycle through {names}{more}", "parent")

    def _steps_up(self, parents: csr_array) -> csr_array:
        """One more than the fewest steps from each term to each of its ancestors."""
        steps = frontier = eye_array(len(self.terms), dtype=np.int16, format="csr")
        parent_count = np.diff(parents.indptr)
        for distance in range(1, limits.DEPTH + 2):
            if steps.nnz + parent_count[frontier.indices].sum() > limits.ANCESTOR_LINKS:
                raise InvalidInput(
                    f"the ontology links terms to their ancestors more than {limits.ANCESTOR_LINKS:,} times",
                    "parent",
                )
            frontier = (frontier.astype(bool) @ parents) > steps.astype(bool)
            if not frontier.nnz:
                steps.sort_indices()
                return steps
            steps = steps + frontier.astype(np.int16) * np.int16(distance + 1)
        term = self.terms[frontier.tocoo().row[0]]
        raise InvalidInput(f"term '{term}' is more than {limits.DEPTH} levels deep", "parent")


def _read(table: Table) -> tuple[list[str], csr_array]:
    columns = Columns(table, "the ontology")
    if len(columns.cells("term")) > limits.PARENT_LINKS:
        raise InvalidInput(f"the ontology has more than {limits.PARENT_LINKS:,} rows", "term")
    term, parent = columns.text("term"), columns.text("parent", required=False)
    if not 0 < len(term.labels) <= limits.TERMS:
        raise InvalidInput(f"an ontology needs between 1 and {limits.TERMS:,} terms", "term")
    faults = {
        number: f"'{text}' {fault}" for number, text in enumerate(term.labels) if (fault := term_fault(text))
    }
    columns.refuse(np.isin(term.codes, list(faults)), "term", lambda row: faults[term.codes[row]])

    index = {text: number for number, text in enumerate(term.labels)}
    above = np.array([index.get(text, BLANK) for text in parent.labels] + [BLANK])[parent.codes]
    linked = parent.codes != BLANK
    columns.refuse(
        linked & (above == BLANK), "parent", lambda row: f"unknown term '{parent.labels[parent.codes[row]]}'"
    )
    columns.check()
    links = (np.ones(linked.sum(), bool), (term.codes[linked], above[linked]))
    return term.labels, csr_array(links, shape=(len(index), len(index)))
