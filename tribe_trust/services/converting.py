"""Turns a choice whose answers are numbers into a rating, and back."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from tribe_trust.common import limits
from tribe_trust.common.db.transactions import alias
from tribe_trust.models import AuditEntry, Opinion, PastOpinion, Topic, Verdict

STATEMENTS = (Verdict, Opinion, PastOpinion)


def implied_settings(topic: Topic, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The scale that a choice's answers span, or the answers that a rating was given, unless it is given."""
    from tribe_trust.common.columns import text_of

    turn = topic.kind, changes.get("kind")
    if turn == ("choice", "rating") and not changes.get("scale"):
        numbers = _numbers(topic.answers)
        if numbers and len(numbers) == len(topic.answers):
            return {"scale": (min(numbers.values()), max(numbers.values()))}
    if turn == ("rating", "choice") and topic.scale and not changes.get("answers"):
        low, high = topic.scale
        steps = range(math.ceil(low), math.floor(high) + 1) if high - low < limits.ANSWERS else ()
        return {"answers": [text_of(each) for each in sorted({*steps, *_ratings(topic)})]}
    return {}


def convert(topic: Topic, old_kind: str, old_answers: list[str]) -> None:
    """Restates what was said for the topic's new kind. What cannot be restated stays, and so does not fit."""
    if (old_kind, topic.kind) == ("choice", "rating"):
        for answer, rating in _numbers(old_answers).items():
            _restate(topic, {"answer": answer}, {"rating": rating})
    elif (old_kind, topic.kind) == ("rating", "choice"):
        for answer, rating in _numbers(topic.answers).items():
            _restate(topic, {"rating": rating}, {"answer": answer})


def _restate(topic: Topic, old: dict[str, Any], new: dict[str, Any]) -> None:
    for model in STATEMENTS:
        model.objects.filter(proposition__topic=topic, **old).update(**{"answer": "", "rating": None} | new)
    # The log's copies of verdicts follow, so that they can still be undone.
    ((field, value),) = old.items()
    for side in ("before", "after"):
        copied = AuditEntry.objects.filter(proposition__topic=topic, **{f"{side}__has_key": field})
        entries = [each for each in copied.only(side).iterator() if getattr(each, side)[field] == value]
        for entry in entries:
            copy = getattr(entry, side)
            del copy[field]
            copy.update(new)
        AuditEntry.objects.bulk_update(entries, [side], batch_size=500)


def _numbers(answers: Iterable[str]) -> dict[str, float]:
    """Of those that are numbers. "7" and "007" are different answers, so only the first of them is one."""
    found: dict[float, str] = {}
    for answer in answers:
        try:
            found.setdefault(float(answer), answer)
        except ValueError:
            continue
    return {answer: number for number, answer in found.items() if math.isfinite(number)}


def _ratings(topic: Topic) -> set[float]:
    """It stops just past the most answers that a topic can have."""
    found: set[float] = set()
    for model in STATEMENTS:
        said: Any = model.objects.using(alias()).filter(proposition__topic=topic, rating__isnull=False)
        found.update(said.values_list("rating", flat=True).distinct()[: limits.ANSWERS + 1])
    return found
