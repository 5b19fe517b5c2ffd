"""Turns the cells of each column into values, by the column's kind."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from tribe_trust.common.columns import text_of
from tribe_trust.common.files import keys, limits
from tribe_trust.common.files.answers import Answers
from tribe_trust.common.files.conventions import Convention
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.layout import KEYS, CellType, Problems
from tribe_trust.common.files.meanings import NEITHER, Meanings, Votes
from tribe_trust.common.files.numbers import read_numbers
from tribe_trust.common.files.options import as_typed
from tribe_trust.common.files.times import Times
from tribe_trust.common.files.values import read_values
from tribe_trust.common.files.writer import undefused
from tribe_trust.common.spellings import NOT_YET, SPREADSHEET_ERRORS, folded, is_missing, may_be_missing
from tribe_trust.exceptions import InvalidInput, Problem

# A formula that gives a text, which exports write so that a spreadsheet keeps a key's digits.
WRAPPED = re.compile(r'="((?:[^"]|"")*)"')
Converter = Callable[[Any], dict[Any, Any]]


def unwrapped(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return match[1].replace('""', '"') if (match := WRAPPED.fullmatch(cell)) else undefused(cell)


class Column:
    """A converter gives each distinct cell a value, a ValueError, or an InvalidInput that asks the user."""

    def __init__(self, name: str, headers: Headers, problems: Problems, mark: str) -> None:
        """`mark` is the file's delimiter, "" for a workbook, or "{" for JSON."""
        layout, options = headers.layout, headers.options
        self.layout, self.options = layout, options
        self.name, self.notes, self.preview, self.problems = name, headers.notes, headers.preview, problems
        self.kind = layout.columns.get(name, layout.others or CellType.KEY)
        self.meanings = Meanings(name, options, exactly=self.kind in KEYS)
        self.missing = set(map(folded, options.missing))
        known = () if self.kind in KEYS else layout.answers
        self.literal = set(map(folded, (*options.literal, *known)))
        self.numeric, self.saved = self.kind in (CellType.NUMBER, CellType.TIME), mark != "{"
        # Whether cells may be other than text.
        self.typed = mark in ("", "{")
        # In JSON, such a key was not put there by a spreadsheet.
        errors = SPREADSHEET_ERRORS if self.saved or self.kind not in (*KEYS, CellType.TEXT) else ()
        self.errors = {cell for cell in errors if cell.lower() not in self.literal}
        numbers = partial(read_numbers, mark=Convention("decimal", options.decimal), comma_likely=mark == ";")
        converters: dict[CellType, Converter] = {
            CellType.ANSWER: Votes(self.meanings.named) if layout.votes else Answers(layout.answers),
            CellType.NUMBER: numbers,
            CellType.VALUE: partial(read_values, numbers=numbers),
            CellType.TIME: Times(options.dates, options.zone, numbers),
        }
        self.convert: Converter = converters.get(self.kind, keys.rounded if self.saved else lambda _: {})

    def read(self, cells: list[Any], lines: list[int]) -> list[Any]:
        counts = Counter(cells := self.as_text(cells, lines))
        if self.is_wrapped(counts):
            counts = Counter(cells := list(map(unwrapped, cells)))
        if self.layout.has_few_values(self.name):
            self.preview.count_values(self.name, counts)
        if self.meanings:
            counts = Counter(cells := list(map(self.meant(counts).get, cells, cells)))
        empty = self._take_empty(counts)
        return self.converted(cells, lines, counts, empty)

    def as_text(self, cells: list[Any], lines: list[int]) -> list[Any]:
        """In a column of numbers or times, a number may stay one."""
        kept = {str, int, float} if self.numeric else {str}
        if not self.typed or set(map(type, cells)) <= kept:
            return cells
        return [c if type(c) in kept else self._text(c, n) for c, n in zip(cells, lines, strict=True)]

    def is_wrapped(self, distinct: Collection[Any]) -> bool:
        """Whether any cell may have something around it for a spreadsheet's sake."""
        text = "".join(map(str, distinct) if self.typed else distinct) if self.saved else ""
        return "'" in text or '="' in text

    def meant(self, distinct: Collection[Any]) -> dict[Any, str]:
        """What the user has said that cells mean, which is then not asked about again."""
        words = {cell: folded(str(cell)) for cell in distinct}
        empty = {cell for cell, word in words.items() if is_missing(word) or word in self.missing}
        doubtful = {cell for cell, word in words.items() if may_be_missing(word)}
        meant = self.meanings.of(distinct, empty, doubtful)
        self.literal.update(folded(meaning) for meaning in meant.values() if meaning)
        return meant

    def converted(
        self, cells: list[Any], lines: list[int], distinct: Collection[Any], empty: dict[Any, Any]
    ) -> list[Any]:
        """`empty` has the values of the cells that stand for nothing, or the questions about them."""
        values = empty | self.convert(distinct)
        errors = (cell for cell in self.errors if cell in distinct and cell not in empty)
        values |= dict.fromkeys(errors, ValueError("is a spreadsheet error"))
        if {ValueError, InvalidInput}.intersection(map(type, values.values())):
            self._report(values, cells, lines)
        return list(map(values.get, cells, cells)) if values else cells

    def offer_meanings(self, refused: Any) -> None:
        """Tells the user how to say what a value means, after it was refused."""
        if self.layout.has_few_values(self.name) and (text := text_of(refused)[:60]):
            meaning = (self.layout.meanings or ["yes"])[0]
            example = as_typed("value", f"{self.name}:{text}={meaning}")
            none = as_typed("value", f"{self.name}:{text}={NEITHER if self.layout.votes else ''}")
            fix = f"You can say what each value means, as in {example}, or {none} for no {self.name}."
            self.problems.fixes.setdefault(self.name, fix)

    def _text(self, cell: Any, line: int) -> str:
        """For what JSON or a workbook holds in place of text."""
        is_set = self.kind in (CellType.TERMS, CellType.STAGE) and isinstance(cell, list)
        parts = (cell or ["-"]) if is_set else [cell]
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
        if self.kind is CellType.TEXT:
            return values
        self.literal.update(["-"] if "+" in counts else [])
        for cell in [cell for cell in counts if self.missing or not str(cell)[:1].isdigit()]:
            word = folded(str(cell))
            is_value = word in self.literal and not self.numeric
            doubtful = may_be_missing(word) or (self.kind is CellType.STAGE and word in NOT_YET)
            if word in self.missing or (doubtful and not is_value):
                del counts[cell]
                values[cell] = None if self.numeric else ""
                if not (word in self.missing or self.numeric or is_missing(word)):
                    values[cell] = self.empty_or_not(cell)
                elif word and word not in self.missing:
                    self.note_empty(cell)
        return values

    def empty_or_not(self, cell: str) -> InvalidInput:
        fix = f"Say which: --missing={cell.strip()!r} or --literal={cell.strip()!r}"
        return InvalidInput(f"may mean that there is no {self.name}, or be one. {fix}", self.name)

    def note_empty(self, cell: str) -> None:
        self.notes[f"{self.name} {folded(cell)}"] = f"The {self.name} {cell.strip()!r} was read as empty."

    def _report(self, values: dict[Any, Any], cells: list[Any], lines: list[int]) -> None:
        for line, cell in zip(lines, cells, strict=True):
            if isinstance(cause := values.get(cell), InvalidInput):
                raise InvalidInput(f"line {line}, {self.name}: {cell!r:.60} {cause}", cause.field)
            if isinstance(cause, ValueError):
                self.offer_meanings(cell)
                self.problems.add(Problem(line, self.name, f"{cell!r:.60} {cause}"))
