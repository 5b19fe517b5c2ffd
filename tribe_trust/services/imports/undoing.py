"""Undoes a recorded import of this app."""

from tribe_trust.common.imports.ledger import Ledger, Undone
from tribe_trust.common.imports.undoing import undo_recorded
from tribe_trust.common.people import Person
from tribe_trust.models import Import
from tribe_trust.services.imports.authors import AuthorLedger
from tribe_trust.services.imports.base import topic_for
from tribe_trust.services.imports.identifiers import IdentifierLedger
from tribe_trust.services.imports.opinions import OpinionLedger
from tribe_trust.services.imports.traits import TraitLedger
from tribe_trust.services.imports.verdicts import VerdictLedger


def undo_import(number: int, *, by: "Person | None" = None, dry_run: bool = False) -> Undone:
    """Remove what an import added, and put back what it overwrote. What others have said since stays.

    With `dry_run`, nothing is written, and the counts say what would happen.
    """

    def ledger_of(record: Import) -> Ledger:
        if record.what == "identifiers":
            return IdentifierLedger(None, checking=dry_run)
        if not record.into:
            return TraitLedger(None, checking=dry_run)
        topic = topic_for(record.into, checking=dry_run)
        if record.what == "verdicts":
            return VerdictLedger(topic, by, checking=dry_run)
        if record.what == "traits":
            return TraitLedger(topic, checking=dry_run)
        return (AuthorLedger if record.what == "authors" else OpinionLedger)(topic, checking=dry_run)

    return undo_recorded(Import, number, ledger_of, by, dry_run)
