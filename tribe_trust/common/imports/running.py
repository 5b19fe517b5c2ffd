"""Imports or checks one file, asks whether it is a version of an earlier one, and records it."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TypedDict, Unpack

from tribe_trust.common.clock import as_seconds
from tribe_trust.common.db.imports import BaseImport
from tribe_trust.common.files.archive import refuse_archive
from tribe_trust.common.files.importing import Imported, all_or_nothing
from tribe_trust.common.files.layout import Batch, Layout
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.reader import Progress, read_batches
from tribe_trust.common.files.streams import Source, opened
from tribe_trust.common.imports import records
from tribe_trust.common.imports.fingerprints import Fingerprints
from tribe_trust.common.imports.ledger import Ledger
from tribe_trust.common.imports.lookalikes import refuse_lookalike
from tribe_trust.common.imports.stacking import CHECK
from tribe_trust.common.imports.undoing import one_at_a_time, undone_text
from tribe_trust.common.keys import key_fault
from tribe_trust.common.people import Person
from tribe_trust.common.recording import Recorded
from tribe_trust.exceptions import Conflict, InvalidInput, InvalidRows, NotFound


class How(TypedDict, total=False):
    """What every importer of a table takes."""

    options: ReadOptions | None
    dry_run: bool
    progress: Progress | None
    by: "Person | None"
    # The file is no version of an earlier one, however much it looks like one.
    add: bool
    # The number of the import that the file is a new version of, or the name of that import's file.
    replaces: int | str | None


@contextmanager
def importing(source: Source, into: str, *, dry_run: bool, converts: bool = False) -> Iterator[IO[bytes]]:
    """Opens the file and, unless this is a check, a transaction.

    `converts` says that the import's settings rewrite what is stored. A check can then only try them out,
    in a transaction that it rolls back.
    """
    with opened(source) as file:
        refuse_archive(file)
        with all_or_nothing(dry_run) if dry_run and converts else one_at_a_time(into, checking=dry_run):
            yield file


def import_file(
    file: IO[bytes],
    ledger: Ledger,
    layout: Layout,
    **how: Unpack[How],
) -> Imported:
    """Call it in `importing`."""
    for name in how.keys() - How.__annotations__.keys():
        raise TypeError(f"an import takes no argument {name!r}")
    options, by, replaced = how.get("options"), how.get("by"), _replaced(ledger, how)
    record = records.new_record(ledger.log, file, by, what=ledger.what, into=ledger.into)
    record.reading = _digest_of(options)
    imported = Imported(what=ledger.noun, dry_run=ledger.checking)
    chosen = bool(replaced or how.get("add"))
    same = None if chosen else ledger.in_force().filter(digest=record.digest, reading=record.reading).first()
    if same and _stands_as_it_was(ledger, same):
        imported.rows, imported.number = same.rows, same.pk
        imported.notes.append(f"This file has been imported already, as {same}, so nothing changes.")
        return imported

    if not ledger.checking:
        record.save()
    version_of = replaced or same
    ledger.begin(
        record.pk or CHECK,
        replaced=replaced.pk if replaced else None,
        chosen=chosen,
        since=as_seconds(records.first_version(version_of).created) if version_of else None,
    )
    # A check stores no fingerprints, and needs them only to compare the file with earlier ones.
    needed = not ledger.checking or (not chosen and ledger.in_force().exists())
    fingerprints, left_out = Fingerprints(ledger.renamed_columns if needed else ()), 0

    def consume(batch: Batch) -> None:
        nonlocal left_out
        done = _add_batch(ledger, batch)
        left_out += len(batch.lines) - done.rows
        fingerprints.add(batch.table)
        imported.count(len(batch.lines), done.new, done.changed)

    notes = read_batches(file, layout, consume, options, progress=how.get("progress"))
    record.fingerprints = fingerprints.taken()
    if not chosen:
        refuse_lookalike(ledger, record)
    imported.notes += [*ledger.notes(), *notes]
    if left_out:
        imported.notes.append(f"Rows about people who have been erased since are left out: {left_out:,}.")
    if replaced:
        lacking = undone_text(ledger.undo(replaced.pk), dry_run=ledger.checking)
        imported.notes.append(f"Of the {ledger.unit} in {replaced} that this file lacks, {lacking}")
    if not ledger.checking:
        _finish(ledger, record, imported)
        if replaced:
            records.mark_undone(replaced, by, replaced_by=record.pk)
        ledger.tidy()
    return imported


def _replaced(ledger: Ledger, how: How) -> BaseImport | None:
    """Raises an error if the file cannot replace it."""
    if (named := how.get("replaces")) is None:
        return None
    if how.get("add"):
        raise InvalidInput("a file is either added or replaces an import, not both", "add")
    if isinstance(named, str):
        if key_fault(named) is None and (found := ledger.in_force().filter(file_name=named).first()):
            return found
        raise NotFound(f"No import of {ledger.noun} that still counts here is of a file named {named!r:.300}")
    records.check_undoable(found := records.get_record(ledger.log, named))
    if (found.what, found.into) != (ledger.what, ledger.into):
        where = f" into {found.into!r}" if found.into else ""
        raise Conflict(f"Import {named} brought {found.what}{where}, so this file cannot replace it")
    return found


def _digest_of(options: ReadOptions | None) -> str:
    """The same options give the same digest, whether they come from a command, a form or Python."""
    given = options.given if options else {}
    return hashlib.sha256(json.dumps(given, sort_keys=True, default=str).encode()).hexdigest()


def _stands_as_it_was(ledger: Ledger, record: BaseImport) -> bool:
    """Whether none of its facts has been deleted, and no later file may have changed one."""
    if ledger.repeats_count or ledger.in_force().filter(pk__gt=record.pk, changed__gt=0).exists():
        return False
    return ledger.size_of(record.pk) >= record.facts


def _add_batch(ledger: Ledger, batch: Batch) -> Recorded:
    """A file must not bring back what was erased with a person."""
    people = batch.table.get(ledger.person_column, [])
    if not (erased := ledger.erased_rows(people, batch.table.get("time"))):
        return ledger.add(batch.table)
    numbered = Batch(batch.table, list(range(1, len(batch.lines) + 1)))
    kept = numbered.where([row not in erased for row in range(len(people))])
    try:
        return ledger.add(kept.table) if kept.lines else Recorded()
    except InvalidRows as error:
        raise kept.locate(error) from None


def _finish(ledger: Ledger, record: BaseImport, imported: Imported) -> None:
    record.facts, record.created_ids = ledger.facts, ledger.ids.created()
    for name, value in ledger.record_fields().items():
        setattr(record, name, value)
    save_record(record, imported)


def save_record(record: BaseImport, imported: Imported) -> None:
    """Call it in the import's transaction. An import that has no ledger is listed, but cannot be undone."""
    if imported.dry_run:
        return
    record.rows, record.new, record.changed = imported.rows, imported.new, imported.changed
    record.save()
    imported.number = record.pk
    imported.notes.append(f"This is import {record.pk}.")
