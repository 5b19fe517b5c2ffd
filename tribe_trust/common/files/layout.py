"""What an importer expects of a file, and the batches in which it gets the rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import chain, compress, repeat
from typing import Any

from tribe_trust.common.columns import MOST_PROBLEMS
from tribe_trust.common.files import limits
from tribe_trust.common.files.options import AS_ANONYMOUS, SKIP
from tribe_trust.exceptions import InvalidRows, Problem

# The line on which a row starts, its length, and its cells.
Row = tuple[int, int, Any]


class CellType(Enum):
    KEY = auto()
    PERSON = auto()  # The key of an account.
    TERMS = auto()  # Keys joined by "|". JSON may give a list.
    STAGE = auto()  # Terms, yes or no. It may be missing.
    TEXT = auto()  # Kept as it is written, whatever it may stand for.
    NAME = auto()  # Text that may be missing.
    ANSWER = auto()
    NUMBER = auto()
    TIME = auto()
    VALUE = auto()  # A number, yes or no, or a category. It may be missing.


KEYS = (CellType.KEY, CellType.PERSON, CellType.TERMS)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A file needs every `required` column, and all the columns of one group in `one_of`."""

    columns: Mapping[str, CellType]
    required: Sequence[str] = ()
    one_of: Sequence[Sequence[str]] = ()
    # If set, every further column is read too, as this type and under its own name.
    others: CellType | None = None
    # Whether a row may stop before its last needed cell, which is otherwise taken for a file cut short.
    short_rows: bool = False
    # Gives our names to a header's usual other ones.
    rename: Callable[[list[str]], list[str]] = list
    # Ends the message about a missing column.
    hint: str = ""
    # By column, words in the name of another column that may be the one that is meant.
    rivals: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The spellings already in use, and what the user is offered as the meaning of an answer or a stage.
    answers: Sequence[str] = ()
    meanings: Sequence[str] = ()
    # Whether the answers are up and down votes.
    votes: bool = False
    # The columns whose different values are counted for the user.
    counted: Sequence[str] = ()
    # Of rows that agree in all of these columns, only the latest counts.
    unique: Sequence[str] = ()
    # The columns in which an empty cell may be taken as anonymous.
    anonymous: Sequence[str] = ()
    # Sees each batch, and may stop with a question. Returns notes for the user, by subject.
    inspect: Callable[["Batch"], dict[str, str]] | None = None

    @property
    def needed(self) -> list[str]:
        return [*self.required, *chain(*self.one_of)]

    @property
    def keys(self) -> list[str]:
        """The columns that no row may leave empty."""
        return [column for column in self.required if self.columns[column] in KEYS]

    def has_few_values(self, column: str) -> bool:
        """Whether the column is one whose values a user may want to go through, to say what each means."""
        return column == "answer" or self.columns.get(column) in (CellType.ANSWER, CellType.STAGE)

    def choices_if_empty(self, column: str) -> tuple[str, ...]:
        return (SKIP, AS_ANONYMOUS) if column in self.anonymous else (SKIP,)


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
            yield cls({name: list(map(dict.get, records, repeat(name))) for name in names}, lines)

    def locate(self, error: InvalidRows) -> InvalidRows:
        """The same problems, by line of the file instead of by row of this table."""
        return InvalidRows([p._replace(row=self.lines[p.row - 1]) for p in error.problems], "line")

    def where(self, kept: Sequence[bool]) -> "Batch":
        table = {name: list(compress(cells, kept)) for name, cells in self.table.items()}
        return Batch(table, list(compress(self.lines, kept)))


def gathered(rows: Iterable[Row], size: int) -> Iterator[tuple[list[int], list[Any]]]:
    """The rows' lines and their cells, a batch at a time."""
    lines, some, characters, most = [], [], 0, size * limits.USUAL_ROW_CHARACTERS
    for line, length, cells in rows:
        lines.append(line)
        some.append(cells)
        if (characters := characters + length) > most or len(lines) >= size:
            yield lines, some
            lines, some, characters = [], [], 0
    if lines:
        yield lines, some


class Problems:
    """Collects bad lines, and stops the reading once there are enough to report.

    `fixes` tell of the options that would help, one on each subject.
    """

    def __init__(self) -> None:
        self.found: list[Problem] = []
        self.fixes: dict[str, str] = {}

    def add(self, *problems: Problem) -> None:
        self.found += problems
        if len(self.found) >= MOST_PROBLEMS:
            self.check()

    def check(self) -> None:
        if self.found:
            raise InvalidRows(sorted(self.found)[:MOST_PROBLEMS], "line", self.fixes.values())
