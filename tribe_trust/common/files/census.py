"""Counts a file's sources, items and answers, and notices when many rows would become few."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.columns import text_of
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.keys import USUALLY_A_KEY
from tribe_trust.common.files.layout import Batch, CellType
from tribe_trust.common.files.options import as_typed
from tribe_trust.exceptions import InvalidInput

Hashes = NDArray[np.int64]

# People do change their minds, but seldom. Past both of these, a key column is more likely the wrong one.
USUAL_REPEATS, USUAL_SHARE_OF_REPEATS = 2, 0.2
LISTED_ANSWERS = 8
# Odd, and large, so that two columns' hashes do not cancel out.
MIXER = 0x1E3779B97F4A7C15


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(texts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def _hashes(cells: Sequence[Any]) -> Hashes:
    return np.fromiter(map(hash, cells), np.int64, len(cells))


def _distinct(parts: list[Hashes]) -> int:
    ordered = np.concatenate([np.empty(0, np.int64), *parts])
    ordered.sort()
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))


class Census:
    """Keeps hashes in place of keys, so that a row costs a few bytes however long the file is."""

    def __init__(self, headers: Headers) -> None:
        self.layout, self.options, self.preview = headers.layout, headers.options, headers.preview
        self.keys: dict[str, list[Hashes]] = {column: [] for column in self.layout.counted}
        self.answers = Counter[Any]()
        self.rows: list[Hashes] = []
        # The rows of each source whose key may stand for guests.
        self.rows_of: dict[tuple[str, str], list[Hashes]] = {}
        self.example = ""

    def count(self, batch: Batch) -> None:
        for column, seen in self.keys.items():
            seen.append(_hashes(list(set(batch.table.get(column, ())) - {"", None})))
        if "answer" in self.keys and len(self.answers) <= LISTED_ANSWERS:
            self.answers.update(batch.table.get("answer", ()))
            del self.answers[""], self.answers[None]

    def count_repeats(self, batch: Batch) -> None:
        if not self.layout.unique:
            return
        rows, theirs = np.zeros(len(batch.lines), np.int64), {}
        for column in self.layout.unique:
            cells = batch.table.get(column) or [""] * len(rows)
            rows = rows * MIXER + (hashes := _hashes(cells))
            if self.layout.columns[column] is CellType.PERSON:
                for key in USUALLY_A_KEY - {*self.options.literal, *self.options.values.get(column, ())}:
                    theirs[column, key] = hashes == hash(key)
        self.rows.append(rows)
        for person, own in theirs.items():
            self.rows_of.setdefault(person, []).append(rows[own])
        if not self.example and _distinct([rows]) < len(rows):
            self.example = self._most_repeated(batch, rows)

    def _most_repeated(self, batch: Batch, rows: Hashes) -> str:
        distinct, counts = np.unique(rows, return_counts=True)
        first, second = np.flatnonzero(rows == distinct[counts.argmax()])[:2].tolist()
        cells = {column: batch.table[column][first] for column in self.layout.unique if column in batch.table}
        same = _listed([f"the {column} {cell!r:.60}" for column, cell in cells.items() if cell])
        return f" Lines {batch.lines[first]} and {batch.lines[second]} both have {same}."

    def summary(self) -> list[str]:
        sizes = [(_distinct(seen), column) for column, seen in self.keys.items()]
        if not any(size for size, _ in sizes):
            return []
        text = f"The file has {_listed([counted(size, column) for size, column in sizes if size])}."
        if 0 < len(self.answers) <= LISTED_ANSWERS:
            tallies = [
                f"{text_of(cell)!r:.40} in {counted(n, 'row')}" for cell, n in self.answers.most_common()
            ]
            text += f" The answer is {_listed(tallies)}."
        return [text]

    def repeats(self) -> list[str]:
        """The note on rows that others replace. Asks instead if there are many, or they may be guests'."""
        total = sum(map(len, self.rows))
        if not (repeats := total - _distinct(self.rows)):
            return []
        same = _listed(self.layout.unique)
        if not self.options.repeats:
            if repeats > max(USUAL_REPEATS, USUAL_SHARE_OF_REPEATS * total):
                raise InvalidInput(
                    f"{total:,} rows would become {total - repeats:,}, because only the latest row with the "
                    f"same {same} counts.{self.example} {' '.join(self.summary())} If a column is the wrong "
                    f"one, name the right one, as in --column {self.layout.unique[0]}=NAME. If later rows "
                    "are meant to replace earlier ones, confirm it with --repeats latest.",
                    "repeats",
                )
            self._ask_about_guests()
        replaced = "1 row is" if repeats == 1 else f"{repeats:,} rows are"
        return [f"{replaced} replaced by a later one with the same {same}."]

    def _ask_about_guests(self) -> None:
        for (column, key), rows in self.rows_of.items():
            if (total := sum(map(len, rows))) > _distinct(rows):
                self.preview.values.setdefault(column, Counter())[key] = total
                none, one = (as_typed("value", f"{column}:{key}={meaning}") for meaning in ("", key))
                raise InvalidInput(
                    f"the {column} {key!r} has rows that replace each other, so it may stand for everyone "
                    f"who has no account. Say which: {none} if it does, or {one} if it is one {column}.",
                    column,
                )
