"""Reads a column of numbers, with either decimal mark and any usual grouping of thousands."""

import math
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from tribe_trust.common.files.layout import DECIMALS, AmbiguousCell

# By decimal mark, what turns a number into Python's spelling of it.
TO_PYTHON = {".": str.maketrans(", '’−_", "____-?"), ",": str.maketrans(". '’−_,", "____-?.")}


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


def readings(cell: Any) -> dict[str, float]:
    """The cell's value under each decimal mark that suits it."""
    found = {}
    for mark, table in TO_PYTHON.items():
        text = (
            unicodedata.normalize("NFKC", cell).strip().translate(table) if type(cell) is str else str(cell)
        )
        whole, _, fraction = text.lstrip("+-").partition(".")
        with suppress(ValueError):
            grouped = "_" not in text or (whole == f"{int(whole):_}" and "_" not in fraction)
            if grouped and math.isfinite(value := float(text)):
                found[mark] = value
    return found


class Numbers:
    """The first cell that reads only one way fixes the column's decimal mark.

    `1.234` is in doubt only where `comma_likely`, as in a file with semicolons.
    """

    def __init__(self, mark: str | None, *, comma_likely: bool) -> None:
        self.mark, self.comma_likely = mark, comma_likely

    def __call__(self, cells: list[Any]) -> list[Any]:
        if values := self.plain(cells):
            return values
        self.learn(cells)
        return each_distinct(cells, self.number)

    def plain(self, cells: list[Any]) -> list[float] | None:
        """The fast path, for a column that holds nothing but digits and points."""
        with suppress(ValueError, TypeError):
            if set(map(type, cells)) <= {int, float} and max(map(abs, cells)) < 1e300:
                return list(map(float, cells))
            joined = "".join(cells)
            point = self.mark == "." or (self.mark is None and not self.comma_likely)
            if not joined.encode().translate(None, b"0123456789.+-") and (point or "." not in joined):
                values = list(map(float, cells))
                self.mark = "." if "." in joined else self.mark
                return values
        return None

    def learn(self, cells: Iterable[Any]) -> None:
        marked = (cell for cell in dict.fromkeys(cells) if any(mark in str(cell) for mark in DECIMALS))
        self.mark = self.mark or next(
            (min(found) for found in map(readings, marked) if len(found) == 1), None
        )

    def number(self, cell: Any) -> float | None:
        if not str(cell).strip():
            return None
        if (mark := self.mark or ".") not in (found := readings(cell)):
            raise ValueError(
                f"{cell!r:.60} is not a number" + f" with the decimal mark {mark!r}" * bool(found)
            )
        if not self.mark and len(set(found.values())) > 1 and (self.comma_likely or "," in cell):
            fix = "Give the decimal mark: --decimal . or --decimal ,"
            raise AmbiguousCell(cell, f"may be {found['.']:g} or {found[',']:g}. {fix}", "decimal")
        return found[mark]
