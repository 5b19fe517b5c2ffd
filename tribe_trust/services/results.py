"""Writes the results of propositions."""

from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from tribe_trust.common.db import bulk
from tribe_trust.models import Change, Result, Status, Topic
from tribe_trust.services import disclosing, events, notices, reputations
from tribe_trust.services.stored import Row, Rows, Stored, read_stored, result_fields

# A score that moves by less than this share of its scale has not changed for the host.
SCORE_STEP = 1e-3


def write_unless_revised(
    topic: Topic, rows: Rows, seen: dict[int, int], *, live: bool, relearned: bool = False
) -> list[int]:
    """Store results that were computed with no lock held, after `seen` was read.

    Returns those that someone else has written since, which are left as they are.
    """
    old = read_stored(topic, list(rows), "change")
    overtaken = {each for each, revision in old.revisions.items() if revision != seen.get(each)}
    rows = {each: rows[each] for each in old.keys if each not in overtaken}
    write_results(topic, rows, old, live=live, relearned=relearned)
    return list(overtaken)


def write_results(topic: Topic, rows: Rows, old: Stored, *, live: bool, relearned: bool = False) -> None:
    """`live` results come from stored trust, so they count towards the next refit."""
    before = {each: old.results.get(each, {}) for each in rows}
    flipped = {
        each for each, was in before.items() if was.get("answer", "") not in ("", rows[each]["answer"])
    }
    _store(topic, {each: row for each, row in rows.items() if each not in flipped}, old, flipped=False)
    _store(topic, {each: rows[each] for each in flipped}, old, flipped=True)
    disclosing.write(topic, disclosing.due(topic, rows, old.shown, relearned=relearned))
    if live:
        changes = [
            (
                each,
                rows[each]["opinions"] - was.get("opinions", 0),
                was.get("status", ""),
                rows[each]["status"],
            )
            for each, was in before.items()
        ]
        names = ("proposition", "opinions", "old_status", "new_status")
        bulk.insert(Change, bulk.as_columns(names, changes), {"topic": topic.pk})
        reputations.shift(topic, rows, old)
    events.record_changes("answer_changed", topic, "proposition", _changes(topic, rows, old))
    passed = (
        (old.keys[each], not row["hidden"], row["hidden"])
        for each, row in rows.items()
        if "hidden" in row and row["hidden"] != bool(before[each].get("hidden"))
    )
    events.record_changes("hidden_changed", topic, "proposition", passed)
    if topic.rules.hides:
        cases = {each: _case(row) for each, row in rows.items() if _case(row) != _case(before[each])}
        notices.cases_changed(topic, cases)


def _case(row: Row) -> tuple[bool, bool]:
    """Whether it is hidden, and whether a person decided that."""
    return bool(row.get("hidden")), row.get("status") == Status.SETTLED


def _store(topic: Topic, rows: Rows, old: Stored, *, flipped: bool) -> None:
    if not rows:
        return
    before, now = [old.results.get(each, {}) for each in rows], timezone.now()
    constants = {"topic": topic.pk, "revised_at": now}
    columns: dict[str, list[Any]] = {
        "proposition": list(rows),
        "key": [old.keys[each] for each in rows],
        "revision": [row.get("revision", 0) + 1 for row in before],
        **{name: [row[name] for row in rows.values()] for name in result_fields(topic)},
    }
    if flipped:
        constants["flipped_at"] = now
        columns["previous_answer"] = [row["answer"] for row in before]
        columns["original_answer"] = [row["first_answer"] or row["answer"] for row in before]
    bulk.insert(Result, columns, constants, unique=["proposition"], update=True)


def _changes(topic: Topic, rows: Rows, old: Stored) -> Iterator[tuple[str, Any, Any]]:
    kind = topic.rules
    for each, row in rows.items():
        values = old.results.get(each, {}).get(kind.main), row[kind.main]
        before, now = (None if value == "" else value for value in values)
        if before != now and kind.distance(before, now) >= SCORE_STEP:
            yield old.keys[each], before, now
