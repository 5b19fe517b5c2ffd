"""Turns the cells of each column into values, by the column's kind."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from tribe_trust.common.columns import text_of
from tribe_trust.common.files import limits
from tribe_trust.common.files.answers import Answers
from tribe_trust.common.files.conventions import Convention
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.layout import CellType, Problems
from tribe_trust.common.files.numbers import read_numbers
from tribe_trust.common.files.times import Times
from tribe_trust.common.files.values import read_values
from tribe_trust.common.files.writer import undefused
from tribe_trust.common.spellings import NOT_YET, SPREADSHEET_ERRORS, folded, is_missing, may_be_missing
from tribe_trust.exceptions import InvalidInput, Problem

# A spreadsheet shows a long number as 1.61234E+18, and keeps only 15 of its digits.
SHORTENED = re.compile(r"\n( *-?\d(?:[.,]\d+[eE]\+?|[eE]\+)[1-9]\d+ *)(?=\n)")
LONG_NUMBER = re.compile(r"\n(-?\d{15})(\d+)([.,]0+|)(?=\n)")
ROUNDED = "was rounded by a spreadsheet, so different keys may have become one. Export the column as text."
Converter = Callable[[Any], dict[Any, Any]]


def _rounded(keys: Collection[str]) -> dict[str, Any]:
    text = "\n".join(["", *keys, ""])
    rounded, long = SHORTENED.findall(text), LONG_NUMBER.findall(text)
    # Real keys end in so many zeros once in 10,000 files.
    if set(tails := "".join(tail for _, tail, _ in long)) == {"0"} and len(tails) >= 4:
        rounded += map("".join, long)
    return dict.fromkeys(rounded, ValueError(ROUNDED))


class Column:
    """A converter gives each distinct cell a value, a ValueError, or an InvalidInput that asks the user."""

    def __init__(self, name: str, headers: Headers, problems: Problems, mark: str) -> None:
        """`mark` is the file's delimiter, or "{" for JSON, whose text no spreadsheet has touched."""
        layout, options = headers.layout, headers.options
        self.name, self.notes, self.problems = name, headers.notes, problems
        self.kind = layout.columns.get(name, layout.others or CellType.KEY)
        self.missing = set(map(folded, options.missing))
        self.literal = set(map(folded, (*options.literal, *layout.answers)))
        self.numeric, self.saved = self.kind in (CellType.NUMBER, CellType.TIME), mark != "{"
        errors = SPREADSHEET_ERRORS if self.saved or self.kind is not CellType.KEY else ()
        self.errors = {cell for cell in errors if cell.lower() not in self.literal}
        self.may_be_empty = self.kind is not CellType.TERMS or name not in layout.required
        numbers = partial(read_numbers, mark=Convention("decimal", options.decimal), comma_likely=mark == ";")
        converters: dict[CellType, Converter] = {
            CellType.ANSWER: Answers(layout.answers),
            CellType.NUMBER: numbers,
            CellType.VALUE: partial(read_values, numbers=numbers),
            CellType.TIME: Times(options.dates, numbers),
        }
        self.convert: Converter = converters.get(self.kind, _rounded if self.saved else lambda _: {})

    def read(self, cells: list[Any], lines: list[int]) -> list[Any]:
        if not set(map(type, cells)) <= (kept := {str, int, float} if self.numeric else {str}):
            cells = [c if type(c) in kept else self._text(c, n) for c, n in zip(cells, lines, strict=True)]
        if self.saved and not self.numeric and "'" in "".join(cells):
            cells = list(map(undefused, cells))
        counts = Counter(cells)
        values = {} if self.kind is CellType.KEY else self._take_empty(counts)
        values |= self.convert(counts)
        values |= dict.fromkeys(self.errors & counts.keys(), ValueError("is a spreadsheet error"))
        if {ValueError, InvalidInput}.intersection(map(type, values.values())):
            for line, cell in zip(lines, cells, strict=True):
                if isinstance(cause := values.get(cell), InvalidInput):
                    raise InvalidInput(f"line {line}, {self.name}: {cell!r:.60} {cause}", cause.field)
                if isinstance(cause, ValueError):
                    self.problems.add(Problem(line, self.name, f"{cell!r:.60} {cause}"))
        # A stray space makes another key, and is hard to see.
        keys = counts if self.kind in (CellType.KEY, CellType.TERMS) and " " in "".join(counts) else ()
        if key := next((key for key in keys if key.strip() not in (key, "")), None):
            where = f"the {self.name} {key!r:.60} on line {lines[cells.index(key)]}"
            self.notes.setdefault(self.name, f"Keys keep their spaces, as {where} does.")
        return list(map(values.get, cells, cells)) if values else cells

    def _text(self, cell: Any, line: int) -> str:
        """For what JSON or a workbook holds in place of text."""
        parts = (cell or ["-"]) if self.kind is CellType.TERMS and isinstance(cell, list) else [cell]
        if any(isinstance(part, list | dict) for part in parts):
            cell = ValueError("must be one value, not a list or object")
        elif isinstance(cell, float) and abs(cell) >= limits.LARGEST_EXACT:
            cell = ValueError(f"{cell} is rounded: as a number, its last digits are lost. Save it as text.")
        if isinstance(cell, ValueError):
            self.problems.add(Problem(line, self.name, str(cell)))
            return ""
        return "|".join(map(text_of, parts))

    def _take_empty(self, counts: Counter[Any]) -> dict[Any, Any]:
        """Takes out the cells that stand for no value. Among numbers and times, none can be a value."""
        values: dict[Any, Any] = {}
        self.literal.update(["-"] if "+" in counts else [])
        for cell in [cell for cell in counts if self.missing or not str(cell)[:1].isdigit()]:
            word, text = folded(str(cell)), str(cell).strip()
            is_value = not self.may_be_empty or (word in self.literal and not self.numeric)
            doubtful = may_be_missing(word) or (self.kind is CellType.TERMS and word in NOT_YET)
            if word in self.missing or (doubtful and not is_value):
                del counts[cell]
                values[cell] = None if self.numeric else ""
                if not (word in self.missing or self.numeric or is_missing(word)):
                    fix = f"Say which: --missing={text!r} or --literal={text!r}"
                    values[cell] = InvalidInput(f"may mean that there is no {self.name}, or be one. {fix}")
                elif word and word not in self.missing:
                    self.notes[f"{self.name} {word}"] = f"The {self.name} {text!r} was read as empty."
        return values
