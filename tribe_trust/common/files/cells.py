"""Turns the cells of each column into values, by the column's kind."""

import re
from collections import Counter
from collections.abc import Callable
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


def _unwrapped(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return match[1].replace('""', '"') if (match := WRAPPED.fullmatch(cell)) else undefused(cell)


class Column:
    """A converter gives each distinct cell a value, a ValueError, or an InvalidInput that asks the user."""

    def __init__(self, name: str, headers: Headers, problems: Problems, mark: str) -> None:
        """`mark` is the file's delimiter, or "{" for JSON, whose text no spreadsheet has touched."""
        layout, options = headers.layout, headers.options
        self.layout, self.options = layout, options
        self.name, self.notes, self.preview, self.problems = name, headers.notes, headers.preview, problems
        self.kind = layout.columns.get(name, layout.others or CellType.KEY)
        self.meanings = Meanings(name, options, exactly=self.kind in KEYS)
        self.missing = set(map(folded, options.missing))
        known = () if self.kind in KEYS else layout.answers
        self.literal = set(map(folded, (*options.literal, *known)))
        self.numeric, self.saved = self.kind in (CellType.NUMBER, CellType.TIME), mark != "{"
        # In JSON, such a key was not put there by a spreadsheet.
        errors = SPREADSHEET_ERRORS if self.saved or self.kind not in (*KEYS, CellType.TEXT) else ()
        self.errors = {cell for cell in errors if cell.lower() not in self.literal}
        # How many rows so far have each key that may be a placeholder.
        self.placeholders = Counter[str]()
        numbers = partial(read_numbers, mark=Convention("decimal", options.decimal), comma_likely=mark == ";")
        converters: dict[CellType, Converter] = {
            CellType.ANSWER: Votes(self.meanings.named) if layout.votes else Answers(layout.answers),
            CellType.NUMBER: numbers,
            CellType.VALUE: partial(read_values, numbers=numbers),
            CellType.TIME: Times(options.dates, options.zone, numbers),
        }
        self.convert: Converter = converters.get(self.kind, keys.rounded if self.saved else lambda _: {})

    def read(self, cells: list[Any], lines: list[int]) -> list[Any]:
        if not set(map(type, cells)) <= (kept := {str, int, float} if self.numeric else {str}):
            cells = [c if type(c) in kept else self._text(c, n) for c, n in zip(cells, lines, strict=True)]
        counts = Counter(cells)
        if self.saved and ("'" in (text := "".join(map(str, counts))) or '="' in text):
            counts = Counter(cells := list(map(_unwrapped, cells)))
        if self.layout.has_few_values(self.name):
            self.preview.count_values(self.name, counts)
        if self.meanings:
            counts = Counter(cells := self._as_meant(cells, counts))
        values = self._take_empty_keys(counts) if self.kind in KEYS else self._take_empty(counts)
        values |= self.convert(counts)
        values |= dict.fromkeys(self.errors & counts.keys(), ValueError("is a spreadsheet error"))
        if {ValueError, InvalidInput}.intersection(map(type, values.values())):
            self._report(values, cells, lines)
        self._note_odd_keys(counts, cells, lines)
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

    def _as_meant(self, cells: list[Any], counts: Counter[Any]) -> list[Any]:
        words = {cell: folded(str(cell)) for cell in counts}
        empty = {cell for cell, word in words.items() if is_missing(word) or word in self.missing}
        doubtful = {cell for cell, word in words.items() if may_be_missing(word)}
        meant = self.meanings.of(counts, empty, doubtful)
        if self.kind in KEYS:
            self.preview.count_values(self.name, {cell: counts[cell] for cell in meant})
        # What the user has said is not asked about again.
        self.literal.update(folded(meaning) for meaning in meant.values() if meaning)
        return list(map(meant.get, cells, cells))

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
                    values[cell] = self._empty_or_not(cell)
                elif word and word not in self.missing:
                    self._note_empty(cell)
        return values

    def _take_empty_keys(self, counts: Counter[str]) -> dict[Any, Any]:
        """A placeholder that was taken for a key would make one person, or item, of all who have it."""
        values: dict[Any, Any] = dict.fromkeys(filter(str.isspace, counts), "")
        doubtful = keys.MAYBE_NOBODY if self.kind is CellType.PERSON else keys.MAYBE_NO_KEY
        # What stands for no answer may be a real key, unless the user expects rows without one.
        named = self.options.missing if self.name in self.options.empty else ()
        for cell in sorted(cell for cell in {*keys.NO_KEY, *doubtful, *named} if cell in counts):
            if folded(cell) in self.literal:
                continue
            self.placeholders[cell] += counts[cell]
            self.preview.count_values(self.name, {cell: counts[cell]})
            if cell in keys.NO_KEY or folded(cell) in self.missing:
                values[cell] = ""
                del counts[cell]
                self._note_empty(cell)
                if self.name in self.layout.keys and self.name not in self.options.empty:
                    fix = f"If it is a real {self.name}, use --literal={cell!r}"
                    self.problems.fixes[f"{self.name} {cell}"] = f"{cell!r} counts as an empty cell. {fix}"
            elif self.placeholders[cell] > 1:
                values[cell] = self._empty_or_not(cell)
            else:
                self._note_kept(cell)
        if "NA" in counts and "na" not in self.literal:
            self.preview.count_values(self.name, {"NA": counts["NA"]})
            self._note_kept("NA")
        return values

    def _empty_or_not(self, cell: str) -> InvalidInput:
        fix = f"Say which: --missing={cell.strip()!r} or --literal={cell.strip()!r}"
        return InvalidInput(f"may mean that there is no {self.name}, or be one. {fix}", self.name)

    def _note_empty(self, cell: str) -> None:
        self.notes[f"{self.name} {folded(cell)}"] = f"The {self.name} {cell.strip()!r} was read as empty."

    def _note_kept(self, cell: str) -> None:
        fix = f"If it means that there is none, use {as_typed('value', f'{self.name}:{cell}=')}."
        self.notes[f"{self.name} {folded(cell)}"] = f"The {self.name} {cell!r} was kept as a key. {fix}"

    def _report(self, values: dict[Any, Any], cells: list[Any], lines: list[int]) -> None:
        for line, cell in zip(lines, cells, strict=True):
            if isinstance(cause := values.get(cell), InvalidInput):
                raise InvalidInput(f"line {line}, {self.name}: {cell!r:.60} {cause}", cause.field)
            if isinstance(cause, ValueError):
                self.offer_meanings(cell)
                self.problems.add(Problem(line, self.name, f"{cell!r:.60} {cause}"))

    def _note_odd_keys(self, counts: Counter[Any], cells: list[Any], lines: list[int]) -> None:
        """Keys are never altered, so the user hears of differences that are hard to see."""
        if self.kind not in (*KEYS, CellType.TEXT) or self.name in self.notes:
            return
        if self.name in self.layout.counted and (pair := keys.twins(counts)):
            one, other = (lines[cells.index(key)] for key in pair)
            self.notes[self.name] = (
                f"Lines {one} and {other} have {self.name}s that differ only in case, spacing or the like. "
                "They are kept apart."
            )
        elif key := keys.padded(counts):
            where = f"the {self.name} {key!r:.60} on line {lines[cells.index(key)]}"
            self.notes[self.name] = f"Keys keep their spaces and decimals, as {where} does."
