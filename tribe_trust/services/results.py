"""Writes the results of propositions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db.models import Case, Value, When
from django.dispatch import Signal
from django.utils import timezone

from tribe_trust import signals
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import after_commit
from tribe_trust.core.model import Arrays
from tribe_trust.models import Change, Proposition, Result, Status, Topic
from tribe_trust.queries.overview import recently

# A score that moves by less than this share of its scale has not changed for the host.
SCORE_STEP = 1e-3
NUMBERS = ("probability", "score", "low", "high")
SHARED = ("uncertainty", "status", "opinions", "voters", "priority")
FIELDS = ("answer", *SHARED, *NUMBERS)

# Results' fields, by proposition.
Rows = dict[int, dict[str, Any]]


def announce(signal: Signal, topic: Topic, subject: str, changes: Sequence[tuple[str, Any, Any]]) -> None:
    def send(name: str) -> None:
        for key, old, new in changes:
            signal.send_robust(Topic, topic=name, old=old, new=new, **{subject: key})

    if changes:
        after_commit(partial(send, topic.name))


def as_rows(topic: Topic, columns: Arrays) -> Rows:
    """From `Fitted.conclude`'s columns."""
    filled, nothing = topic.rules.columns, [None] * len(columns["id"])
    cells = [
        [answer or "" for answer in columns["answer"].tolist()],
        *(columns[name].tolist() for name in SHARED),
        *(columns[name].tolist() if name in filled else nothing for name in NUMBERS),
    ]
    rows = zip(columns["id"].tolist(), *cells, strict=True)
    found = {row[0]: dict(zip(FIELDS, row[1:], strict=True)) for row in rows}
    for row in found.values():
        # These would only repeat the topic's prior, and pass for a rating.
        if not row["opinions"] and row["status"] != Status.SETTLED:
            row |= dict.fromkeys(NUMBERS)
    return found


def stored_results(ids: Sequence[int]) -> Rows:
    names = ("revision", *FIELDS)
    rows = bulk.lookup(Result, {"proposition": ids}, ["proposition", *names])
    return {row[0]: dict(zip(names, row[1:], strict=True)) for row in rows}


def revisions(rows: Rows) -> dict[int, int]:
    return {each: row["revision"] for each, row in rows.items()}


def locked_keys(ids: Sequence[int], lock: bulk.Lock = "change") -> dict[int, str]:
    """Whoever writes a result holds its proposition."""
    return dict(bulk.lookup(Proposition, {"id": sorted(ids)}, ["id", "key"], lock=lock))


def write_unless_revised(topic: Topic, rows: Rows, seen: dict[int, int], *, live: bool) -> list[int]:
    """Store results that were computed with no lock held, after `seen` was read.

    Returns those that someone else has written since, which are left as they are.
    """
    keys = locked_keys(list(rows))
    old = stored_results(list(keys))
    overtaken = {each for each, revision in revisions(old).items() if revision != seen.get(each)}
    write_results(topic, {each: rows[each] for each in keys if each not in overtaken}, keys, old, live=live)
    return list(overtaken)


def write_results(topic: Topic, rows: Rows, keys: dict[int, str], old: Rows, *, live: bool) -> None:
    """`live` results come from stored trust, so they count towards the next refit."""
    ids, now = list(rows), timezone.now()
    before = [old.get(each, {}) for each in ids]
    columns: bulk.Columns = {
        "proposition": ids,
        "key": [keys[each] for each in ids],
        "revision": [row.get("revision", 0) + 1 for row in before],
        **{name: [row[name] for row in rows.values()] for name in FIELDS},
    }
    bulk.insert(Result, columns, {"topic": topic.pk, "revised_at": now}, unique=["proposition"], update=True)
    flipped: dict[str, list[int]] = {}
    for each, was in zip(ids, before, strict=True):
        if was.get("answer", "") not in ("", rows[each]["answer"]):
            flipped.setdefault(was["answer"], []).append(each)
    for previous, changed in flipped.items():
        original = Case(When(flipped_at__gte=recently(), then="original_answer"), default=Value(previous))
        Result.objects.filter(pk__in=changed).update(
            previous_answer=previous, original_answer=original, flipped_at=now
        )
    if live:
        changes = [
            (
                each,
                rows[each]["opinions"] - was.get("opinions", 0),
                was.get("status", ""),
                rows[each]["status"],
            )
            for each, was in zip(ids, before, strict=True)
        ]
        names = ("proposition", "opinions", "old_status", "new_status")
        bulk.insert(Change, bulk.as_columns(names, changes), {"topic": topic.pk})
    if signals.answer_changed.has_listeners(Topic):
        announce(signals.answer_changed, topic, "proposition", _changes(topic, rows, keys, old))


def _changes(topic: Topic, rows: Rows, keys: dict[int, str], old: Rows) -> list[tuple[str, Any, Any]]:
    kind, changes = topic.rules, []
    for each, row in rows.items():
        values = old.get(each, {}).get(kind.main), row[kind.main]
        before, now = (None if value == "" else value for value in values)
        if before != now and kind.distance(before, now) >= SCORE_STEP:
            changes.append((keys[each], before, now))
    return changes
