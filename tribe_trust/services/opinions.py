"""Casting, changing, withdrawing and bulk-recording opinions."""

import math
import time as clock
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import person_key
from tribe_trust.common.recording import Recorded, one_row
from tribe_trust.exceptions import Conflict
from tribe_trust.fields import VALUE_FIELDS
from tribe_trust.models import Opinion, PastOpinion, Topic
from tribe_trust.queries.scores import PropositionLike, get_topic, proposition_key
from tribe_trust.services.staleness import propositions_changed
from tribe_trust.services.statements import stored_columns, value_table

PAIR = ("proposition", "source")
FIELDS = (*PAIR, "timestamp", *VALUE_FIELDS)

Row = tuple[Any, ...]


def cast(
    topic: Topic | str,
    source: object,
    proposition: PropositionLike,
    answer: object = None,
    *,
    time: datetime | float | None = None,
    **numbers: float | None,
) -> Recorded:
    """Record what a source, a user or a key, says now. Saying the same again changes nothing.

    Instead of an answer or a rating, give `positive` and `negative`, or `belief` and `disbelief`.
    """
    table = {
        "source": [person_key(source)],
        "proposition": [proposition_key(proposition)],
        "time": [clock.time() if time is None else time],
        **value_table(answer, numbers),
    }
    with one_row():
        return record_opinions(topic, table, replace=time is None)


@writer
def record_opinions(
    topic: Topic | str, table: Mapping[str, Any], *, replace: bool = False, by_host: bool = False
) -> Recorded:
    """Record a table of opinions. Of a source's rows on one proposition, the latest counts.

    With `replace`, the last row counts whatever its time, if it differs from the stored one. Only a
    binding, which passes `by_host`, may write to a bound topic.
    """
    topic = get_topic(topic, using=alias())
    _check_writable(topic, by_host)
    return _store(topic.pk, stored_columns(topic, table, "opinions"), replace)


@writer
def withdraw(topic: Topic | str, source: object, proposition: PropositionLike) -> bool:
    """Returns whether there was an opinion to withdraw."""
    topic = get_topic(topic, using=alias())
    _check_writable(topic, by_host=False)
    said = Opinion.objects.filter(
        proposition__topic=topic,
        proposition__key=proposition_key(proposition),
        source__key=person_key(source),
    )
    return bool(withdraw_opinions(said))


@writer
def withdraw_opinions(opinions: QuerySet[Opinion], *, by_host: bool = False) -> int:
    """They stop counting. Those that a verdict has judged stay on their sources' records."""
    pairs = defaultdict(list)
    stated = Opinion.objects.using(alias()).stated().filter(pk__in=opinions.values("pk"))
    for topic_id, *pair in stated.values_list("proposition__topic", *PAIR):
        pairs[topic_id].append(pair)
    withdrawn = 0
    for topic in Topic.objects.using(alias()).filter(pk__in=pairs):
        _check_writable(topic, by_host)
        proposition, source = map(list, zip(*pairs[topic.pk], strict=True))
        blank: dict[str, list[Any]] = {
            "timestamp": [clock.time()] * len(source),
            "answer": [""] * len(source),
        }
        withdrawn += _store(topic.pk, {"proposition": proposition, "source": source, **blank}, True).changed
    return withdrawn


def _check_writable(topic: Topic, by_host: bool) -> None:
    if topic.bound_to and not by_host:
        raise Conflict(f"Topic {topic.name!r} follows {topic.bound_to}; change its opinions there")


def _store(topic_id: int, columns: dict[str, list[Any]], replace: bool) -> Recorded:
    size = len(columns["source"])
    if size > 1:
        columns = _in_index_order(columns, only_last=replace)
    new = bulk.insert(Opinion, columns, unique=PAIR)
    touched = set(columns["proposition"]) if new else set()
    changed: list[Row] = []
    if new < len(columns["source"]):
        nothing = [None] * len(columns["source"])
        rows = list(zip(*(columns.get(field, nothing) for field in FIELDS), strict=True))
        stored = bulk.lookup(Opinion, {field: columns[field] for field in PAIR}, FIELDS, lock=True)
        changed, replaced = _reconcile({row[:2]: row for row in stored}, rows, replace)
        bulk.insert(Opinion, bulk.as_columns(FIELDS, changed), unique=PAIR, update=True)
        bulk.insert(PastOpinion, bulk.as_columns(FIELDS, replaced), unique=FIELDS[:3], update=True)
        touched.update(row[0] for row in (*changed, *replaced))
    propositions_changed(topic_id, touched)
    return Recorded(size, new, len(changed))


def _in_index_order(columns: dict[str, list[Any]], *, only_last: bool) -> dict[str, list[Any]]:
    """It writes faster, and two writers then take their locks in the same order."""
    import numpy as np

    pairs = np.array([columns["source"], columns["proposition"]])
    rows = np.lexsort(pairs)
    order = (rows[np.append(np.diff(pairs[:, rows]).any(0), True)] if only_last else rows).tolist()
    return {field: [cells[row] for row in order] for field, cells in columns.items()}


def _reconcile(stored: dict[Row, Row], rows: list[Row], replace: bool) -> tuple[list[Row], list[Row]]:
    """The opinions that change, and the versions that become history."""
    current, past = dict(stored), {}
    for row in rows:
        pair, timestamp = row[:2], row[2]
        standing = current[pair]
        if replace and row[3:] == standing[3:]:
            continue
        if replace and timestamp <= standing[2]:
            timestamp = max(clock.time(), math.nextafter(standing[2], math.inf))
            row = (*pair, timestamp, *row[3:])
        if timestamp >= standing[2]:
            current[pair] = row
        if timestamp != standing[2]:
            older = standing if timestamp > standing[2] else row
            past[older[:3]] = older
    return [row for pair, row in current.items() if row != stored[pair]], list(past.values())
