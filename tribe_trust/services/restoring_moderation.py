"""Restores clearances, appeals and the moderation log from an export. Each returns how many rows were new."""

import uuid
from collections.abc import Callable
from datetime import datetime
from operator import attrgetter
from typing import Any, TypeVar, cast

from django.db.models import Q

from tribe_trust.common import limits
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.keys import checked_key, key_fault
from tribe_trust.common.recording import keys_in
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem
from tribe_trust.models import Appeal, AuditEntry, Clearance, Marked, Proposition, Source, Topic
from tribe_trust.services.audit import checked_text
from tribe_trust.services.restoring import FLAGS, Table
from tribe_trust.services.staleness import Said
from tribe_trust.services.standing import source_ids
from tribe_trust.services.topics import kept
from tribe_trust.services.verdicts import VERDICT_FIELDS

T = TypeVar("T")

IDENTITY = ("batch", "proposition_id", "source_id", "topic_id", "action")
STATES_EVERYWHERE = [
    *({flag: value} for flag in FLAGS for value in (True, False)),
    *({"marked": each} for each in ("", *Marked.values)),
]
STATES_ON_A_TOPIC = [
    {"cleared": True},
    {"cleared": False},
    *({"appeal": each} for each in Appeal.Status.values),
]


@writer
def restore_clearances(topic: str, table: Table) -> int:
    """Not of a source that has been banned on this site, or whose clearance it has taken back."""
    stored, ids = kept(topic), set(source_ids(sorted(set(keys_in(table, "source")))))
    for chunk in bulk.chunks(sorted(ids)):
        judged = AuditEntry.objects.using(alias()).filter(
            Q(action__in=[AuditEntry.Action.BAN, AuditEntry.Action.MARK_FAKE])
            | Q(action=AuditEntry.Action.UNCLEAR, topic=stored),
            source__in=chunk,
        )
        ids.difference_update(judged.values_list("source", flat=True))
    new = bulk.insert(Clearance, {"source": sorted(ids)}, {"topic": stored.pk}, unique=["source", "topic"])
    for chunk in bulk.chunks(sorted(ids) if new else []):
        Said(chunk).changed()
    return new


@writer
def restore_appeals(topic: str, table: Table) -> int:
    stored, keys = kept(topic), keys_in(table, "source")
    distinct = sorted(set(keys))
    ids = dict(zip(distinct, source_ids(distinct), strict=True))

    def appeal(row: dict[str, Any]) -> Appeal:
        return Appeal(
            topic=stored,
            source_id=ids[str(row["source"])],
            message=checked_text(row["message"], "message"),
            status=Appeal.Status(row["status"]),
            created=time_in(row),
        )

    given, before = built(table, "appeal", appeal), stored.appeals.using(alias()).count()
    Appeal.objects.bulk_create(given, batch_size=1000, ignore_conflicts=True)
    return stored.appeals.using(alias()).count() - before


@writer
def restore_audit(table: Table) -> int:
    sources, topics = (
        ids_by_key(Source, table.get("source", [])),
        dict(Topic.objects.using(alias()).values_list("name", "pk")),
    )
    named = list(zip(table.get("topic", ()), table.get("proposition", ()), strict=False))
    propositions = {
        name: ids_by_key(Proposition, [key for topic, key in named if topic == name], topic=pk)
        for name, pk in topics.items()
    }

    def entry(row: dict[str, Any]) -> AuditEntry:
        if row.get("source") is None:
            return _entry(row, proposition_id=propositions[row["topic"]][row["proposition"]])
        where = {} if row.get("topic") is None else {"topic_id": topics[row["topic"]]}
        return _entry(row, source_id=sources[row["source"]], **where)

    entries = built(table, "audit", entry)
    known: set[tuple[Any, ...]] = set()
    for chunk in bulk.chunks(list({each.batch for each in entries})):
        stored = AuditEntry.objects.using(alias()).filter(batch__in=chunk)
        known.update(stored.values_list(*IDENTITY))
    new = [each for each in entries if attrgetter(*IDENTITY)(each) not in known]
    led = {row[0] for row in known}
    for each in new:
        each.leads = each.batch not in led
        led.add(each.batch)
    return len(AuditEntry.objects.bulk_create(new, batch_size=1000))


def built(table: Table, kind: str, build: Callable[[dict[str, Any]], T]) -> list[T]:
    rows, problems = [], []
    for number, cells in enumerate(zip(*table.values(), strict=True), 1):
        try:
            rows.append(build(dict(zip(table, cells, strict=True))))
        except (KeyError, TypeError, ValueError, InvalidInput) as error:
            problems.append(Problem(number, kind, f"has a missing, unknown or malformed value: {error}"))
    if problems:
        raise InvalidRows(problems)
    return rows


def time_in(row: dict[str, Any], name: str = "time") -> datetime:
    if not 0 <= row[name] <= limits.TIME:
        raise ValueError(name)
    return cast("datetime", as_datetime(row[name]))


def ids_by_key(model: type[Source] | type[Proposition], keys: list[Any], **scope: int) -> dict[str, int]:
    wanted = list({key for key in keys if isinstance(key, str) and not key_fault(key)})
    within = {name: [value] * len(wanted) for name, value in scope.items()}
    return dict(bulk.lookup(model, {**within, "key": wanted}, ["key", "id"]))


def _entry(row: dict[str, Any], **subject: int) -> AuditEntry:
    states = [row["before"], row["after"]]
    # Undoing an entry writes these back.
    if not all(_is_state(state, subject) for state in states):
        raise ValueError("before and after")
    return AuditEntry(
        action=AuditEntry.Action(row["action"]),
        batch=uuid.UUID(str(row["batch"])),
        actor=checked_key(row["actor"], "actor") if row.get("actor") else "",
        reason=checked_text(row.get("reason") or "", "reason"),
        created=time_in(row),
        reverses=uuid.UUID(str(row["reverses"])) if row.get("reverses") else None,
        before=states[0],
        after=states[1],
        undone=row.get("undone") is True,
        **subject,
    )


def _is_state(state: Any, subject: dict[str, int]) -> bool:
    if not isinstance(state, dict):
        return False
    if "source_id" in subject and state.keys() == {"until"}:
        return "topic_id" not in subject and (state["until"] is None or 0 <= state["until"] <= limits.TIME)
    if "source_id" in subject:
        return state in (STATES_ON_A_TOPIC if "topic_id" in subject else STATES_EVERYWHERE)
    return all(
        name in VERDICT_FIELDS
        and (not key_fault(str(cell)) if name == "answer" else abs(cell) < float("inf"))
        for name, cell in state.items()
    )
