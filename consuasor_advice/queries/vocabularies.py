"""Turns stored ontologies into the core's vocabularies, and keeps the latest few in each process."""

from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db.models import Exists, OuterRef

from consuasor_advice.models import Link, Ontology, Override, Term
from tribe_trust.common.db import bulk

if TYPE_CHECKING:
    from consuasor_advice.core import Vocabulary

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

    while (found := _kept.get(version := ontology.version if ontology else None)) is None:
        tables = _tables(ontology) if ontology else {}
        if (
            ontology
            and not Ontology.objects.using(ontology._state.db).filter(version=ontology.version).exists()
        ):
            # It changed while it was read, so the tables must not be kept under the old version.
            ontology.refresh_from_db()
            continue
        for oldest in list(_kept)[: 1 - KEPT_VOCABULARIES]:
            _kept.pop(oldest, None)
        _kept[version] = Vocabulary(**tables)
    return found
