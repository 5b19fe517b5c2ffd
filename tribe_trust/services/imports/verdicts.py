"""Imported verdicts. Each change is in the moderation log, as a moderator's is."""

from collections.abc import Collection, Sequence
from typing import Any

from tribe_trust.common.db import bulk
from tribe_trust.common.imports.layers import PERSON, Cells, Layer
from tribe_trust.common.imports.ledger import Table, fact_columns
from tribe_trust.common.imports.stacking import NO_FACT, Facts, Key
from tribe_trust.common.people import Person
from tribe_trust.fields import VALUE_FIELDS
from tribe_trust.models import Topic, Verdict
from tribe_trust.services.audit import Audit, Snapshot
from tribe_trust.services.imports.leftovers import IMPORTED, TAKEN_BACK
from tribe_trust.services.imports.statements import StatementLedger
from tribe_trust.services.verdicts import VERDICT_FIELDS, as_snapshot, is_older, lock_verdicts, set_verdicts


class VerdictLedger(StatementLedger):
    what = noun = unit = "verdicts"
    model = Verdict
    key_fields, value_fields = ("proposition",), VERDICT_FIELDS

    def __init__(self, topic: Topic, by: "Person | None", *, checking: bool) -> None:
        super().__init__(topic, checking=checking)
        self.by = by

    def statements(self, table: Table) -> tuple[list[Key], list[Any]]:
        """A blank row states nothing."""
        columns = self.fields_of(table) | {"recorded": [self.now] * len(table["proposition"])}
        rows = zip(*(columns[name] for name in ("proposition", *VERDICT_FIELDS)), strict=True)
        stated = [row for row in rows if set(row[1 : len(VALUE_FIELDS) + 1]) - {None, ""}]
        return [row[:1] for row in stated], [row[1:] for row in stated]

    def beside(self, said: tuple[Any, ...], stored: tuple[Any, ...]) -> Cells:
        """A correction keeps the time of recording: whoever voted since had seen a verdict."""
        return (*said[:-1], stored[-1])

    def add_up(self, layers: Sequence[Layer], stored: Cells) -> Cells:
        latest: Cells = None
        for number, cells in layers:
            if number == PERSON or not is_older(_snapshot(cells), _snapshot(latest)):
                latest = cells
        return latest

    def read(self, keys: Collection[Key]) -> Facts:
        if not self.checking:
            lock_verdicts(self.topic_id)
        return super().read(keys)

    def save(self, before: Facts, after: Facts) -> None:
        stored = {key[0]: _snapshot(before.get(key, NO_FACT)[0]) for key in after}
        wanted = {key[0]: _snapshot(value) for key, (value, _) in after.items()}
        set_verdicts(self.topic, stored, wanted, Audit(self.by, TAKEN_BACK if self.has_undone else IMPORTED))
        columns = fact_columns(
            {key: fact for key, fact in after.items() if fact[0]}, self.key_fields, VERDICT_FIELDS
        )
        bulk.insert(Verdict, columns, unique=self.key_fields, update=True)
        self.loose_propositions.update(key for key, verdict in wanted.items() if not verdict)


def _snapshot(cells: Cells) -> Snapshot:
    return as_snapshot(VERDICT_FIELDS, cells) if cells else {}
