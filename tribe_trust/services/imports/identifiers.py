"""Imported identifiers."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.common.imports.layers import Cells, Layer
from tribe_trust.common.imports.ledger import Table, fact_columns
from tribe_trust.common.imports.stacking import Facts, Key
from tribe_trust.models import Identifier
from tribe_trust.services import identifiers
from tribe_trust.services.evidence import evidence_changed
from tribe_trust.services.imports.base import EvidenceLedger, changed_keys


class IdentifierLedger(EvidenceLedger):
    """A fact is that a source was seen with an identifier, and its value is when."""

    what = noun = unit = "identifiers"
    model = Identifier
    key_fields, value_fields = ("source", "digest"), ("seen",)
    # Without times, a file says that they were seen now.
    repeats_count = True

    def rows(self) -> QuerySet[Any]:
        return Identifier.objects.all()

    def statements(self, table: Table) -> tuple[list[Key], list[Any]]:
        sightings = identifiers.worth_keeping(identifiers.checked_sightings(table, move=not self.checking))
        keys = sorted({key for key, _ in sightings})
        ids = dict(zip(keys, self.source_ids(keys), strict=True))
        return [(ids[key], digest) for key, digest in sightings], [(seen,) for seen in sightings.values()]

    def beside(self, said: tuple[Any, ...], stored: tuple[Any, ...]) -> Cells:
        return stored if 0 <= said[0] - stored[0] <= identifiers.RENEWAL_SECONDS else said

    def add_up(self, layers: Sequence[Layer], stored: Cells) -> Cells:
        return (max(layer.cells[0] for layer in layers),)

    def save(self, before: Facts, after: Facts) -> None:
        seen = {key: fact for key, fact in sorted(after.items()) if fact[0]}
        columns = fact_columns(seen, self.key_fields, self.value_fields)
        bulk.insert(Identifier, columns, unique=self.key_fields, update=True)
        gone = after.keys() - seen.keys()
        bulk.delete(Identifier, bulk.as_columns(self.key_fields, gone))
        self.loose_sources.update(source for source, _ in gone)
        identifiers.drop_oldest(sorted({source for source, _ in seen.keys() - before.keys()}))
        if sources := {source for source, _ in changed_keys(before, after)}:
            evidence_changed(sources)
            self.has_changed = True
