"""Writes the results of propositions."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from django.dispatch import Signal
from django.utils import timezone

from tribe_trust import signals
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import after_commit
from tribe_trust.core.model import Arrays
from tribe_trust.models import Proposition, Result, Topic

# A score that moves by less than this share of its scale has not changed for the host.
SCORE_STEP = 1e-3
OLD_FIELDS = ("proposition", "answer", "score", "revision")
NUMBER_COLUMNS = ("probability", "score", "low", "high")


def announce(signal: Signal, topic: Topic, subject: str, changes: Sequence[tuple[str, Any, Any]]) -> None:
    def send(name: str) -> None:
        for key, old, new in changes:
            signal.send_robust(Topic, topic=name, old=old, new=new, **{subject: key})

    if changes:
        after_commit(partial(send, topic.name))


def write_results(
    topic: Topic, columns: Arrays, as_of: datetime, revision: int | None = None
) -> dict[int, int]:
    """Store `Fitted.conclude`'s columns. Returns the live revision that each overwritten result had."""
    keys = dict(bulk.lookup(Proposition, {"id": columns["id"].tolist()}, ["id", "key"]))
    if len(keys) < len(columns["id"]):
        exists = np.isin(columns["id"], list(keys))
        columns = {name: column[exists] for name, column in columns.items()}
    ids = columns["id"].tolist()
    old = {row[0]: row for row in bulk.lookup(Result, {"proposition": ids}, OLD_FIELDS)}
    rows: dict[str, list[Any]] = {
        "proposition": ids,
        "key": [keys[each] for each in ids],
        "answer": [answer or "" for answer in columns["answer"].tolist()],
        **{
            name: columns[name].tolist()
            for name in ("uncertainty", "status", "opinions", "voters", "priority")
        },
        **_numbers(topic, columns),
    }
    constants = {"topic": topic.pk, "revised_at": as_of} | (
        {} if revision is None else {"revision": revision}
    )
    bulk.insert(Result, rows, constants, unique=["proposition"], update=True)

    flipped: dict[str, list[int]] = {}
    for each, answer in zip(ids, rows["answer"], strict=True):
        if each in old and old[each][1] not in ("", answer):
            flipped.setdefault(old[each][1], []).append(each)
    for previous, changed in flipped.items():
        for chunk in bulk.chunks(changed):
            Result.objects.filter(pk__in=chunk).update(previous_answer=previous, flipped_at=timezone.now())
    if signals.answer_changed.has_listeners(Topic):
        announce(signals.answer_changed, topic, "proposition", _changes(topic, rows, old))
    return {each: row[3] for each, row in old.items()}


def _numbers(topic: Topic, columns: Arrays) -> dict[str, list[Any]]:
    filled, nothing = topic.rules.columns, [None] * len(columns["id"])
    return {name: columns[name].tolist() if name in filled else nothing for name in NUMBER_COLUMNS}


def _changes(
    topic: Topic, rows: dict[str, list[Any]], old: dict[int, tuple[Any, ...]]
) -> list[tuple[str, Any, Any]]:
    kind, changes = topic.rules, []
    for each, key, now in zip(rows["proposition"], rows["key"], rows[kind.main], strict=True):
        before = old[each][OLD_FIELDS.index(kind.main)] if each in old else None
        before, now = (None if value == "" else value for value in (before, now))
        if before != now and kind.distance(before, now) >= SCORE_STEP:
            changes.append((key, before, now))
    return changes
