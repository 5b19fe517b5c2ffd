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
from tribe_trust.core.method import Arrays
from tribe_trust.models import Proposition, Result, Topic

# A score that moves by less than this share of its scale has not changed for the host.
SCORE_STEP = 1e-3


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
    old = {
        row[0]: row
        for row in bulk.lookup(Result, {"proposition": ids}, ["proposition", "answer", "score", "revision"])
    }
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
    nothing = [None] * len(columns["id"])
    if topic.scale:
        return {"probability": nothing, **{name: columns[name].tolist() for name in ("score", "low", "high")}}
    numbers = {
        "probability": columns["probability"].tolist(),
        "score": nothing,
        "low": nothing,
        "high": nothing,
    }
    if topic.is_yes_no:
        yes, reach = columns["distribution"][:, 0], columns["uncertainty"] / 2
        bounds = {"score": yes, "low": yes - reach, "high": yes + reach}
        numbers |= {name: bound.clip(0, 1).tolist() for name, bound in bounds.items()}
    return numbers


def _changes(
    topic: Topic, rows: dict[str, list[Any]], old: dict[int, tuple[Any, ...]]
) -> list[tuple[str, Any, Any]]:
    changes = []
    for each, key, answer, score in zip(
        *(rows[name] for name in ("proposition", "key", "answer", "score")), strict=True
    ):
        _, old_answer, old_score, _ = old.get(each, (each, "", None, 0))
        if not topic.scale:
            if answer != old_answer:
                changes.append((key, old_answer or None, answer or None))
        elif old_score is None or abs(score - old_score) >= SCORE_STEP * (topic.scale[1] - topic.scale[0]):
            changes.append((key, old_score, score))
    return changes
