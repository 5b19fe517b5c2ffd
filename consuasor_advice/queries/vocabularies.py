"""Turns stored ontologies into the core's vocabularies, and keeps the latest few in each process."""

from typing import TYPE_CHECKING, Any, TypeVar
from uuid import UUID

from django.db.models import Exists, OuterRef

from consuasor_advice.models import Link, Ontology, Override, Term
from tribe_trust.common.db import bulk

if TYPE_CHECKING:
    from consuasor_advice.core import Vocabulary

K = TypeVar("K")
V = TypeVar("V")

KEPT_VOCABULARIES = 16
_kept: dict[UUID | None, "Vocabulary"] = {}


def _tables(ontology: Ontology) -> dict[str, Any]:
    """Overrides of terms that have left the ontology lie dormant."""
    tables, using = {}, ontology._state.db
    overrides = Override.objects.using(using).filter(ontology=ontology)
    if ontology.size:
        links = Link.objects.using(using).filter(ontology=ontology).values_list("term", "parent")
        terms = Term.objects.using(using).filter(ontology=ontology)
        tables["ontology"] = table = bulk.as_columns(("term", "parent"), links)
        labels = dict(terms.exclude(label="").values_list("key", "label"))
        table["label"] = [labels.get(term, "") for term in table["term"]]
        for side in ("term", "other"):
            overrides = overrides.filter(Exists(terms.filter(key=OuterRef(side))))
    columns = ("term", "other", "value")
    for kind in Override.Relation.values:
        if rows := overrides.filter(kind=kind).values_list(*columns):
            tables[kind] = bulk.as_columns(columns, rows)
    return tables


def vocabulary(ontology: Ontology | None) -> "Vocabulary":
    """The ontology as it is now, with its overrides."""
    from consuasor_advice.core import Vocabulary

    if ontology is None:
        return _kept.get(None) or keep(_kept, None, Vocabulary(), KEPT_VOCABULARIES)
    while (found := _kept.get(ontology.version)) is None:
        version, tables = ontology.version, _tables(ontology)
        if Ontology.objects.using(ontology._state.db).filter(version=version).exists():
            return keep(_kept, version, Vocabulary(**tables), KEPT_VOCABULARIES)
        # It changed while it was read, so the tables must not be kept under the old version.
        ontology.refresh_from_db()
    return found


def keep(cache: dict[K, V], key: K, value: V, most: int) -> V:
    """Adds the value, and drops the oldest entries beyond `most`. Other threads may be doing the same."""
    cache[key] = value
    for oldest in list(cache)[:-most]:
        cache.pop(oldest, None)
    return value
