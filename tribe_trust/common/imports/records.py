"""Writes and finds the rows of an app's table of imports."""

import hashlib
import os
from collections.abc import Iterator
from typing import IO, Any, TypeVar

from django.db.models import QuerySet
from django.utils import timezone

from tribe_trust.common import limits
from tribe_trust.common.db.imports import BaseImport
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.keys import UNSTORABLE
from tribe_trust.common.people import LARGEST_INTEGER, Person, person_key
from tribe_trust.exceptions import Conflict, NotFound

Record = TypeVar("Record", bound=BaseImport)


def actor_key(by: "Person | None") -> str:
    return "" if by is None else person_key(by, "by")


def new_record(log: type[Record], file: IO[bytes], by: "Person | None", **fields: Any) -> Record:
    """It is not saved yet."""
    digest, name = hashlib.sha256(), getattr(file, "name", None)
    file.seek(0)
    while piece := file.read(1 << 20):
        digest.update(piece)
    name = os.path.basename(name) if isinstance(name, str) and name != "<stdin>" else ""
    name = UNSTORABLE.sub("?", name)[: limits.KEY_LENGTH]
    return log(actor=actor_key(by), file_name=name, digest=digest.hexdigest(), **fields)


def in_force(log: type[Record], **filters: Any) -> QuerySet[Record]:
    """Those that have been neither undone nor replaced, newest first."""
    return log._base_manager.using(alias()).filter(undone=None, **filters).order_by("-pk")


def get_record(log: type[Record], number: int) -> Record:
    if 0 < number <= LARGEST_INTEGER:
        for found in log._base_manager.using(alias()).filter(pk=number):
            return found
    raise NotFound(f"There is no import {number}")


def check_undoable(record: BaseImport) -> None:
    if record.what not in record.UNDOABLE:
        raise Conflict(f"Import {record.pk} is of a backup, an ontology or its values, and cannot be undone")
    if record.replaced_by:
        raise Conflict(f"Import {record.pk} has been replaced by import {record.replaced_by}")
    if record.undone:
        raise Conflict(f"Import {record.pk} has been undone already")


def mark_undone(record: BaseImport, by: "Person | None", replaced_by: int | None = None) -> None:
    record.undone, record.undone_by, record.replaced_by = timezone.now(), actor_key(by), replaced_by
    record.save(update_fields=["undone", "undone_by", "replaced_by"])


def first_version(record: Record) -> Record:
    """The import that this one has replaced, through however many others."""
    while earlier := type(record)._base_manager.using(alias()).filter(replaced_by=record.pk).first():
        record = earlier
    return record


def made_by(log: type[BaseImport], key: str) -> Iterator[dict[str, Any]]:
    """For a person's own data."""
    for action, who, when in (("imported", "actor", "created"), ("undid", "undone_by", "undone")):
        rows = log._base_manager.filter(**{who: key}).order_by("pk").values_list("pk", "file_name", when)
        for number, name, moment in rows:
            yield {"action": action, "import": number, "file": name, "time": moment}


def forget_actor(log: type[BaseImport], key: str) -> None:
    """Their imports stay, without their name."""
    for who in ("actor", "undone_by"):
        log._base_manager.filter(**{who: key}).update(**{who: ""})
