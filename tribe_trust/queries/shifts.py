"""What it means that a result has changed, for the preview of a ban and for the log."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from tribe_trust.common.db import bulk
from tribe_trust.models import Result, Status, Topic

if TYPE_CHECKING:
    from tribe_trust.core.model import Arrays

# A score has changed once it moves by this share of its scale.
NOTICEABLE = 0.01
# Points have no scale. With this one they have changed once they move by a tenth, which is what pages show.
POINTS_SCALE = 10


class Outcome(NamedTuple):
    """`main` is the answer or the score. Only a vote topic has points, and its hot order follows them."""

    main: str | float | None
    points: float | None = None


class Shift(NamedTuple):
    proposition: int
    before: Outcome
    after: Outcome
    size: float


def outcomes(topic: Topic, columns: "Arrays") -> dict[int, Outcome]:
    """Of the propositions without a verdict, from the columns of `Fitted.conclude`."""
    kind, ids = topic.rules, columns["id"].tolist()
    points = columns["points"].tolist() if "points" in columns else [None] * len(ids)
    # With no opinion that counts, a score would only repeat the topic's prior, so none is stored.
    rated = (columns["opinions"] > 0) | bool(kind.unrated)
    mains = [main if kept else None for main, kept in zip(columns[kind.main].tolist(), rated, strict=True)]
    rows = zip(ids, columns["status"], mains, points, strict=True)
    return {pk: Outcome(main, net) for pk, status, main, net in rows if status != Status.SETTLED}


def shifts(topic: Topic, before: Mapping[int, Outcome], after: Mapping[int, Outcome]) -> list[Shift]:
    """Those that are noticeable."""
    kind, found = topic.rules, []
    for pk, old in before.items():
        new = after.get(pk, old)
        size = 0.0 if old.main == new.main else kind.distance(old.main, new.main)
        size = max(size, abs((new.points or 0) - (old.points or 0)) / POINTS_SCALE)
        if size >= NOTICEABLE:
            found.append(Shift(pk, old, new, size))
    return found


def shifts_from_stored(topic: Topic, columns: "Arrays") -> list[Shift]:
    after, found = outcomes(topic, columns), []
    for chunk in bulk.chunks(list(after)):
        rows = bulk.lookup(Result, {"proposition": chunk}, ["proposition", topic.rules.main, "points"])
        before = {pk: Outcome(None if main == "" else main, points) for pk, main, points in rows}
        found += shifts(topic, before, after)
    return found
