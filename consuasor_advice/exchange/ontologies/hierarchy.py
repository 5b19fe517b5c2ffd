"""What every ontology format is read into."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from consuasor_advice import limits
from tribe_trust.common.files.layout import Batch
from tribe_trust.exceptions import SHOWN_PROBLEMS, InvalidInput, InvalidRows

# How many steps a file may put between its own relation and a standard one.
RELATION_DEPTH = 10
CONDITIONAL = "the parent holds only under a condition, or is one of several"
EQUIVALENT = "two terms are equivalent; they stay two, and one without parents takes the other's"
HAS_PART = "a whole has a part, which need not always be part of it"
NOT_A_TERM = "one side is an individual, a collection, an obsolete term or a term of another file"


@dataclass(frozen=True)
class OntologyFile:
    """`table` has `term`, `parent` and `label`. `lines` is None where the parser does not keep them."""

    table: dict[str, list[Any]]
    lines: list[int] | None = None
    notes: tuple[str, ...] = ()

    def locate(self, error: InvalidRows) -> InvalidInput:
        """Restates problems with the table's rows in the file's own terms."""
        if self.lines is not None:
            return Batch(self.table, self.lines).locate(error)
        terms = self.table["term"]
        shown = error.problems[:SHOWN_PROBLEMS]
        named = [f"term {terms[row - 1]!s:.300}, {field}: {cause}" for row, field, cause in shown]
        return InvalidInput("\n".join(named), error.field)


def check_size(terms: int, links: int = 0) -> None:
    if terms > limits.TERMS or links > limits.PARENT_LINKS:
        raise InvalidInput(
            f"the ontology has more than {limits.TERMS:,} terms or {limits.PARENT_LINKS:,} links", "file"
        )


def hierarchy(
    parents: Mapping[str, Collection[str]],
    labels: Mapping[str, str],
    lines: Mapping[str, int] | None = None,
    left_out: Mapping[str, int] | None = None,
) -> OntologyFile:
    """`left_out` counts, by reason, the statements that place a term but could not become a link."""
    # Reasoners write that each term is under itself.
    rows = [(term, parent) for term, above in parents.items() for parent in sorted({*above} - {term}) or [""]]
    table = {
        "term": [term for term, _ in rows],
        "parent": [parent for _, parent in rows],
        "label": [labels.get(term, "") for term, _ in rows],
    }
    notes = tuple(
        f"Left out {count:,} {'statement' if count == 1 else 'statements'}: {reason}."
        for reason, count in sorted((left_out or {}).items())
        if count
    )
    return OntologyFile(table, None if lines is None else [lines[term] for term, _ in rows], notes)


def share_parents(parents: dict[str, set[str]], equivalents: Collection[tuple[str, str]]) -> None:
    """A term with no parent of its own is under the parents of its equivalents."""
    roots = {term for term, above in parents.items() if not above}
    for pair in equivalents:
        for term, other in (pair, pair[::-1]):
            if term in roots and other not in roots:
                parents[term].update(parents.get(other, ()))


def with_borrowed_roots(parents: Mapping[str, Collection[str]]) -> dict[str, Collection[str]]:
    """Parents that another ontology defines become roots, as that ontology is never fetched.

    An undefined parent in one of this file's own namespaces stays unknown, and is refused later.
    """
    undefined = {parent for above in parents.values() for parent in above}.difference(parents)
    own = set(map(_namespace, parents))
    return {**parents, **{term: () for term in sorted(undefined) if _namespace(term) not in own}}


def _namespace(term: str) -> str:
    # OBO ontologies share one address, and differ in the prefix before "_".
    if obo := re.match(r".*/obo/[A-Za-z]+_", term):
        return obo[0]
    return term[: max(map(term.rfind, "#/:")) + 1]
