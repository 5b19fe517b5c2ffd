"""Reads a column of keys. They are never altered, but some stand for nobody and some look alike."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from tribe_trust.common.files import keys
from tribe_trust.common.files.cells import Column, unwrapped
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.layout import CellType, Problems
from tribe_trust.common.files.options import as_typed
from tribe_trust.common.spellings import folded


class KeyColumn(Column):
    def __init__(self, name: str, headers: Headers, problems: Problems, mark: str) -> None:
        super().__init__(name, headers, problems, mark)
        self.doubtful = keys.MAYBE_NOBODY if self.kind is CellType.PERSON else keys.MAYBE_NO_KEY
        # What stands for no answer may be a real key, unless the user expects rows without one.
        self.named = self.options.missing if name in self.options.empty else ()
        # How many rows so far have each key that may be a placeholder.
        self.placeholders = Counter[str]()

    def read(self, cells: list[Any], lines: list[int]) -> list[Any]:
        cells, distinct = _shared(self.as_text(cells, lines))
        if self.is_wrapped(distinct):
            cells, distinct = _shared(list(map(unwrapped, cells)))
        if self.meanings:
            meant = self.meant(distinct)
            self.preview.count_values(self.name, Counter(filter(meant.__contains__, cells)))
            cells, distinct = _shared(list(map(meant.get, cells, cells)))
        values = self._placeholders(distinct, cells)
        self._note_odd_keys(distinct, cells, lines)
        return self.converted(cells, lines, distinct, values)

    def _placeholders(self, distinct: Collection[str], cells: list[str]) -> dict[Any, Any]:
        """A placeholder that was taken for a key would make one person, or item, of all who have it."""
        values: dict[Any, Any] = dict.fromkeys(filter(str.isspace, distinct), "")
        for cell in sorted(filter(distinct.__contains__, {*keys.NO_KEY, *self.doubtful, *self.named, "NA"})):
            if folded(cell) in self.literal:
                continue
            self.placeholders[cell] += (rows := cells.count(cell))
            self.preview.count_values(self.name, {cell: rows})
            said_empty = cell in self.named or (cell in self.doubtful and folded(cell) in self.missing)
            if cell in keys.NO_KEY or said_empty:
                values[cell] = ""
                self._note_taken_as_empty(cell)
            elif cell in self.doubtful and self.placeholders[cell] > 1:
                values[cell] = self.empty_or_not(cell)
            else:
                fix = f"If it means that there is none, use {as_typed('value', f'{self.name}:{cell}=')}."
                self.notes[f"{self.name} {cell}"] = f"The {self.name} {cell!r} was kept as a key. {fix}"
        return values

    def _note_taken_as_empty(self, cell: str) -> None:
        self.note_empty(cell)
        if self.name in self.layout.keys and self.name not in self.options.empty:
            fix = f"If it is a real {self.name}, use --literal={cell!r}"
            self.problems.fixes[f"{self.name} {cell}"] = f"{cell!r} counts as an empty cell. {fix}"

    def _note_odd_keys(self, distinct: Collection[str], cells: list[str], lines: list[int]) -> None:
        if self.name in self.notes:
            return
        if self.name in self.layout.counted and (pair := keys.twins(distinct)):
            one, other = (lines[cells.index(key)] for key in pair)
            self.notes[self.name] = (
                f"Lines {one} and {other} have {self.name}s that differ only in case, spacing or the like. "
                "They are kept apart."
            )
        elif key := keys.padded(distinct):
            where = f"the {self.name} {key!r:.60} on line {lines[cells.index(key)]}"
            self.notes[self.name] = f"Keys keep their spaces and decimals, as {where} does."


def _shared(cells: list[str]) -> tuple[list[str], Collection[str]]:
    """The cells, and the distinct ones. With one object for each key, every later pass is quicker."""
    first: dict[str, str] = {}
    return list(map(first.setdefault, cells, cells)), first
