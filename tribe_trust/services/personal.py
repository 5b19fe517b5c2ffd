"""All that is held about one person, in both apps."""

import logging
from typing import Any, cast

from django.db import transaction
from django.db.models import F, Model, Q

from tribe_trust import signals
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import person_key, user_key
from tribe_trust.models import AuditEntry, Group, Opinion, PastOpinion, Source, SourceScore, TrustSnapshot
from tribe_trust.services.staleness import sources_changed

logger = logging.getLogger(__name__)


def export_person(person: object) -> dict[str, Any]:
    """For a user or a key. It names no one else, and suits `DjangoJSONEncoder`."""
    key = person_key(person)

    def said(model: type[Opinion] | type[PastOpinion]) -> list[dict[str, Any]]:
        rows = model.objects.filter(source__key=key).select_related("proposition__topic").order_by("id")
        return [
            {
                "topic": row.proposition.topic.name,
                "proposition": row.proposition.key,
                **row.value,
                "time": row.time,
            }
            for row in rows
        ]

    def scored(model: type[SourceScore] | type[TrustSnapshot], *fields: str) -> list[dict[str, Any]]:
        rows = model.objects.filter(source__key=key).order_by("id").values_list("topic__name", *fields)
        return [dict(zip(("topic", *fields), row, strict=True)) for row in rows]

    entries = AuditEntry.objects.filter(Q(source__in=Source.objects.filter(key=key)) | Q(actor=key))
    data: dict[str, Any] = {
        "key": key,
        "standing": Source.objects.filter(key=key).values("vouched", "banned").first(),
        "opinions": said(Opinion),
        "past_opinions": said(PastOpinion),
        "trust": scored(SourceScore, "trust", "uncertainty", "opinions", "hits", "misses"),
        "trust_history": scored(TrustSnapshot, "day", "trust"),
        "audit_entries": [
            {
                "action": action,
                "reason": reason,
                "time": created,
                "role": "moderator" if actor == key else "source",
            }
            for action, reason, created, actor in entries.order_by("id").values_list(
                "action", "reason", "created", "actor"
            )
        ],
    }
    for _, held in signals.exporting_person.send(Source, key=key):
        data |= cast("dict[str, Any]", held)
    return data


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
