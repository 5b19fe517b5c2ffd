"""Turns stored ontologies into the core's vocabularies, and keeps the latest few in each process."""

import json
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING
from uuid import UUID

from django.db.models import Exists, OuterRef

from consuasor_advice.models import Link, Ontology, Override, Term
from tribe_trust.common.db import bulk

if TYPE_CHECKING:
    from consuasor_advice.core import Vocabulary

KEPT_VOCABULARIES = 16
_kept: dict[UUID | None, "Vocabulary"] = {}


def snapshot(ontology: Ontology | None) -> bytes:
    """The ontology's tables, packed. Overrides of terms that have left it lie dormant."""
    tables = {}
    if ontology:
        using = ontology._state.db
        overrides = Override.objects.using(using).filter(ontology=ontology)
        if ontology.size:
            links = Link.objects.using(using).filter(ontology=ontology).values_list("term", "parent")
            tables["ontology"] = bulk.as_columns(("term", "parent"), links)
            for side in ("term", "other"):
                overrides = overrides.filter(
                    Exists(Term.objects.filter(ontology=ontology, key=OuterRef(side)))
                )
        columns = ("term", "other", "value")
        for kind in Override.Kind.values:
            if rows := overrides.filter(kind=kind).values_list(*columns):
                tables[kind] = bulk.as_columns(columns, rows)
    return zlib.compress(json.dumps(tables).encode(), 1)


def cached(version: UUID | None, load: Callable[[], bytes]) -> "Vocabulary":
    from consuasor_advice.core import Vocabulary

    if (found := _kept.get(version)) is None:
        found = Vocabulary(**json.loads(zlib.decompress(load()))) if version else Vocabulary()
        for oldest in list(_kept)[: 1 - KEPT_VOCABULARIES]:
            _kept.pop(oldest, None)
        _kept[version] = found
    return found


def vocabulary(ontology: Ontology | None) -> "Vocabulary":
    """The ontology as it is now, with its overrides."""
    if ontology is None:
        return cached(None, bytes)

    def load() -> bytes:
        packed = snapshot(ontology)
        if not Ontology.objects.using(ontology._state.db).filter(version=ontology.version).exists():
            raise Ontology.DoesNotExist
        return packed

    while True:
        try:
            return cached(ontology.version, load)
        except Ontology.DoesNotExist:
            # It changed while it was read, so the tables must not be kept under the old version.
            ontology.refresh_from_db()
