"""Exports and erases one person, in both apps."""

import logging
from collections.abc import Iterator
from datetime import date
from typing import Any, TypeAlias

from django.contrib.auth import get_user_model
from django.db import router
from django.db.models import F, Model

from tribe_trust import signals
from tribe_trust.common import jobs
from tribe_trust.common.db.erased import note_erasure
from tribe_trust.common.db.transactions import after_commit, alias, writer
from tribe_trust.common.imports.records import forget_actor
from tribe_trust.common.people import Person, person_key, user_key
from tribe_trust.jobs import REFIT
from tribe_trust.models import AuditEntry, Erasure, Group, Import, Reservation, Source
from tribe_trust.queries.personal import held_about
from tribe_trust.services import events
from tribe_trust.services.audit import pass_lead
from tribe_trust.services.staleness import Said
from tribe_trust.services.standing import source_ids

logger = logging.getLogger(__name__)

Exported: TypeAlias = "str | float | bool | date | list[Exported] | dict[str, Exported] | None"


def export_person(person: Person) -> dict[str, Exported]:
    """For a user or a key. It names no one else, and suits `DjangoJSONEncoder`."""
    held = held_about(person_key(person))
    return {name: list(part) if isinstance(part, Iterator) else part for name, part in held.items()}


@writer
def erase_person(person: Person) -> None:
    """Delete their opinions, trust, authorship and advice, and have the scores recomputed.

    Audit entries about them go. Those by them stay, without their name and their words.
    """
    key = person_key(person)
    # The source is created if need be, so that a first vote that is on its way meets this lock too.
    locked = list(Source.objects.using(alias()).filter(pk__in=source_ids([key])).select_for_update())
    # It is sent while the source still exists, so that receivers can find what is linked to it.
    signals.erasing_person.send(Source, key=key)
    for source in locked:
        said = Said([source.pk])
        groups = Group.objects.filter(members=source)
        groups.filter(size__lte=1).delete()
        groups.update(size=F("size") - 1)
        pass_lead(source.audit_entries.using(alias()))
        jobs.mark(REFIT, set(source.written.using(alias()).values_list("topic", flat=True).distinct()))
        source.delete()
        said.changed()
    note_erasure(Erasure, key)
    events.discard("source", [key])
    AuditEntry.objects.filter(actor=key).update(actor="", reason="")
    forget_actor(Import, key)
    Reservation.objects.filter(moderator=key).delete()


def erase_deleted_user(instance: Model, using: str, **kwargs: Any) -> None:
    key, users = user_key(instance.pk), get_user_model()
    home = router.db_for_write(users)
    # A copy in an archive or on a replica has the primary key of a user who is still there.
    if using != home and users._base_manager.using(home).filter(pk=instance.pk).exists():
        return

    def erase() -> None:
        try:
            erase_person(key)
        except Exception:
            logger.exception("%s was deleted, but their data remains: run trust_person --erase", key)

    # In the same database, the erasure commits or rolls back with the delete.
    if using == alias():
        erase()
    else:
        after_commit(erase, using)
