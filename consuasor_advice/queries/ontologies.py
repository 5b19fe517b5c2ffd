"""Terms, and how alike they are."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from consuasor_advice.models import Link, Ontology, Term
from consuasor_advice.offers import Terms, set_key
from consuasor_advice.queries.domains import get_ontology
from consuasor_advice.queries.vocabularies import vocabulary
from consuasor_advice.sets import canonical, terms_of
from tribe_trust.common.db import bulk
from tribe_trust.exceptions import InvalidInput

ONTOLOGY_COLUMNS = ("term", "parent", "label")
OVERRIDE_COLUMNS = ("kind", "term", "other", "value")
SHOWN_OVERRIDES = 100


def similarity(ontology: Ontology | str, term: Terms, other: Terms) -> float:
    """From 0 to 1, for two terms or two sets of terms. Overrides count."""
    ontology, first, second = _pair(ontology, term, other)
    return float(vocabulary(ontology).similarity([first], [second])[0, 0])


def empowerment(ontology: Ontology | str, term: Terms, other: Terms) -> float:
    """How far being able to do `term` implies being able to do `other`."""
    ontology, first, second = _pair(ontology, term, other)
    return float(vocabulary(ontology).empowerment([first], [second])[0, 0])


def neighbours(ontology: Ontology | str, term: str) -> list[dict[str, Any]]:
    """A term's rows in the stored tables and its overrides, most similar first."""
    ontology, term, _ = _pair(ontology, term, term)
    found = {
        other: {"other": other, "similarity": alike, "empowerment": empowers, "overridden": False}
        for other, alike, empowers in ontology.neighbours.filter(term=term).values_list(
            "other", "similarity", "empowerment"
        )
    }
    overrides = ontology.overrides.filter(Q(term=term) | Q(other=term)).order_by("-value", "id")
    paired = {row.other if row.term == term else row.term for row in overrides[:SHOWN_OVERRIDES]}
    if others := sorted(paired - unknown_terms(ontology, paired).keys()):
        words = vocabulary(ontology)
        values = zip(words.similarity([term], others)[0], words.empowerment([term], others)[0], strict=True)
        for other, (alike, empowers) in zip(others, values, strict=True):
            found[other] = {
                "other": other,
                "similarity": float(alike),
                "empowerment": float(empowers),
                "overridden": True,
            }
    return sorted(found.values(), key=lambda row: (-row["similarity"], row["other"]))


def children(ontology: Ontology | str, term: str = "") -> QuerySet[Term]:
    """The terms directly under this one, or the roots. Each has `has_children`."""
    ontology = get_ontology(ontology)
    term = key_of(ontology, term)
    below = Link.objects.filter(ontology=ontology, parent=OuterRef("key"))
    found = ontology.terms.filter(key__in=ontology.links.filter(parent=term).values("term"))
    return found.annotate(has_children=Exists(below)).order_by("key")


def parents(ontology: Ontology | str, term: str) -> QuerySet[Term]:
    ontology = get_ontology(ontology)
    term = key_of(ontology, term)
    return ontology.terms.filter(key__in=ontology.links.filter(term=term).values("parent")).order_by("key")


def links(ontology: Ontology | str) -> QuerySet[Any]:
    """A row for each term and parent, with the term's `label`."""
    ontology = ontology if isinstance(ontology, Ontology) else get_ontology(ontology)
    label = Subquery(Term.objects.filter(ontology=ontology, key=OuterRef("term")).values("label"))
    return ontology.links.annotate(label=label).order_by("term", "parent")


def ontology_rows(ontology: Ontology | str) -> Iterator[tuple[str, str, str]]:
    return links(ontology).values_list(*ONTOLOGY_COLUMNS).iterator()


def override_rows(ontology: Ontology | str) -> Iterator[tuple[str, str, str, float]]:
    rows = get_ontology(ontology).overrides.order_by("kind", "term", "other")
    return rows.values_list(*OVERRIDE_COLUMNS).iterator()


def unknown_terms(ontology: Ontology | None, sets: Iterable[str]) -> dict[str, str]:
    """For each set that has a term which the ontology lacks, the first such term."""
    if ontology is None or not ontology.size:
        return {}
    members = {text: terms_of(text) for text in sets}
    used = sorted(set().union(*members.values()))
    known = {
        row[0] for row in bulk.lookup(Term, {"ontology": [ontology.pk] * len(used), "key": used}, ["key"])
    }
    lacking = {text: [term for term in terms if term not in known] for text, terms in members.items()}
    return {text: terms[0] for text, terms in lacking.items() if terms}


def keyed(ontology: Ontology | None, sets: Iterable[str]) -> dict[str, str]:
    """For each set that names terms by their labels, the same set by their keys."""
    unknown = unknown_terms(ontology, sets)
    found = {text: canonical(vocabulary(ontology).keyed(text)) for text in unknown}
    return {text: key for text, key in found.items() if key != text}


def required(ontology: Ontology | None, text: str, field: str) -> str:
    """The set by its keys. A term that the ontology lacks is refused."""
    if not unknown_terms(ontology, [text]):
        return text
    text = canonical(vocabulary(ontology).keyed(text))
    if fault := vocabulary(ontology).fault(text):
        where = f" in the ontology {str(ontology)!r}" if fault.startswith("unknown") else ""
        raise InvalidInput(fault + where, field)
    return text


def labels(ontology: Ontology | None, sets: Iterable[str]) -> dict[str, str]:
    """The label of each term of these sets that has one."""
    if ontology is None or not ontology.size:
        return {}
    used = sorted({term for text in sets for term in terms_of(text)})
    found = bulk.lookup(Term, {"ontology": [ontology.pk] * len(used), "key": used}, ["key", "label"])
    return {key: label for key, label in found if label}


def _pair(ontology: Ontology | str, term: Terms, other: Terms) -> tuple[Ontology, str, str]:
    ontology = get_ontology(ontology)
    first = required(ontology, set_key(term, "term"), "term")
    return ontology, first, required(ontology, set_key(other, "other"), "other")


def key_of(ontology: Ontology, term: str) -> str:
    """The key of a term that may be given by its label."""
    return keyed(ontology, [term]).get(term, term) if term else term
