"""How alike two plans or two goals are, by an ontology, by a site's own tables, or by their keys alone."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from consuasor_advice.core.arrays import distinct, max_product, named
from consuasor_advice.core.ontology import SHOWN_TERMS, Ontology
from consuasor_advice.sets import NOTHING, SEPARATOR, set_fault, term_fault, terms_of
from tribe_trust.common.columns import BLANK, Columns, Floats, Ints, Table
from tribe_trust.common.spellings import folded
from tribe_trust.exceptions import InvalidInput

Pairs = dict[str, dict[str, float]]

BLOCK_ENTRIES = 2_000_000
NEAREST_CHUNK = 2_000
PAIRED_ROWS = 128


class Sets(NamedTuple):
    """Sets of terms as a matrix of sets × the distinct terms that they use."""

    members: csr_array
    terms: list[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Sets":
        return cls._parsed(tuple(texts))

    @classmethod
    @lru_cache(8)
    def _parsed(cls, texts: tuple[str, ...]) -> "Sets":
        parts = list(map(terms_of, texts))
        terms = sorted(set(chain.from_iterable(parts)))
        index = {term: number for number, term in enumerate(terms)}
        used = np.fromiter(map(index.__getitem__, chain.from_iterable(parts)), np.intp)
        ends = np.cumsum([0, *map(len, parts)])
        return cls(csr_array((np.ones(len(used)), used, ends), shape=(len(parts), len(terms))), terms)

    @property
    def sizes(self) -> Ints:
        return np.asarray(np.diff(self.members.indptr))

    def mean(self, by_term: Floats) -> Floats:
        return np.asarray(self.members @ by_term / np.maximum(self.sizes, 1)[:, None])


class Vocabulary:
    """The terms of a domain's plans, or of its goals.

    `similarity` and `empowerment` are tables with the columns `term`, `other` and `value`. A row
    replaces what the ontology says about that pair. Similarity holds both ways; empowerment is how far
    being able to do `term` implies being able to do `other`. A term that neither the ontology nor a
    table mentions is like itself and nothing else.
    """

    def __init__(
        self,
        ontology: Ontology | Table | None = None,
        *,
        similarity: Table | None = None,
        empowerment: Table | None = None,
    ) -> None:
        self.ontology = ontology if ontology is None or isinstance(ontology, Ontology) else Ontology(ontology)
        self.similar = self._pairs(similarity, "the similarity table", both_ways=True)
        self.empowers = self._pairs(empowerment, "the empowerment table", both_ways=False)

    @classmethod
    def of(cls, given: "Terms") -> "Vocabulary":
        return given if isinstance(given, Vocabulary) else cls(given)

    @cached_property
    def links(self) -> Pairs:
        """Every pair that the site has set, both ways: its similarity, or else its greater empowerment."""
        links: Pairs = {}
        for term, others in self.empowers.items():
            for other, value in others.items():
                greater = max(value, self.empowers.get(other, {}).get(term, 0))
                links.setdefault(term, {})[other] = links.setdefault(other, {})[term] = greater
        return links | {term: links.get(term, {}) | others for term, others in self.similar.items()}

    def knows(self, term: str) -> bool:
        """Whether the ontology has this key or label."""
        return self.ontology is not None and (
            term in self.ontology.index or folded(term) in self.ontology.labelled
        )

    def keyed(self, text: str) -> str:
        """The set, with each label that names a single term replaced by its key. A key is never a label."""
        ontology = self.ontology
        if ontology is None or text in ontology.index or text == NOTHING:
            return text
        terms = text.split(SEPARATOR)
        for place, term in enumerate(terms):
            keys = () if term in ontology.index else ontology.labelled.get(folded(term), ())
            if len(keys) == 1:
                (terms[place],) = keys
        return SEPARATOR.join(terms)

    def fault(self, text: str) -> str | None:
        """Why this text is not a set of known terms, or None if it is."""
        return set_fault(text) or next(filter(None, map(self._unknown, terms_of(text))), None)

    def similarity(self, rows: Sequence[str], columns: Sequence[str]) -> Floats:
        """Rows × columns: each term's best match in the other set, averaged, in both directions."""
        result, others = np.empty((len(rows), len(columns))), Sets.of(columns)
        for part, sets in _blocks(rows, others):
            terms = self.term_similarity(sets.terms, others.terms)
            forward = sets.mean(max_product(others.members, terms.T).T)
            backward = others.mean(max_product(sets.members, terms).T).T
            result[part] = (forward + backward) / 2
            result[part][np.ix_(sets.sizes == 0, others.sizes == 0)] = 1
        return result

    def empowerment(self, rows: Sequence[str], columns: Sequence[str]) -> Floats:
        """Rows × columns: how far being able to do the row's plan implies being able to do the column's."""
        result, others = np.empty((len(rows), len(columns))), Sets.of(columns)
        for part, sets in _blocks(rows, others):
            terms = self.term_empowerment(sets.terms, others.terms)
            result[part] = others.mean(max_product(sets.members, terms).T).T
            result[part][np.ix_(sets.sizes == 0, others.sizes == 0)] = 1
        return result

    def paired(self, sets: Sequence[str], left: Ints, right: Ints) -> Floats:
        """The similarity of `sets[left[i]]` and `sets[right[i]]` for each i."""
        pairs, pair = distinct(left * len(sets) + right, len(sets) ** 2)
        left, right = np.divmod(pairs, len(sets))
        values = np.ones(len(pairs))
        unequal = np.flatnonzero(left != right)
        # Each block has PAIRED_ROWS distinct sets on its left, which keeps its matrix small.
        firsts = np.unique(left[unequal], return_index=True)[1]
        for part in np.split(unequal, firsts[PAIRED_ROWS::PAIRED_ROWS]):
            (rows, row), (columns, column) = distinct(left[part], len(sets)), distinct(right[part], len(sets))
            values[part] = self.similarity(named(sets, rows), named(sets, columns))[row, column]
        return values[pair]

    def term_similarity(self, rows: Sequence[str], columns: Sequence[str]) -> Floats:
        block = np.zeros((len(rows), len(columns)))
        if self.ontology:
            (down, left), (across, right) = self.known(rows), self.known(columns)
            block[np.ix_(down, across)] = self.ontology.similarity(left, right)
        return _overridden(block, rows, columns, self.similar)

    def term_empowerment(self, rows: Sequence[str], columns: Sequence[str]) -> Floats:
        block = np.zeros((len(rows), len(columns)))
        if self.ontology:
            (down, left), (across, right) = self.known(rows), self.known(columns)
            shared = self.ontology.shared_leaves(left, right).toarray()
            block[np.ix_(down, across)] = shared / self.ontology.leaf_count[right]
        return _overridden(block, rows, columns, self.empowers)

    def known(self, terms: Sequence[str]) -> tuple[Ints, Ints]:
        """The places of the terms that the ontology has, and their numbers in it."""
        index = self.ontology.index if self.ontology else {}
        numbers = np.array([index.get(term, BLANK) for term in terms], np.intp)
        return np.flatnonzero(numbers != BLANK), numbers[numbers != BLANK]

    def _unknown(self, term: str) -> str | None:
        if self.ontology is None or term in self.ontology.index:
            return None
        if keys := sorted(self.ontology.labelled.get(folded(term), ())):
            shown = ", ".join(map(repr, keys[:SHOWN_TERMS]))
            return f"several terms have the label '{term}'. Give a key: {shown}"
        return f"unknown term '{term}'"

    def _pairs(self, table: Table | None, name: str, *, both_ways: bool) -> Pairs:
        if table is None:
            return {}
        columns = Columns(table, name)
        sides = [self._terms(columns, column) for column in ("term", "other")]
        values = columns.numbers("value", 0, 1)
        columns.check()
        columns.refuse(np.isnan(values), "value", "must not be empty")
        columns.refuse((sides[0] == sides[1]) & (values < 1), "value", "must be 1 for a term with itself")
        columns.check()
        pairs: Pairs = {}
        for term, other, value in zip(*sides, values.tolist(), strict=True):
            if term != other:
                pairs.setdefault(term, {})[other] = value
                if both_ways:
                    pairs.setdefault(other, {})[term] = value
        return pairs

    def _terms(self, columns: Columns, column: str) -> Any:
        coded = columns.text(column)
        terms = list(map(self.keyed, coded.labels))
        faults = [term_fault(term) or self._unknown(term) or "" for term in terms] + [""]
        columns.refuse(np.array(faults, bool)[coded.codes], column, lambda row: faults[coded.codes[row]])
        return np.array([*terms, ""], object)[coded.codes]


Terms = Vocabulary | Ontology | Table | None


def nearest_terms(
    ontology: Ontology, terms: Sequence[str] | None = None, count: int = 10
) -> dict[str, list[Any]]:
    """A sparse table of each term's most similar terms, with how far `other` is empowered by `term`."""
    if unknown := [term for term in terms or () if term not in ontology.index]:
        raise InvalidInput(f"unknown term '{unknown[0]}'", "term")
    numbers = np.array(
        [ontology.index[term] for term in (ontology.terms if terms is None else terms)], np.intp
    )
    table: dict[str, list[Any]] = {"term": [], "other": [], "similarity": [], "empowerment": []}
    for start in range(0, len(numbers), NEAREST_CHUNK):
        chunk = numbers[start : start + NEAREST_CHUNK]
        row, other, similarity = ontology.nearest(chunk, count)
        if len(row):
            table["term"] += [ontology.terms[number] for number in chunk[row].tolist()]
            table["other"] += [ontology.terms[number] for number in other.tolist()]
            table["similarity"] += similarity.tolist()
            shared = ontology.shared_leaves(chunk)[row, other]
            table["empowerment"] += (shared / ontology.leaf_count[other]).tolist()
    return table


def _blocks(rows: Sequence[str], others: Sets) -> Iterator[tuple[slice, Sets]]:
    step = max(1, min(512, BLOCK_ENTRIES // max(1, *others.members.shape)))
    for start in range(0, len(rows), step):
        yield slice(start, start + step), Sets.of(rows[start : start + step])


def _overridden(block: Floats, rows: Sequence[str], columns: Sequence[str], pairs: Pairs) -> Floats:
    across = {term: place for place, term in enumerate(columns)}
    for place, term in enumerate(rows):
        for other, value in chain(pairs.get(term, {}).items(), [(term, 1)]):
            if other in across:
                block[place, across[other]] = value
    return block
