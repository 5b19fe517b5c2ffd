"""What an importer expects of a file, and what the user says about it."""

import codecs
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import compress
from typing import Any

from tribe_trust.common.files import limits
from tribe_trust.common.spellings import folded
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

DATES = ("dmy", "mdy", "ymd", "seconds", "excel")
DECIMALS = (".", ",")
QUOTES = ("csv", "text")


class Kind(Enum):
    KEY = auto()
    TERMS = auto()  # Keys joined by "|". JSON may give a list.
    NAME = auto()  # Text that may be missing.
    ANSWER = auto()
    NUMBER = auto()
    TIME = auto()


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A file needs every `required` column, and all the columns of one group in `one_of`.

    `answers` are the spellings already in use. `short_rows` lets a row stop before its last
    needed cell, which is otherwise taken for a file that was cut off. `rename` gives our names
    to a header's usual other ones, and `hint` ends the message about a missing column.
    """

    columns: Mapping[str, Kind]
    required: Sequence[str] = ()
    one_of: Sequence[Sequence[str]] = ()
    answers: Sequence[str] = ()
    short_rows: bool = False
    rename: Callable[[list[str]], list[str]] = list
    hint: str = ""

    def missing(self, present: Iterable[str]) -> list[str]:
        found = set(present)
        closest = min(self.one_of, key=lambda group: len(set(group) - found) / len(group), default=())
        return [column for column in (*self.required, *closest) if column not in found]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of the import commands. `columns` maps our column name to the file's."""

    columns: Mapping[str, str] = field(default_factory=dict)
    fill: Mapping[str, str] = field(default_factory=dict)
    header: Sequence[str] = ()
    wide: str | None = None
    ignore: Sequence[str] = ()
    missing: Sequence[str] = ()
    literal: Sequence[str] = ()
    quotes: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    dates: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        for name, allowed in (("dates", DATES), ("decimal", DECIMALS), ("quotes", QUOTES)):
            if getattr(self, name) not in (None, *allowed):
                raise InvalidInput(f"{name} must be one of: {' '.join(allowed)}", name)
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise InvalidInput(f"{self.encoding!r:.60} is not a text encoding", "encoding") from None


class AmbiguousCell(InvalidInput):
    """The cell reads two ways, and nothing else in its batch tells which is meant."""

    def __init__(self, cell: Any, doubt: str, option: str) -> None:
        super().__init__(f"{cell!r:.60} {doubt}", option)
        self.cell = cell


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
        return self.where([line not in bad for line in self.lines])

    def where(self, kept: Sequence[bool]) -> "Batch":
        table = {name: list(compress(cells, kept)) for name, cells in self.table.items()}
        return Batch(table, list(compress(self.lines, kept)))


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


def parse_pairs(pairs: Iterable[str], option: str) -> dict[str, str]:
    """Reads `column=value` texts, as typed for the `columns` and `fill` options."""
    parsed = {}
    for pair in pairs:
        column, equals, value = pair.partition("=")
        if not equals:
            raise InvalidInput(f"{option} takes COLUMN=VALUE, not {pair!r:.60}", option.lstrip("-"))
        parsed[folded(column)] = value
    return parsed
