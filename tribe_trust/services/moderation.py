"""Verdicts and the standing of sources. Each change is audited and can be undone."""

import time as clock
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from django.utils import timezone

from tribe_trust import limits
from tribe_trust.clock import UNKNOWN_TIME
from tribe_trust.db import bulk
from tribe_trust.db.transactions import alias, lock, writer
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.keys import UNSTORABLE
from tribe_trust.models import AuditEntry, Proposition, Source, Topic, Verdict
from tribe_trust.models.facts import VALUE_FIELDS
from tribe_trust.people import person_key
from tribe_trust.queries.scores import get_topic, proposition_key
from tribe_trust.services.opinions import Recorded
from tribe_trust.services.staleness import propositions_changed, sources_changed
from tribe_trust.services.statements import one_row, stored_columns, value_table

Action = AuditEntry.Action
# A verdict's filled fields, or a source's changed flag. No verdict is {}.
Snapshot = dict[str, Any]

VERDICT_FIELDS = (*VALUE_FIELDS, "timestamp", "recorded")
STANDING = {
    ("banned", True): Action.BAN,
    ("banned", False): Action.UNBAN,
    ("vouched", True): Action.VOUCH,
    ("vouched", False): Action.UNVOUCH,
}


class Audit:
    """One moderator's action, which may touch many rows."""

    def __init__(self, by: object, reason: str) -> None:
        if len(reason) > limits.REASON_LENGTH or UNSTORABLE.search(reason):
            raise InvalidInput(f"reason must be text of at most {limits.REASON_LENGTH} characters", "reason")
        self.batch = uuid.uuid4()
        self.actor = "" if by is None else person_key(by, "by")
        self.reason = reason

    def log(self, subject: str, changes: list[tuple[int, str, Snapshot, Snapshot]]) -> None:
        names = (subject, "action", "before", "after")
        bulk.insert(
            AuditEntry,
            {name: [change[index] for change in changes] for index, name in enumerate(names)},
            {**vars(self), "created": timezone.now(), "undone": False},
        )

    def entry(self) -> AuditEntry | None:
        return AuditEntry.objects.using(alias()).filter(batch=self.batch).first()


@writer
def settle(
    topic: Topic | str,
    proposition: object,
    answer: object = None,
    *,
    by: object = None,
    reason: str = "",
    time: datetime | float | None = None,
    **numbers: float | None,
) -> AuditEntry | None:
    """Establish the truth, in any form that `cast` takes. Returns None if that was the verdict already."""
    topic, audit = get_topic(topic, using=alias()), Audit(by, reason)
    table = {
        "proposition": [proposition_key(proposition)],
        "time": [clock.time() if time is None else time],
        **value_table(answer, numbers),
    }
    with one_row():
        ((proposition_id, verdict),) = _verdicts_in(topic, table).items()
    stored = _stored_verdicts(topic.pk, [proposition_id])
    standing = stored[proposition_id]
    if time is None and standing and _value(standing) == _value(verdict):
        return None
    _set_verdicts(topic.pk, stored, {proposition_id: verdict}, audit)
    return audit.entry()


@writer
def unsettle(
    topic: Topic | str, proposition: object, *, by: object = None, reason: str = ""
) -> AuditEntry | None:
    topic, audit = get_topic(topic, using=alias()), Audit(by, reason)
    found = Proposition.objects.using(alias()).filter(topic=topic, key=proposition_key(proposition))
    stored = _stored_verdicts(topic.pk, list(found.values_list("id", flat=True)))
    _set_verdicts(topic.pk, stored, {proposition_id: {} for proposition_id in stored}, audit)
    return audit.entry()


@writer
def record_verdicts(
    topic: Topic | str, table: Mapping[str, Any], *, by: object = None, reason: str = "", audited: bool = True
) -> Recorded:
    """Record a table of verdicts. A blank row, or one older than the stored verdict, changes nothing.

    `audited=False` is for restoring a backup, which brings its own audit entries.
    """
    topic = get_topic(topic, using=alias())
    given = _verdicts_in(topic, table)
    stored = _stored_verdicts(topic.pk, list(given))
    wanted = {key: verdict for key, verdict in given.items() if not _older(verdict, stored[key])}
    changed = _set_verdicts(topic.pk, stored, wanted, Audit(by, reason) if audited else None)
    new = sum(not stored[key] for key in changed)
    return Recorded(len(table["proposition"]), new, len(changed) - new)


def ban(*sources: object, by: object = None, reason: str = "") -> AuditEntry | None:
    """Make these sources, users or keys count for nothing, on every topic."""
    return _moderate(sources, "banned", True, by, reason)


def unban(*sources: object, by: object = None, reason: str = "") -> AuditEntry | None:
    return _moderate(sources, "banned", False, by, reason)


def vouch(*sources: object, by: object = None, reason: str = "") -> AuditEntry | None:
    """Declare these sources honest, on every topic."""
    return _moderate(sources, "vouched", True, by, reason)


def unvouch(*sources: object, by: object = None, reason: str = "") -> AuditEntry | None:
    return _moderate(sources, "vouched", False, by, reason)


@writer
def undo(entry: AuditEntry, *, by: object = None, reason: str = "") -> AuditEntry | None:
    """Reverse the whole action that this entry is part of, except where it has been overruled since."""
    audit = Audit(by, reason)
    batch = AuditEntry.objects.using(alias()).filter(batch=entry.batch)
    entries = list(
        batch.select_for_update(of=["self"]).values(
            "proposition__topic", "proposition", "source", "before", "after", "undone"
        )
    )
    if not entries:
        raise NotFound("That audit entry no longer exists")
    if all(each["undone"] for each in entries):
        return None
    if topic_id := entries[0]["proposition__topic"]:
        stored = _stored_verdicts(topic_id, [each["proposition"] for each in entries])
        wanted = {
            each["proposition"]: each["before"]
            for each in entries
            if stored[each["proposition"]] == each["after"]
        }
        _check_answers_exist(topic_id, wanted.values())
        _set_verdicts(topic_id, stored, wanted, audit)
    else:
        ((flag, value),) = entries[0]["before"].items()
        _set_standing([each["source"] for each in entries], flag, value, audit)
    if (reversal := audit.entry()) is None:
        raise Conflict("That action has been overruled since, so there is nothing left to undo")
    batch.update(undone=True)
    return reversal


def _value(verdict: Snapshot) -> Snapshot:
    return {field: verdict[field] for field in VALUE_FIELDS if field in verdict}


def _filled(fields: Iterable[str], cells: Iterable[Any]) -> Snapshot:
    return {field: cell for field, cell in zip(fields, cells, strict=True) if cell not in (None, "")}


def _older(verdict: Snapshot, than: Snapshot) -> bool:
    return bool(verdict["timestamp"] < than.get("timestamp", UNKNOWN_TIME))


def _verdicts_in(topic: Topic, table: Mapping[str, Any]) -> dict[int, Snapshot]:
    columns = stored_columns(topic, table, "verdicts")
    latest: dict[int, Snapshot] = {}
    for cells in zip(*columns.values(), strict=True):
        verdict = _filled(columns, cells)
        proposition_id = verdict.pop("proposition")
        if _value(verdict) and not _older(verdict, latest.get(proposition_id, {})):
            latest[proposition_id] = verdict
    return latest


def _stored_verdicts(topic_id: int, ids: list[int]) -> dict[int, Snapshot]:
    # A row lock would not stop two first verdicts from both being logged as the first.
    lock("verdicts", [topic_id])
    rows = bulk.lookup(Verdict, {"proposition": ids}, ["proposition", *VERDICT_FIELDS])
    return {key: {} for key in ids} | {row[0]: _filled(VERDICT_FIELDS, row[1:]) for row in rows}


def _check_answers_exist(topic_id: int, verdicts: Iterable[Snapshot]) -> None:
    topic = Topic.objects.using(alias()).get(pk=topic_id)
    values = [_value(verdict) for verdict in verdicts if verdict]
    table = {field: [value.get(field) for value in values] for field in VALUE_FIELDS}
    table["answer"] = [value.get("answer", value.get("rating")) for value in values]
    from tribe_trust.core.statements import read_statements

    try:
        read_statements(
            table | {"proposition": ["-"] * len(values)}, "verdicts", scale=topic.scale, answers=topic.answers
        )
    except InvalidInput:
        raise Conflict("The earlier verdict no longer fits the topic's answers or scale") from None


def _set_verdicts(
    topic_id: int, stored: dict[int, Snapshot], wanted: dict[int, Snapshot], audit: Audit | None
) -> list[int]:
    now = clock.time()
    complete = {
        key: verdict and {"recorded": stored[key].get("recorded", now), **verdict}
        for key, verdict in wanted.items()
    }
    changed = {key: verdict for key, verdict in complete.items() if verdict != stored[key]}
    kept = {key: {"answer": "", **verdict} for key, verdict in changed.items() if verdict}
    columns = {field: [verdict.get(field) for verdict in kept.values()] for field in VERDICT_FIELDS}
    bulk.insert(Verdict, {"proposition": list(kept), **columns}, unique=["proposition"], update=True)
    for chunk in bulk.chunks([key for key in changed if key not in kept]):
        Verdict.objects.filter(pk__in=chunk).delete()
    if audit:
        audit.log(
            "proposition",
            [
                (key, Action.SETTLE if new else Action.UNSETTLE, stored[key], new)
                for key, new in changed.items()
            ],
        )
    propositions_changed(topic_id, changed, refit=True)
    return list(changed)


@writer
def _moderate(
    sources: Iterable[object], flag: str, value: bool, by: object, reason: str
) -> AuditEntry | None:
    audit = Audit(by, reason)
    keys = {each.key if isinstance(each, Source) else person_key(each) for each in sources}
    _set_standing(
        bulk.ids_for(Source, sorted(keys), None, {"vouched": False, "banned": False}), flag, value, audit
    )
    return audit.entry()


def _set_standing(source_ids: list[int], flag: str, value: bool, audit: Audit) -> None:
    rows = bulk.lookup(Source, {"id": sorted(source_ids)}, ["id", flag], lock=True)
    changed = [source_id for source_id, current in rows if bool(current) != value]
    for chunk in bulk.chunks(changed):
        Source.objects.filter(id__in=chunk).update(**{flag: value})
        sources_changed(chunk)
    audit.log("source", [(each, STANDING[flag, value], {flag: not value}, {flag: value}) for each in changed])
