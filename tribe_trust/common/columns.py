"""Turns the columns of a caller's table into arrays, and collects what is wrong with them."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common import limits
from tribe_trust.common.keys import key_faults
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Table = Mapping[str, Any]

MOST_PROBLEMS = 1000
BLANK = -1
EPOCH = datetime(1970, 1, 1)
SAMPLE = 4096


class Coded(NamedTuple):
    """A text column as indices into its sorted distinct values. An empty cell is BLANK."""

    codes: Ints
    labels: list[str]


def text_of(cell: object) -> str:
    if isinstance(cell, str):
        return str(cell)
    if cell is None or str(cell) in ("nan", "NaT", "<NA>"):
        return ""
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    # A DataFrame turns whole numbers into floats as soon as one cell is empty.
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of numbers that are not negative. If the row fits beside them, it is a sort."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = keys.astype(np.int64) << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed.astype(np.intp, copy=False)


def code(cells: Sequence[Any]) -> Coded:
    # A large dict misses the cache on every look-up, so many distinct texts are grouped by hash first.
    if len(set(cells[:SAMPLE])) < SAMPLE / 4 or sys.hash_info.width < 64 or set(map(type, cells)) != {str}:
        return _code(cells)
    hashes = np.fromiter(map(hash, cells), np.int64, len(cells))
    order = stable_order((hashes.view(np.uint64) >> np.uint64(len(cells).bit_length() + 1)).view(np.int64))
    hashes = hashes[order]
    starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
    # In the order of their rows, which is how they lie in memory.
    firsts = stable_order(order[starts])
    distinct, codes = _code(list(map(cells.__getitem__, order[starts[firsts]].tolist()))), hashes
    grouped = np.empty_like(firsts)
    grouped[firsts] = distinct.codes
    codes[order] = grouped.repeat(np.diff(starts, append=len(cells)))
    return Coded(codes, distinct.labels)


def _code(cells: Sequence[Any]) -> Coded:
    seen: defaultdict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(seen.__getitem__, cells), np.intp, len(cells))
    texts = list(seen)
    if set(map(type, texts)) <= {str} and all(map(str.strip, texts)):
        order = sorted(range(len(texts)), key=texts.__getitem__)
        return Coded(np.argsort(order)[codes], list(map(texts.__getitem__, order)))
    texts = list(map(text_of, texts))
    labels = sorted(filter(str.strip, set(texts)))
    position = dict(zip(labels, count()))
    return Coded(np.fromiter(map(position.get, texts, repeat(BLANK)), np.intp, len(texts))[codes], labels)


def number_of(cell: Any) -> float:
    if not text_of(cell).strip():
        return math.nan
    if isinstance(cell, bool | np.bool_) or math.isnan(number := float(cell)):
        raise ValueError(cell)
    return number


def seconds_of(cell: Any) -> float:
    """Seconds since 1970. A time without a zone is UTC."""
    if not text_of(cell).strip():
        return math.nan
    if isinstance(cell, date | np.datetime64):
        cell = str(cell)
    try:
        return number_of(cell)
    except ValueError:
        return iso_seconds(cell.strip())


def iso_seconds(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.timestamp() if moment.tzinfo else (moment - EPOCH).total_seconds()


def _are_plain_numbers(cells: Sequence[Any]) -> bool:
    """Whether NumPy can take them at once. It refuses a whole number that is too large for a float."""
    types = set(map(type, cells))
    return types <= {float, type(None)} or (types == {int} and max(max(cells), -min(cells)) < 2**53)


class Columns:
    """Reads one table. Bad cells are noted, so that `check` can report them all at once."""

    def __init__(self, table: Table, name: str) -> None:
        if not hasattr(table, "keys"):
            raise InvalidInput(f"{name} must be a mapping from column name to values", name)
        self.table, self.name = table, name
        self.problems: list[Problem] = []
        self.size: int | None = None

    def __contains__(self, column: str) -> bool:
        return column in self.table

    def cells(self, column: str) -> Any:
        if column not in self.table:
            raise InvalidInput(f"{self.name} has no column '{column}'", column)
        cells = self.table[column]
        if isinstance(cells, str) or not hasattr(cells, "__len__"):
            raise InvalidInput(f"column '{column}' of {self.name} must be a sequence of values", column)
        if self.size not in (None, len(cells)):
            raise InvalidInput(f"column '{column}' has {len(cells)} rows, others have {self.size}", column)
        self.size = len(cells)
        return cells

    def refuse(self, rows: Bools, column: str, cause: str | Callable[[int], str]) -> None:
        for row in np.flatnonzero(rows)[:MOST_PROBLEMS].tolist():
            self.problems.append(Problem(row + 1, column, cause if isinstance(cause, str) else cause(row)))

    def text(self, column: str, *, required: bool = True) -> Coded:
        cells = self.cells(column)
        try:
            coded = code(
                cells.tolist() if hasattr(cells, "tolist") else cells if type(cells) is list else list(cells)
            )
        except TypeError:
            raise InvalidInput(f"column '{column}' must hold text or numbers", column) from None
        faults = key_faults(coded.labels)
        if faults:
            self.refuse(np.isin(coded.codes, list(faults)), column, lambda row: faults[coded.codes[row]])
        if required:
            self.refuse(coded.codes == BLANK, column, "must not be empty")
        return coded

    def numbers(self, column: str, low: float, high: float) -> Floats:
        """NaN stands for an empty cell."""
        return self._bounded(column, number_of, "a number", low, high)

    def times(self, column: str = "time") -> Floats:
        return self._bounded(column, seconds_of, "an ISO 8601 time or seconds since 1970", 0, limits.TIME)

    def _bounded(
        self, column: str, convert: Callable[[Any], float], kind: str, low: float, high: float
    ) -> Floats:
        cells = self.cells(column)
        if getattr(getattr(cells, "dtype", None), "kind", "O") in "iuf" and isinstance(cells.dtype, np.dtype):
            values = np.asarray(cells, float)
        elif _are_plain_numbers(cells):
            values = np.array(cells, float)
        else:
            values = np.array(
                [self._cell(column, row, cell, convert, kind) for row, cell in enumerate(cells)]
            )
        outside = (values < low) | (values > high)
        self.refuse(outside, column, lambda row: f"{values[row]:g} is not between {low:g} and {high:g}")
        return values

    def _cell(self, column: str, row: int, cell: Any, convert: Callable[[Any], float], kind: str) -> float:
        try:
            return float(cell) if type(cell) in (int, float) else convert(cell)
        except (ValueError, TypeError, AttributeError, OverflowError):
            if len(self.problems) < MOST_PROBLEMS:
                self.problems.append(Problem(row + 1, column, f"{cell!r:.60} is not {kind}"))
            return math.nan

    def check(self) -> None:
        if self.problems:
            raise InvalidRows(self.problems)
