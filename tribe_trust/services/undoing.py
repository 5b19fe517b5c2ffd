"""Reverses a moderator's action. Scores are derived, so its effect on trust goes with it."""

from collections import defaultdict
from typing import Any

from django.db.models import F, QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import Person
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.models import AuditEntry, Source
from tribe_trust.services.appeal_status import set_appeals
from tribe_trust.services.audit import Audit
from tribe_trust.services.standing import (
    changing_standing,
    set_ban_end,
    set_cleared,
    set_marked,
    set_standing,
)
from tribe_trust.services.topics import check_fits, kept
from tribe_trust.services.verdicts import lock_verdicts, set_verdicts, stored_verdicts

FIELDS = ("id", "batch", "reverses", "proposition", "source", "topic", "before", "after", "undone", "group")

# An entry's FIELDS.
Entry = dict[str, Any]


@writer
def undo(entry: AuditEntry, *, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """Reverse the whole action that this entry is part of, except where it has been overruled since."""
    audit = Audit(by, reason, reverses=entry.batch)
    batch = AuditEntry.objects.using(alias()).filter(batch=entry.batch)
    _lock_subjects(batch)
    held = batch.select_for_update(of=["self"]).order_by("id")
    entries: list[Any] = list(held.values(*FIELDS, on=F("proposition__topic__name")))
    if not entries:
        raise NotFound("That audit entry no longer exists")
    if all(each["undone"] for each in entries):
        return None
    audit.group_id = entries[0]["group"]
    (_restore_verdicts if entries[0]["proposition"] else _restore_standing)(batch, entries, audit)
    if (reversal := audit.entry()) is None:
        raise Conflict("That action has been overruled since, so there is nothing left to undo")
    batch.update(undone=True)
    return reversal


def _lock_subjects(batch: QuerySet[AuditEntry]) -> None:
    """Before its entries, as every other action locks them, so that no two wait for each other."""
    sources = batch.filter(source__isnull=False).values_list("source", flat=True)
    bulk.lookup(Source, {"id": sorted(set(sources))}, ["id"], lock="change")
    topics = batch.filter(source=None).values_list("proposition__topic__name", flat=True).distinct()
    for name in sorted(filter(None, topics)):
        lock_verdicts(kept(name).pk)


def _subject(entry: Entry) -> tuple[object, ...]:
    return (
        (entry["proposition"],)
        if entry["proposition"]
        else (entry["source"], entry["topic"], *entry["after"])
    )


def _in_force(batch: QuerySet[AuditEntry], entries: list[Entry], of: str) -> list[Entry]:
    """Those that are still the last word on their subject. A later action and its undoing cancel out."""
    since: dict[object, list[object]] = {_subject(each): [] for each in entries}
    later = AuditEntry.objects.using(alias()).filter(
        id__gt=entries[0]["id"], **{f"{of}__in": batch.values(of)}
    )
    rows: Any = later.order_by("id").values(*FIELDS)
    for each in rows:
        if (actions := since.get(_subject(each))) is None:
            continue
        if each["batch"] == entries[0]["batch"]:
            actions.clear()
        elif actions and actions[-1] == each["reverses"]:
            actions.pop()
        else:
            actions.append(each["batch"])
    return [each for each in entries if not since[_subject(each)]]


def _restore_standing(batch: QuerySet[AuditEntry], entries: list[Entry], audit: Audit) -> None:
    with changing_standing([each["source"] for each in entries], audit):
        wanted = defaultdict(list)
        for each in _in_force(batch, entries, "source"):
            wanted[each["topic"], *each["before"].items()].append(each["source"])
        for (topic_id, (name, value)), ids in wanted.items():
            if name == "appeal":
                set_appeals(topic_id, ids, value, audit)
            elif name == "until":
                set_ban_end(ids, value, audit)
            elif name == "marked":
                set_marked(ids, value, audit)
            elif name == "cleared":
                set_cleared(topic_id, ids, value, audit)
            else:
                set_standing(ids, name, value, audit)


def _restore_verdicts(batch: QuerySet[AuditEntry], entries: list[Entry], audit: Audit) -> None:
    for name in sorted({each["on"] for each in entries}):
        topic, here = kept(name), [each for each in entries if each["on"] == name]
        stored = stored_verdicts(topic.pk, [each["proposition"] for each in here])
        wanted = {
            each["proposition"]: each["before"]
            for each in _in_force(batch, here, "proposition")
            if stored[each["proposition"]] == each["after"]
        }
        set_verdicts(topic, stored, wanted, audit)
        try:
            check_fits(topic, only_verdicts=True)
        except InvalidInput:
            raise Conflict("The earlier verdict no longer fits the topic's answers or scale") from None
