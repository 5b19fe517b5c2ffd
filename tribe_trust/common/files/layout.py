"""What an importer expects of a file, and what the user says about it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import chain, compress
from typing import Any

from tribe_trust.common.columns import MOST_PROBLEMS
from tribe_trust.common.files import limits
from tribe_trust.common.spellings import folded
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

# The line on which a row starts, its length, and its cells.
Row = tuple[int, int, Any]


class CellType(Enum):
    KEY = auto()
    TERMS = auto()  # Keys joined by "|". JSON may give a list.
    NAME = auto()  # Text that may be missing.
    ANSWER = auto()
    NUMBER = auto()
    TIME = auto()
    VALUE = auto()  # A number, yes or no, or a category. It may be missing.


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A file needs every `required` column, and all the columns of one group in `one_of`.

    `answers` are the spellings already in use. `short_rows` lets a row stop before its last
    needed cell, which is otherwise taken for a file that was cut off. `rename` gives our names
    to a header's usual other ones, and `hint` ends the message about a missing column.
    With `others`, every further column is read too, as that type and under its own name.
    """

    columns: Mapping[str, CellType]
    required: Sequence[str] = ()
    one_of: Sequence[Sequence[str]] = ()
    answers: Sequence[str] = ()
    short_rows: bool = False
    rename: Callable[[list[str]], list[str]] = list
    hint: str = ""
    others: CellType | None = None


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
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InvalidInput(f"{self.encoding!r:.60} is not a text encoding", "encoding") from None


@dataclass(frozen=True)
class Batch:
    """A table, and the line of the file on which each of its rows starts."""

    table: dict[str, list[Any]]
    lines: list[int]

    @classmethod
    def of_records(cls, rows: Iterable[Row], size: int) -> Iterator["Batch"]:
        """For rows whose cells are named. A name that a row lacks is an empty cell."""
        for lines, records in gathered(rows, size):
            names = dict.fromkeys(chain.from_iterable(records))
            yield cls({name: [record.get(name) for record in records] for name in names}, lines)

    def locate(self, error: InvalidRows) -> InvalidRows:
        """The same problems, by line of the file instead of by row of this table."""
        return InvalidRows([p._replace(row=self.lines[p.row - 1]) for p in error.problems], "line")

    def where(self, kept: Sequence[bool]) -> "Batch":
        table = {name: list(compress(cells, kept)) for name, cells in self.table.items()}
        return Batch(table, list(compress(self.lines, kept)))


def gathered(rows: Iterable[Row], size: int) -> Iterator[tuple[list[int], list[Any]]]:
    """The rows' lines and their cells, a batch at a time."""
    lines, some, characters = [], [], 0
    for line, length, cells in rows:
        lines.append(line)
        some.append(cells)
        if (characters := characters + length) > size * limits.USUAL_ROW_CHARACTERS or len(lines) >= size:
            yield lines, some
            lines, some, characters = [], [], 0
    if lines:
        yield lines, some


class Problems:
    """Collects bad lines, and stops the reading once there are enough to report."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, *problems: Problem) -> None:
        self.found += problems
        if len(self.found) >= MOST_PROBLEMS:
            self.check()

    def check(self) -> None:
        if self.found:
            raise InvalidRows(sorted(self.found)[:MOST_PROBLEMS], "line")


def parse_pairs(pairs: Sequence[str], option: str) -> dict[str, str]:
    """Reads `column=value` texts, as typed for the `columns` and `fill` options."""
    for pair in pairs:
        if "=" not in pair:
            raise InvalidInput(f"{option} takes COLUMN=VALUE, not {pair!r:.60}", option.lstrip("-"))
    return {folded(column): value for column, value in (pair.split("=", 1) for pair in pairs)}
