"""Settling and unsettling propositions."""

import time as clock
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Unpack

from django.db.models import QuerySet

from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, lock, writer
from tribe_trust.common.imports import layers
from tribe_trust.common.people import Person
from tribe_trust.common.recording import Recorded, one_row
from tribe_trust.fields import VALUE_FIELDS
from tribe_trust.models import AuditEntry, Proposition, Result, Topic, Verdict
from tribe_trust.queries.scores import PropositionLike, proposition_key
from tribe_trust.services.audit import Audit, Snapshot
from tribe_trust.services.staleness import propositions_changed
from tribe_trust.services.statements import Answer, Numbers, Table, stored_columns, value_table
from tribe_trust.services.topics import kept

VERDICT_FIELDS = (*VALUE_FIELDS, "timestamp", "recorded")


@writer
def settle(
    topic: Topic | str,
    proposition: PropositionLike,
    answer: Answer = None,
    *,
    by: "Person | None" = None,
    reason: str = "",
    time: datetime | float | None = None,
    **numbers: Unpack[Numbers],
) -> AuditEntry | None:
    """Establish the truth, in any form that `cast` takes. Returns None if that was the verdict already."""
    audit = Audit(by, reason)
    table = {
        "proposition": [proposition_key(proposition)],
        "time": [clock.time() if time is None else time],
        **value_table(answer, numbers),
    }
    with one_row():
        _record(topic, table, audit, replace=True)
    return audit.entry()


@writer
def unsettle(
    topic: Topic | str, proposition: PropositionLike, *, by: "Person | None" = None, reason: str = ""
) -> AuditEntry | None:
    found = Proposition.objects.filter(topic=kept(topic), key=proposition_key(proposition))
    return unsettle_propositions(found, by=by, reason=reason)


@writer
def unsettle_propositions(
    propositions: QuerySet[Proposition], *, by: "Person | None" = None, reason: str = ""
) -> AuditEntry | None:
    """As one action, on however many topics."""
    audit, by_topic = Audit(by, reason), defaultdict(list)
    for name, proposition_id in propositions.using(alias()).values_list("topic__name", "id"):
        by_topic[name].append(proposition_id)
    for name, ids in sorted(by_topic.items()):
        topic = kept(name)
        set_verdicts(topic, stored_verdicts(topic.pk, ids), {each: {} for each in ids}, audit)
    return audit.entry()


@writer
def record_verdicts(
    topic: Topic | str,
    table: Table,
    *,
    by: "Person | None" = None,
    reason: str = "",
    replace: bool = False,
) -> Recorded:
    """Record a table of verdicts. A blank row changes nothing.

    Nor does one older than the stored verdict, unless `replace` lets any different value count.
    """
    return _record(topic, table, Audit(by, reason), replace)


def _record(topic: Topic | str, table: Table, audit: Audit, replace: bool) -> Recorded:
    topic = kept(topic)
    columns = stored_columns(topic, table, "verdicts")
    given: dict[int, Snapshot] = {}
    for cells in zip(*columns.values(), strict=True):
        verdict = as_snapshot(columns, cells)
        key = verdict.pop("proposition")
        if _value(verdict) and not is_older(verdict, given.get(key, {})):
            given[key] = verdict
    stored, wanted = stored_verdicts(topic.pk, list(given)), {}
    reopenable, reopened = topic.rules.reopenable, _reopened(topic, list(given))
    for key, verdict in given.items():
        if not (replace and stored[key]):
            if not is_older(verdict, stored[key]):
                wanted[key] = verdict
        elif key in reopened or stored[key].get("answer") != verdict.get("answer", "") == reopenable:
            # It answers every report so far, or those since the first verdict would reopen the case at once.
            wanted[key] = verdict | {"timestamp": clock.time()}
        elif _value(verdict) != _value(stored[key]):
            # A correction keeps the first time: whoever voted since had seen a verdict.
            first = stored[key]["timestamp"]
            wanted[key] = verdict | {"timestamp": stored[key]["recorded"] if first == UNKNOWN_TIME else first}
        else:
            # Nothing changes, but the verdict no longer rests on an import alone.
            wanted[key] = stored[key]
    changed = set_verdicts(topic, stored, wanted, audit)
    new = sum(not stored[key] for key in changed)
    return Recorded(len(columns["proposition"]), new, len(changed) - new)


def _reopened(topic: Topic, ids: list[int]) -> set[int]:
    rows = bulk.lookup(
        Result, {"proposition": ids if topic.rules.reopenable else []}, ["proposition", "reopened"]
    )
    return {each for each, reopened in rows if reopened}


def _value(verdict: Snapshot) -> Snapshot:
    return {field: verdict[field] for field in VALUE_FIELDS if field in verdict}


def as_snapshot(fields: Iterable[str], cells: Iterable[Any]) -> Snapshot:
    return {field: cell for field, cell in zip(fields, cells, strict=True) if cell not in (None, "")}


def is_older(verdict: Snapshot, than: Snapshot) -> bool:
    """One that is dated ahead was stored under a wrong clock, and must not outlast its correction."""
    return bool(verdict["timestamp"] < than.get("timestamp", UNKNOWN_TIME) <= clock.time())


def lock_verdicts(topic_id: int) -> None:
    """All of the topic's: a row lock would let two first verdicts both be logged as the first."""
    lock("verdicts", [topic_id])


def stored_verdicts(topic_id: int, ids: list[int]) -> dict[int, Snapshot]:
    """It locks them."""
    lock_verdicts(topic_id)
    rows = bulk.lookup(Verdict, {"proposition": ids}, ["proposition", *VERDICT_FIELDS])
    return {key: {} for key in ids} | {row[0]: as_snapshot(VERDICT_FIELDS, row[1:]) for row in rows}


def set_verdicts(
    topic: Topic, stored: dict[int, Snapshot], wanted: dict[int, Snapshot], audit: Audit
) -> list[int]:
    """Returns the propositions whose verdict changed."""
    now = clock.time()
    complete = {
        key: verdict and {"recorded": stored[key].get("recorded", now), **verdict}
        for key, verdict in wanted.items()
    }
    changed = {key: verdict for key, verdict in complete.items() if verdict != stored[key]}
    stated = {key: {"answer": "", **verdict} for key, verdict in changed.items() if verdict}
    columns = {field: [verdict.get(field) for verdict in stated.values()] for field in VERDICT_FIELDS}
    bulk.insert(Verdict, {"proposition": list(stated), **columns}, unique=["proposition"], update=True)
    for chunk in bulk.chunks([key for key in changed if key not in stated]):
        Verdict.objects.filter(pk__in=chunk).delete()
    layers.overrule(Verdict, bulk.lookup(Verdict, {"proposition": list(wanted)}, ["proposition", "imports"]))
    settled, unsettled = AuditEntry.Action.SETTLE, AuditEntry.Action.UNSETTLE
    audit.log(
        "proposition",
        [(key, settled if new else unsettled, stored[key], new) for key, new in changed.items()],
    )
    propositions_changed(topic, changed, refit=True)
    return list(changed)
