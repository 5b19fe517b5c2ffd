"""Takes a recorded import back, or says what that would do."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tribe_trust.common.db.primary import on_primary
from tribe_trust.common.db.transactions import lock
from tribe_trust.common.files.importing import all_or_nothing
from tribe_trust.common.imports.ledger import Ledger, Undone
from tribe_trust.common.imports.records import Record, check_undoable, get_record, mark_undone
from tribe_trust.common.people import Person


@contextmanager
def one_at_a_time(into: str, *, checking: bool) -> Iterator[None]:
    """One transaction, which no other import into the same place runs beside. A check locks nothing."""
    if checking:
        with on_primary():
            yield
        return
    with all_or_nothing(dry_run=False):
        lock("imports", [zlib.crc32(into.encode(errors="replace"))])
        yield


def undo_recorded(
    log: type[Record], number: int, ledger_of: Callable[[Record], Ledger], by: "Person | None", dry_run: bool
) -> Undone:
    with one_at_a_time(get_record(log, number).into, checking=dry_run):
        # Read again, as someone else may have undone it while this waited for the lock.
        check_undoable(record := get_record(log, number))
        ledger = ledger_of(record)
        undone = ledger.undo(number)
        if not dry_run:
            mark_undone(record, by)
            ledger.tidy()
    return undone


def undone_text(undone: Undone, *, dry_run: bool) -> str:
    """The end of a sentence that begins with the facts in question."""

    def some(count: int) -> str:
        return f"{count:,} {'would be' if dry_run else 'was' if count == 1 else 'were'}"

    parts = [f"{some(undone.removed)} removed"]
    if undone.restored:
        parts.append(f"{some(undone.restored)} put back as before")
    if undone.kept:
        parts.append(f"{some(undone.kept)} kept for what a person or another import has said")
    return ", and ".join(parts) + "."
