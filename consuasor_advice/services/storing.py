"""Writes checked experiences: new ones are added, and known ones gain their stages."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from consuasor_advice.columns import OFFER_FIELDS, STAGES
from consuasor_advice.jobs import note_change
from consuasor_advice.models import Domain, Experience
from consuasor_advice.models.facts import LOG_FIELDS, Keyed
from consuasor_advice.queries.recorded import FIELDS, NAMED_IN, PARTS
from consuasor_advice.services.learning import experiences_changed
from tribe_trust.common.db import bulk
from tribe_trust.common.db.bulk import Columns
from tribe_trust.common.imports import layers
from tribe_trust.common.recording import Recorded
from tribe_trust.exceptions import Conflict, InvalidRows, Problem

# The ids of an experience's parts, its time and its log. None is not known.
Row = tuple[Any, ...]
# Gives the ids of some advisers, advisees, plans or goals, by their keys.
Ids = Callable[[type[Keyed], list[str]], list[int]]

OFFER = slice(len(OFFER_FIELDS))


def store(domain: Domain, columns: Columns, *, overwrite: bool = True) -> Recorded:
    """Call it in a transaction. Without `overwrite`, changing a stage that is known is a Conflict.

    A row that is stored and locked may leave its offer empty.
    """
    keys, now = columns["id"], time.time()
    given: dict[str, Row] = {}
    # The layers of those that an import has stated.
    imported: dict[str, Any] = {}
    for number, (key, row) in enumerate(zip(keys, as_rows(columns, created_ids(domain)), strict=True), 1):
        given[key] = _joined(given[key], row, number) if key in given else row

    def find(wanted: Sequence[str]) -> dict[str, Row]:
        within: Columns = {"domain": [domain.pk] * len(wanted), "key": sorted(wanted)}
        found = bulk.lookup(Experience, within, ["key", *FIELDS, "imports"], lock="change")
        imported.update((row[0], row[-1]) for row in found if row[-1])
        return {row[0]: row[1:-1] for row in found}

    def write(rows: dict[str, Row], *, update: bool) -> int:
        table = bulk.as_columns(FIELDS, rows.values())
        table["timestamp"] = [now if moment is None else moment for moment in table["timestamp"]]
        table["key"] = list(rows)
        if update:
            table["imports"] = list(map(imported.get, rows))
        return bulk.insert(Experience, table, {"domain": domain.pk}, unique=["domain", "key"], update=update)

    stored = find(list(given))
    missing = {key: row for key, row in given.items() if key not in stored}
    new = write(missing, update=False)
    # Another writer may have added some of these first. Then they too are compared with what is stored.
    stored |= missing if new == len(missing) else find(list(missing))
    numbers, changed = {key: number for number, key in enumerate(keys, 1)}, {}
    for key, row in given.items():
        before = stored[key]
        if row != before and (after := _joined(before, row, numbers[key])) != before:
            if not overwrite:
                _refuse_changed_stages(before, after)
            changed[key] = after
    confirmed = {}
    for key, text in imported.items():
        # Even a report that changes nothing must outlast the import's undoing.
        reported, after = (None,) * OFFER.stop + given[key][OFFER.stop :], changed.get(key, stored[key])
        imported[key] = layers.with_person(text, stored[key], reported, after, overlaid)
        if imported[key] != text:
            confirmed[key] = after
    write(confirmed | changed, update=True)
    advisees = {stored[key][PARTS.index("advisee")] for key in (*missing, *changed)}
    experiences_changed(domain.pk, advisees, new + len(changed))
    note_change(domain.pk, new + len(changed))
    return Recorded(rows=len(keys), new=new, changed=len(changed))


def created_ids(domain: Domain) -> Ids:
    return lambda model, keys: bulk.ids_for(model, keys, {"domain": domain.pk})


def as_rows(columns: Columns, ids_of: Ids) -> list[Row]:
    ids: dict[str, list[int | None]] = {}
    for model, fields in NAMED_IN.items():
        keys = sorted(set().union(*(columns[field] for field in fields)) - {""})
        known = dict(zip(keys, ids_of(model, keys), strict=True))
        ids |= {field: list(map(known.get, columns[field])) for field in fields}
    return list(
        zip(*(ids[part] for part in PARTS), *(columns[name] for name in ("time", *LOG_FIELDS)), strict=True)
    )


def _joined(before: Row, row: Row, number: int) -> Row:
    for field, old, new in zip(OFFER_FIELDS, before, row, strict=False):
        if new not in (old, None):
            raise InvalidRows([Problem(number, "id", f"belongs to advice with another {field}")])
    return overlaid(before, row)


def overlaid(before: Row, row: Row) -> Row:
    """A cell that is not known erases nothing."""
    return tuple(old if new is None else new for old, new in zip(before, row, strict=True))


def _refuse_changed_stages(before: Row, after: Row) -> None:
    for field, old, new in zip(FIELDS, before, after, strict=True):
        if field in STAGES and old not in (None, new):
            raise Conflict(f"{field} has been recorded already, with another value")
