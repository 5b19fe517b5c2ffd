"""What every import shares: one transaction, a dry run, and a summary."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import transaction

from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import alias, connection, write


@dataclass(kw_only=True)
class Imported:
    """Rows that are neither `new` nor `changed` were stored already, or are older than what is."""

    what: str
    dry_run: bool = False
    # That of the recorded import. A dry run records none.
    number: int | None = None
    rows: int = 0
    new: int = 0
    changed: int = 0
    notes: list[str] = field(default_factory=list)

    def count(self, rows: int, new: int, changed: int = 0) -> None:
        self.rows, self.new, self.changed = self.rows + rows, self.new + new, self.changed + changed
        # With DEBUG on, Django keeps each statement, and these hold a whole batch.
        if not connection().force_debug_cursor:
            connection().queries_log.clear()

    def did(self, done: str, verb: str) -> str:
        """The start of a note, such as "Created", or in a dry run "Would create"."""
        return f"Would {verb}" if self.dry_run else done

    def __str__(self) -> str:
        rest = self.rows - self.new - self.changed
        summary = (
            f"Read {self.rows:,} {self.what}: {self.new:,} new, {self.changed:,} changed, "
            f"{rest:,} known or outdated."
        )
        return "\n".join([summary, *self.notes, *["Dry run: nothing was kept."] * self.dry_run])


@contextmanager
def all_or_nothing(dry_run: bool) -> Iterator[None]:
    """No result is computed from a part of the file. A dry run here does all the work, and rolls it back."""
    with write(), jobs.postponed():
        yield
        if dry_run:
            transaction.set_rollback(True, alias())
    if not dry_run:
        jobs.wake()
