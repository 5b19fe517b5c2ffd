"""Undoes a recorded import of experiences."""

from consuasor_advice.models import Import
from consuasor_advice.queries.domains import get_domain
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports.ledger import Ledger, Undone
from tribe_trust.common.imports.undoing import undo_recorded
from tribe_trust.common.people import Person


def undo_import(number: int, *, by: "Person | None" = None, dry_run: bool = False) -> Undone:
    """Remove what an import added, and put back what it overwrote. What others have said since stays.

    With `dry_run`, nothing is written, and the counts say what would happen.
    """
    from consuasor_advice.services.imports.ledger import ExperienceLedger  # NumPy must not load with the site

    def ledger_of(record: Import) -> Ledger:
        return ExperienceLedger(get_domain(record.into, using=alias()), checking=dry_run)

    return undo_recorded(Import, number, ledger_of, by, dry_run)
