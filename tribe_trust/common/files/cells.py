"""Turns the cells of each column into values, by the column's kind."""

import re
from collections.abc import Callable
from typing import Any

from tribe_trust.common.files.answers import Answers
from tribe_trust.common.files.layout import AmbiguousCell, Kind, Layout, ReadOptions
from tribe_trust.common.files.numbers import Numbers, each_distinct
from tribe_trust.common.files.times import Times
from tribe_trust.common.spellings import folded, is_missing, may_be_missing

# A spreadsheet shows a long number as 1.61234E+18, and keeps only 15 of its digits.
SHORTENED = re.compile(r"\n *(\d(?:[.,]\d+[eE]\+?|[eE]\+)[1-9]\d+) *(?=\n)")
LONG_NUMBER = re.compile(r"\n(\d{15})(\d+)(?=\n)")
ROUNDED = "was rounded by a spreadsheet, so different keys may have become one. Export the column as text."


class Column:
    """Called with a batch's cells. A bad cell becomes a ValueError. `notes` are for the user."""

    def __init__(self, name: str, layout: Layout, options: ReadOptions, notes: list[str], mark: str) -> None:
        """`mark` is the file's delimiter, or "{" for JSON."""
        self.name, self.kind, self.notes, self.exact_keys = name, layout.columns[name], notes, mark == "{"
        self.missing = set(map(folded, options.missing))
        self.literal = set(map(folded, (*options.literal, *layout.answers)))
        self.spaced, self.required = False, name in layout.required
        numbers = Numbers(options.decimal, comma_likely=mark == ";")
        converters: dict[Kind, Callable[[list[Any]], list[Any]]] = {
            Kind.ANSWER: Answers(layout.answers),
            Kind.NUMBER: numbers,
            Kind.TIME: Times(options.dates, numbers),
        }
        self.convert: Callable[[list[Any]], list[Any]] = converters.get(self.kind, self._keys)

    def __call__(self, cells: list[Any], lines: list[int]) -> list[Any]:
        if self.missing and self.kind is not Kind.KEY:
            cells = each_distinct(cells, lambda cell: "" if folded(str(cell)) in self.missing else cell)
        if self.kind in (Kind.ANSWER, Kind.NAME) or (self.kind is Kind.TERMS and not self.required):
            if "+" in (distinct := dict.fromkeys(cells)):
                self.literal.add("-")
            if empty := {cell for cell in distinct if cell and self._is_empty(cell, sure=False)}:
                cells = ["" if cell in empty else cell for cell in cells]
        if self.kind in (Kind.KEY, Kind.TERMS) and not self.spaced and " " in "".join(cells):
            self._note_spaces(cells, lines)
        values = self.convert(cells)
        if self.kind in (Kind.NUMBER, Kind.TIME) and ValueError in set(map(type, values)):
            pairs = zip(cells, values, strict=True)
            return [None if type(v) is ValueError and self._is_empty(c, sure=True) else v for c, v in pairs]
        return values

    def _is_empty(self, cell: Any, *, sure: bool) -> bool:
        """`sure` is for a cell that cannot be a value."""
        if not may_be_missing(str(cell)) or (not sure and folded(cell) in self.literal):
            return False
        if not (sure or is_missing(cell)):
            fix = f"Say which: --missing={cell.strip()!r} or --literal={cell.strip()!r}"
            raise AmbiguousCell(cell, f"may mean that there is no {self.name}, or be one. {fix}", "missing")
        if (
            cell.strip()
            and (note := f"The {self.name} {cell.strip()!r} was read as empty.") not in self.notes
        ):
            self.notes.append(note)
        return True

    def _note_spaces(self, keys: list[str], lines: list[int]) -> None:
        """A stray space makes another key, and is hard to see."""
        for line, key in zip(lines, keys, strict=True):
            if key.strip() not in (key, ""):
                self.spaced = True
                self.notes.append(
                    f"Keys keep their spaces, as the {self.name} {key!r:.60} on line {line} does."
                )
                return

    def _keys(self, keys: list[str]) -> list[Any]:
        if self.exact_keys:
            return keys
        text = "\n".join(["", *set(keys), ""])
        rounded, long = set(SHORTENED.findall(text)), LONG_NUMBER.findall(text)
        # Real keys end in so many zeros once in 10,000 files.
        if set(tails := "".join(tail for _, tail in long)) == {"0"} and len(tails) >= 4:
            rounded.update(map("".join, long))
        if not rounded:
            return keys
        return [ValueError(f"{key!r:.60} {ROUNDED}") if key.strip() in rounded else key for key in keys]
