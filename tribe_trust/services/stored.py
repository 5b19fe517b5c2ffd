"""Results as rows: those that were just concluded, and those that are stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import connection
from tribe_trust.models import Disclosure, Proposition, Status, Topic
from tribe_trust.queries.cases import severities
from tribe_trust.queries.overview import recently
from tribe_trust.queries.scores import least_voters
from tribe_trust.storage.results import result_rows

if TYPE_CHECKING:
    from tribe_trust.core.model import Arrays

NUMBERS = ("probability", "score", "low", "high")
SHARED = ("uncertainty", "status", "opinions", "counted", "priority")
EVIDENCE = ("weight", "total", "squares")
# Each refit moves every number a little. A table with more than EXACT_ROWS keeps the old number while it is
# within this share of the new one, or of 1.
TOLERANCE = 0.002
EXACT_ROWS = 500

Row = dict[str, Any]
# By proposition.
Rows = dict[int, Row]


def own_fields(topic: Topic) -> list[str]:
    """The fields of `Result` that only this topic's kind fills."""
    kind = topic.rules
    return [name for name in kind.columns if name not in ("answer", *NUMBERS)] + ["hidden"] * kind.hides


def result_fields(topic: Topic) -> list[str]:
    return ["answer", *SHARED, *NUMBERS, *own_fields(topic), *EVIDENCE, "fingerprint"]


def shown_fields(topic: Topic) -> list[str]:
    """Of `Disclosure`."""
    return [name for name in result_fields(topic) if hasattr(Disclosure, name)] + ["voters", "distribution"]


def as_rows(topic: Topic, columns: "Arrays", old: "Stored") -> Rows:
    """From `Fitted.conclude`'s columns. On a secret topic, each row has all of `shown_fields` too."""
    kind, size = topic.rules, len(columns["id"])
    filled = {*SHARED, *kind.columns, *own_fields(topic)}
    cells: dict[str, list[Any]] = {
        name: columns[name].tolist() if name in filled else [None] * size for name in result_fields(topic)
    }
    for at, each in enumerate(columns["id"].tolist() if old.severities else ()):
        cells["priority"][at] *= old.severities.get(each, 1)
    cells["answer"] = [answer or "" for answer in columns["answer"].tolist()]
    for name, column in zip(
        EVIDENCE, columns["evidence"].T.tolist() if "evidence" in columns else (), strict=False
    ):
        cells[name] = [cell if cell == cell else None for cell in column]
    cells["fingerprint"] = (
        list(map(bytes, columns["fingerprint"])) if "fingerprint" in columns else [b""] * size
    )
    if least_voters(topic):
        cells["voters"] = cells["opinions"]
        cells["distribution"] = columns["distribution"].tolist() if "distribution" in columns else [[]] * size
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    for row in () if kind.unrated else rows:
        # These would only repeat the topic's prior, and pass for a rating.
        if not row["opinions"] and row["status"] != Status.SETTLED:
            row |= dict.fromkeys(NUMBERS)
    return dict(zip(columns["id"].tolist(), rows, strict=True))


def moved(old: Row, new: Row, tolerance: float) -> bool:
    """In any of the fields that both have."""
    for name in old.keys() & new.keys():
        cell = new[name]
        if not (isinstance(cell, float) and isinstance(old[name], float)):
            # The distribution moves with the probability.
            if cell != old[name] and name != "distribution":
                return True
        # `hot` is a logarithm, and grows with the date.
        elif abs(cell - old[name]) > tolerance * (1 if name == "hot" else max(1, abs(cell))):
            return True
    return False


@dataclass
class Stored:
    """By proposition. Only `keys` has all that exist."""

    keys: dict[int, str] = field(default_factory=dict)
    authors: dict[int, int] = field(default_factory=dict)
    severities: dict[int, float] = field(default_factory=dict)
    results: Rows = field(default_factory=dict)
    shown: Rows = field(default_factory=dict)

    @property
    def revisions(self) -> dict[int, int]:
        return {each: row["revision"] for each, row in self.results.items()}


def read_stored(topic: Topic, ids: Sequence[int], lock: bulk.Lock | None = None) -> Stored:
    """Whoever writes a result holds its proposition. A result also has its `revision`.

    `first_answer` is its answer before the present run of flips, or None if there is no such run.
    """
    if lock and connection().vendor != "sqlite":
        ids = [row[0] for row in bulk.lookup(Proposition, {"id": sorted(ids)}, ["id"], lock=lock)]
    names = ["revision", *result_fields(topic)]
    shown = shown_fields(topic)[:-1] if least_voters(topic) else []
    rows = result_rows(ids, names, shown, recently(), cases=topic.rules.hides)
    found, graded_cases = Stored(), []
    for each, key, author, graded, first, *cells in rows:
        found.keys[each] = key
        if graded:
            graded_cases.append(each)
        if author:
            found.authors[each] = author
        if cells[0] is not None:
            found.results[each] = _row(names, cells) | {"first_answer": first}
        if shown and cells[-1] is not None:
            found.shown[each] = _row(shown, cells[len(names) :])
    found.severities = severities(topic, graded_cases)
    return found


def _row(names: list[str], cells: list[Any]) -> Row:
    row = dict(zip(names, cells, strict=False))
    row["fingerprint"] = bytes(row["fingerprint"])
    return row
