"""Ontologies, and a site's own similarity and empowerment."""

import uuid
from typing import TYPE_CHECKING

from django.db.models import Q

from consuasor_advice import limits
from consuasor_advice.jobs import refit_now
from consuasor_advice.models import Domain, Link, Neighbour, Ontology, Override, Term
from consuasor_advice.offers import Key, Table, set_key
from consuasor_advice.queries.domains import domains, get_ontology
from consuasor_advice.queries.ontologies import ONTOLOGY_COLUMNS, key_of, links
from consuasor_advice.queries.vocabularies import vocabulary
from consuasor_advice.services.domains import checked_name
from consuasor_advice.services.labels import replace_labels
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.keys import UNSTORABLE
from tribe_trust.exceptions import Conflict, InvalidInput, InvalidRows, Problem

if TYPE_CHECKING:
    from consuasor_advice import core

NEIGHBOUR_CHUNK = 10_000
SHOWN_TERMS = 3


@writer
def ensure_ontology(name: str) -> Ontology:
    """A new one has no terms: it takes any key, and knows only what `set_overrides` tells it."""
    return Ontology.objects.get_or_create(name=checked_name(name))[0]


def save_ontology(name: Ontology | str, table: Table, *, drop: bool = True) -> Ontology:
    """Create or replace an ontology from the columns `term`, `parent` and, if given, `label`.

    Overrides and experiences are kept, and the domains that use it are refitted. Without `drop`, it is a
    Conflict to leave out terms that it has.
    """
    from consuasor_advice import core

    name = checked_name(name)
    hierarchy = core.Ontology(table)
    return _replace(name, _rows(table), hierarchy, drop)


@writer
def delete_ontology(ontology: Ontology | str) -> None:
    ontology = locked(ontology)
    if users := _users(ontology):
        raise Conflict(f"The ontology {ontology.name!r} is used by the domain {min(users.values())!r}")
    ontology.delete()


@writer
def set_overrides(
    ontology: Ontology | str, table: Table, kind: str = "similarity", *, replace: bool = False
) -> int:
    """Set the value of each pair in the columns `term`, `other` and `value`. Returns the number of pairs.

    With `replace`, all other overrides of this kind are removed.
    """
    from consuasor_advice.core import Vocabulary

    ontology, kind = locked(ontology), _checked_kind(kind)
    checked = Vocabulary(vocabulary(ontology).ontology, **{kind: table})
    both_ways = kind == Override.Relation.SIMILARITY
    pairs = (checked.similar if both_ways else checked.empowers).items()
    rows = [
        (term, other, value)
        for term, others in pairs
        for other, value in others.items()
        if term < other or not both_ways
    ]
    if replace:
        ontology.overrides.filter(kind=kind).delete()
    columns = bulk.as_columns(("term", "other", "value"), rows)
    scope = {"ontology": ontology.pk, "kind": kind}
    bulk.insert(Override, columns, scope, unique=["ontology", "term", "other", "kind"], update=True)
    if ontology.overrides.using(alias()).count() > limits.OVERRIDES:
        raise InvalidInput(f"an ontology can have at most {limits.OVERRIDES:,} overrides", "term")
    _changed(ontology)
    return len(rows)


@writer
def remove_override(ontology: Ontology | str, term: Key, other: Key, kind: str = "similarity") -> bool:
    """Go back to what the hierarchy says about this pair. Returns whether it had an override."""
    ontology = locked(ontology)
    pair = [key_of(ontology, set_key(term, "term")), key_of(ontology, set_key(other, "other"))]
    if _checked_kind(kind) == Override.Relation.SIMILARITY:
        pair.sort()
    removed, _ = ontology.overrides.filter(kind=kind, term=pair[0], other=pair[1]).delete()
    if removed:
        _changed(ontology)
    return bool(removed)


def locked(ontology: Ontology | str) -> Ontology:
    pk = get_ontology(ontology, using=alias()).pk
    return Ontology.objects.using(alias()).select_for_update(no_key=True).get(pk=pk)


@writer
def _replace(name: str, rows: set[tuple[str, str, str]], hierarchy: "core.Ontology", drop: bool) -> Ontology:
    from consuasor_advice.core import nearest_terms

    ontology = locked(ensure_ontology(name))
    stored = set(links(ontology).using(alias()).values_list(*ONTOLOGY_COLUMNS))
    if stored == rows:
        return ontology
    if not drop:
        _refuse_to_drop(ontology, {term: label for term, _, label in stored if term not in hierarchy.index})
    scope = {"ontology": ontology.pk}
    ontology.terms.all().delete()
    bulk.insert(
        Term, bulk.as_columns(("key", "label"), sorted({(term, label) for term, _, label in rows})), scope
    )
    pairs = sorted(row[:2] for row in rows)
    if pairs == sorted(row[:2] for row in stored):
        _terms_changed(ontology)
        return ontology
    ontology.links.all().delete()
    bulk.insert(Link, bulk.as_columns(("term", "parent"), pairs), scope)
    ontology.neighbours.all().delete()
    for terms in bulk.chunks(hierarchy.terms, NEIGHBOUR_CHUNK):
        bulk.insert(Neighbour, nearest_terms(hierarchy, terms), scope)
    ontology.size = len(hierarchy.terms)
    _terms_changed(ontology)
    return ontology


def _refuse_to_drop(ontology: Ontology, labels: dict[str, str]) -> None:
    if not labels:
        return
    some = ", ".join(repr(labels[term] or term) for term in sorted(labels)[:SHOWN_TERMS])
    loss = f"drop {len(labels):,} of its {ontology.size:,} terms, such as {some}"
    if users := sorted(_users(ontology).values()):
        raise Conflict(f"The domain {users[0]!r} uses the ontology {ontology.name!r}, and this would {loss}.")
    raise Conflict(f"The ontology {ontology.name!r} exists already, and this would {loss}.")


def _rows(table: Table) -> set[tuple[str, str, str]]:
    """One row per parent, and one label per term. A term that has a parent is no root."""
    from tribe_trust.common.columns import Columns, text_of

    columns = Columns(table, "the ontology")
    terms, parents = (list(map(text_of, columns.cells(column))) for column in ("term", "parent"))
    given = list(map(text_of, columns.cells("label"))) if "label" in columns else [""] * len(terms)
    if bad := [row for row, label in enumerate(given, 1) if UNSTORABLE.search(label)]:
        raise InvalidRows(
            Problem(row, "label", "contains a NUL or a broken Unicode character") for row in bad
        )
    labels = {term: label for term, label in zip(terms, given, strict=True) if label}
    pairs = {(term, parent) for term, parent in zip(terms, parents, strict=True) if parent.strip()}
    pairs |= {(root, "") for root in set(terms) - {term for term, _ in pairs}}
    return {(term, parent, labels.get(term, "")) for term, parent in pairs}


def _checked_kind(kind: str) -> str:
    if kind not in Override.Relation.values:
        raise InvalidInput(f"kind must be one of {', '.join(Override.Relation.values)}", "kind")
    return str(kind)


def _users(ontology: Ontology) -> dict[int, str]:
    using = Domain.objects.using(alias()).filter(Q(actions=ontology) | Q(goals=ontology))
    return dict(using.values_list("id", "name"))


def _terms_changed(ontology: Ontology) -> None:
    _changed(ontology)
    for domain in domains(alias()).filter(pk__in=_users(ontology)):
        replace_labels(domain)


def _changed(ontology: Ontology) -> None:
    ontology.version = uuid.uuid4()
    ontology.save()
    refit_now(_users(ontology))
