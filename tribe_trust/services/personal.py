"""Exports and erases one person, in both apps."""

import logging
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import F, Model

from tribe_trust import signals
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import person_key, user_key
from tribe_trust.models import AuditEntry, Group, Source
from tribe_trust.queries.personal import held_about
from tribe_trust.services.staleness import sources_changed

logger = logging.getLogger(__name__)


def export_person(person: Model | str | int) -> dict[str, Any]:
    """For a user or a key. It names no one else, and suits `DjangoJSONEncoder`."""
    held = held_about(person_key(person))
    return {name: list(part) if isinstance(part, Iterator) else part for name, part in held.items()}


@writer
def erase_person(person: object) -> None:
    """Delete their opinions, trust and advice, and have the scores recomputed.

    Audit entries about them go. Those by them stay, without their name and their words.
    """
    key = person_key(person)
    for source in Source.objects.using(alias()).filter(key=key).select_for_update():
        sources_changed([source.pk])
        Group.objects.filter(members=source).update(size=F("size") - 1)
        source.delete()
    AuditEntry.objects.filter(actor=key).update(actor="", reason="")
    signals.erasing_person.send(Source, key=key)


def erase_deleted_user(instance: Model, using: str, **kwargs: Any) -> None:
    key = user_key(instance.pk)

    def erase() -> None:
        try:
            erase_person(key)
        except Exception:
            logger.exception("%s was deleted, but their data remains: run trust_person --erase", key)

    # In the same database, the erasure commits or rolls back with the delete.
    if using == alias():
        erase()
    else:
        transaction.on_commit(erase, using)
