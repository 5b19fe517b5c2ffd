"""Reads a column of numbers, with either decimal mark and any usual grouping of thousands."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from tribe_trust.exceptions import InvalidInput

PLAIN = re.compile(r"[0-9.+-]*")
SPELLINGS = {
    mark: re.compile(rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?")
    for mark, group in (".,", ",.")
}
TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


class AmbiguousCell(InvalidInput):
    """The cell reads two ways, and nothing else in its batch tells which is meant."""

    def __init__(self, cell: str, message: str, field: str) -> None:
        super().__init__(message, field)
        self.cell = cell


def each_distinct(cells: list[Any], convert: Callable[[Any], Any]) -> list[Any]:
    """Converts every distinct cell once. One that fails becomes its ValueError."""
    values: dict[Any, Any] = dict.fromkeys(cells)
    for cell in values:
        try:
            values[cell] = convert(cell)
        except AmbiguousCell:
            raise
        except ValueError as error:
            values[cell] = error.with_traceback(None)
    return list(map(values.__getitem__, cells))


def number_with(mark: str, text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if SPELLINGS[mark].fullmatch(text):
        with suppress(ValueError):
            return float(text.translate(TO_PLAIN[mark]))
    return None


class Numbers:
    """The first cell that reads only one way fixes the column's decimal mark.

    `1.234` is in doubt only where `comma_likely`, as in a file with semicolons.
    """

    def __init__(self, mark: str | None, *, comma_likely: bool) -> None:
        self.mark, self.comma_likely = mark, comma_likely

    def __call__(self, cells: list[Any]) -> list[Any]:
        if (values := self.plain(cells)) is not None:
            return values
        self.learn(cells)
        return each_distinct(cells, self.number)

    def plain(self, cells: list[Any]) -> list[float] | None:
        """The fast path, for a column that holds nothing but digits and points."""
        with suppress(ValueError, TypeError):
            joined = "".join(cells)
            point = self.mark == "." or (self.mark is None and not self.comma_likely)
            if PLAIN.fullmatch(joined) and (point or "." not in joined):
                values = list(map(float, cells))
                self.mark = "." if "." in joined else self.mark
                return values
        return None

    def learn(self, cells: Iterable[Any]) -> None:
        for cell in () if self.mark else dict.fromkeys(cells):
            if isinstance(cell, str) and ("." in cell or "," in cell):
                marks = [mark for mark in SPELLINGS if number_with(mark, cell) is not None]
                if len(marks) == 1:
                    self.mark = marks[0]
                    return

    def number(self, cell: Any) -> float | None:
        if not isinstance(cell, str):
            try:
                return float(cell)
            except OverflowError:
                raise ValueError("is too large") from None
        if not cell.strip():
            return None
        value = number_with(self.mark or ".", cell)
        if value is None:
            swapped = self.mark and any(number_with(mark, cell) is not None for mark in SPELLINGS)
            raise ValueError(
                f"{cell!r:.60} is not a number" + (f" with the decimal mark {self.mark!r}" if swapped else "")
            )
        if self.mark is None and ("," in cell or (self.comma_likely and "." in cell)):
            other = number_with(",", cell)
            if other not in (None, value):
                fix = "Give the decimal mark: --decimal . or --decimal ,"
                raise AmbiguousCell(cell, f"{cell!r:.60} may be {value:g} or {other:g}. {fix}", "decimal")
        return value
