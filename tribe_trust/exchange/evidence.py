"""Imports a file of traits or identifiers."""

from typing import Unpack

from tribe_trust.common.files.headers import PEOPLE
from tribe_trust.common.files.importing import Imported
from tribe_trust.common.files.layout import CellType, Layout
from tribe_trust.common.files.streams import Source
from tribe_trust.common.imports.running import How, import_file, importing
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Topic
from tribe_trust.services.imports.base import topic_for
from tribe_trust.services.imports.identifiers import IdentifierLedger
from tribe_trust.services.imports.traits import TraitLedger

TRAITS = Layout(
    columns={"source": CellType.PERSON, "proposition": CellType.NAME},
    required=("source",),
    others=CellType.VALUE,
    counted=("source", "proposition"),
    unique=("source", "proposition"),
)
IDENTIFIERS = Layout(
    columns={"source": CellType.PERSON, "identifier": CellType.NAME, "time": CellType.TIME},
    required=("source", "identifier"),
    rivals={"source": PEOPLE},
    counted=("source", "identifier"),
)


def import_traits(source: Source, topic: Topic | str | None = None, **how: Unpack[How]) -> Imported:
    """All or nothing. Rows about opinions need the `topic`."""
    _refuse_wide(how)
    dry_run = how.get("dry_run", False)
    with importing(source, str(topic or ""), dry_run=dry_run) as file:
        stored = None if topic is None else topic_for(topic, checking=dry_run)
        return import_file(file, TraitLedger(stored, checking=dry_run), TRAITS, **how)


def import_identifiers(source: Source, **how: Unpack[How]) -> Imported:
    """All or nothing. Each is hashed as it is read."""
    _refuse_wide(how)
    dry_run = how.get("dry_run", False)
    with importing(source, "", dry_run=dry_run) as file:
        return import_file(file, IdentifierLedger(None, checking=dry_run), IDENTIFIERS, **how)


def _refuse_wide(how: How) -> None:
    if getattr(how.get("options"), "wide", None):
        raise InvalidInput("--wide is for a file of opinions", "wide")
