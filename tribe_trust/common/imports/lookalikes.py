"""Stops a file that looks like a version of an earlier one, where adding it and replacing that one differ.

It only asks. Which of the two happens is never guessed.
"""

from tribe_trust.common.db.imports import BaseImport
from tribe_trust.common.imports.layers import PERSON
from tribe_trust.common.imports.ledger import Ledger
from tribe_trust.exceptions import LooksLikeEarlier


def refuse_lookalike(ledger: Ledger, record: BaseImport) -> None:
    """Call it once the ledger has seen the whole file, of which `record` is the record."""
    doubles = dict(ledger.doubles())
    for earlier in ledger.in_force().exclude(pk=record.pk):
        if rows := doubles.get(earlier.pk):
            likeness = f"{rows:,} of its rows look like rows of that file"
        else:
            likeness = _likeness(ledger, record, earlier)
            if not (likeness and _replacing_differs(ledger, earlier)):
                continue
        raise LooksLikeEarlier(f"The file looks like {earlier}: {likeness}.", earlier.pk)
    if rows := doubles.get(PERSON):
        raise LooksLikeEarlier(
            f"{rows:,} of the file's rows look like stored {ledger.unit} that belong to no recorded import. "
            "To correct those, export them with their ids, and import the corrected export.",
            None,
        )


def _likeness(ledger: Ledger, record: BaseImport, earlier: BaseImport) -> str:
    if record.digest == earlier.digest and record.reading != earlier.reading:
        return "it is the same file, read in another way"
    if 2 * ledger.restated[earlier.pk] > earlier.facts:
        return f"it has {ledger.shared[earlier.pk]:,} of that file's {earlier.facts:,} {ledger.unit}"
    if any(ours == theirs for ours, theirs in zip(record.fingerprints, earlier.fingerprints, strict=False)):
        return "it has the same rows, but for one column"
    return ""


def _replacing_differs(ledger: Ledger, earlier: BaseImport) -> bool:
    """It does not for a file that only adds rows to the earlier one, or changes their values."""
    return earlier.pk in ledger.contradicted or ledger.size_of(earlier.pk) > ledger.shared[earlier.pk]
