"""What an importer expects of a file, and what the user says about it."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from tribe_trust.common.files import limits
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

DATES = ("dmy", "mdy", "seconds", "excel")
DECIMALS = (".", ",")


class Kind(Enum):
    KEY = auto()
    TERMS = auto()  # Keys joined by "|". JSON may give a list.
    ANSWER = auto()
    NUMBER = auto()
    TIME = auto()


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A file needs every `required` column, and all the columns of one group in `one_of`.

    `answers` are the spellings already in use. `short_rows` lets a row stop before its last
    needed cell, which is otherwise taken for a file that was cut off.
    """

    columns: Mapping[str, Kind]
    required: Sequence[str] = ()
    one_of: Sequence[Sequence[str]] = ()
    answers: Sequence[str] = ()
    short_rows: bool = False

    def missing(self, present: Iterable[str]) -> list[str]:
        found = set(present)
        closest = min(self.one_of, key=lambda group: len(set(group) - found) / len(group), default=())
        return [column for column in (*self.required, *closest) if column not in found]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """`columns` maps our column name to the file's. `fill` gives a column one value on every row."""

    columns: Mapping[str, str] = field(default_factory=dict)
    fill: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    sheet: str | None = None
    dates: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        for name, allowed in (("dates", DATES), ("decimal", DECIMALS)):
            if getattr(self, name) not in (None, *allowed):
                raise InvalidInput(f"{name} must be one of: {' '.join(allowed)}", name)
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise InvalidInput(f"{self.encoding!r:.60} is not a text encoding", "encoding") from None


@dataclass(frozen=True)
class Batch:
    """A table, and the line of the file on which each of its rows starts."""

    table: dict[str, list[Any]]
    lines: list[int]

    def locate(self, error: InvalidRows) -> InvalidRows:
        """The same problems, by line of the file instead of by row of this table."""
        return InvalidRows([p._replace(row=self.lines[p.row - 1]) for p in error.problems], "line")

    def without(self, problems: Iterable[Problem]) -> "Batch":
        bad = {problem.row for problem in problems}
        kept = [row for row, line in enumerate(self.lines) if line not in bad]
        table = {name: [cells[row] for row in kept] for name, cells in self.table.items()}
        return Batch(table, [self.lines[row] for row in kept])


class Problems:
    """Collects bad lines, and stops the reading once there are enough to report."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, *problems: Problem) -> None:
        self.found += problems
        if len(self.found) >= limits.PROBLEMS:
            self.check()

    def check(self) -> None:
        if self.found:
            raise InvalidRows(sorted(self.found)[: limits.PROBLEMS], "line")


def folded(text: str) -> str:
    """Text without the differences of case, width and spacing that a reader would not notice."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def parse_pairs(pairs: Iterable[str], option: str) -> dict[str, str]:
    """Reads `column=value` texts, as typed for the `columns` and `fill` options."""
    parsed = {}
    for pair in pairs:
        column, equals, value = pair.partition("=")
        if not equals:
            raise InvalidInput(f"{option} takes COLUMN=VALUE, not {pair!r:.60}", option)
        parsed[folded(column)] = value
    return parsed


class Headers:
    """Matches a file's column names to a layout's."""

    def __init__(self, layout: Layout, options: ReadOptions) -> None:
        self.layout, self.options = layout, options
        for column in (*options.columns, *options.fill):
            if column not in layout.columns:
                raise InvalidInput(
                    f"{column!r:.60} is not a column; choose from: {', '.join(layout.columns)}", "columns"
                )
        self.wanted = {
            column: self._plain(options.columns.get(column, column))
            for column in layout.columns
            if column not in options.fill
        }
        # A name that is mapped to one of our columns no longer stands for its namesake.
        mapped = {self._plain(name) for name in options.columns.values()}
        for column in mapped.intersection(self.wanted).difference(options.columns, layout.required):
            del self.wanted[column]
        self.needed = {*layout.required, *(column for group in layout.one_of for column in group)}
        self.ignored: list[str] = []

    @staticmethod
    def _plain(name: str) -> str:
        return re.sub(r"[ -]", "_", folded(name.replace("\ufeff", "")))

    def _found(self, names: Sequence[str]) -> list[str]:
        plain = set(map(self._plain, names))
        return [column for column, name in self.wanted.items() if name in plain]

    def missing(self, names: Sequence[str]) -> list[str]:
        found = self._found(names)
        mapped = [column for column in self.options.columns if column in self.wanted and column not in found]
        return mapped or self.layout.missing([*found, *self.options.fill])

    def likeness(self, names: Sequence[str]) -> tuple[bool, int, int]:
        """Sorts candidate rows: the header, or failing that the row most like one, is greatest."""
        return not self.missing(names), len(self._found(names)), sum(map(bool, names))

    def positions(self, names: Sequence[str], where: str) -> dict[str, int]:
        """Where each of our columns is. Raises if `names` will not do as the header."""
        if missing := self.missing(names):
            column = missing[0]
            has = ", ".join(repr(name[:40]) for name in names[:20] if name) or "nothing"
            raise InvalidInput(
                f"no column {self.options.columns.get(column, column)!r}: {where} has {has}. "
                f"Add a header row that names it, or map it with --column {column}=NAME.",
                column,
            )
        plain = list(map(self._plain, names))
        positions = {column: plain.index(self.wanted[column]) for column in self._found(names)}
        for column in positions:
            if plain.count(self.wanted[column]) > 1:
                raise InvalidInput(f"{where} has two columns named {self.wanted[column]!r}", column)
        used = set(positions.values())
        self.ignored = [name for index, name in enumerate(names) if name.strip() and index not in used]
        return positions
