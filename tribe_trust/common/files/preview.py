"""What a check shows of a file: its columns, their values, and how the first rows were read."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import repeat
from typing import TYPE_CHECKING, Any

from tribe_trust.common.columns import text_of

if TYPE_CHECKING:
    from tribe_trust.common.files.layout import Layout

ROWS = 5
VALUES = 30
CELL_CHARACTERS = 40


@dataclass
class Preview:
    """It is filled in as the file is read, so it is of use even if the reading stops at a question."""

    layout: "Layout | None" = None
    # The names in the file's header, and the one that each of our columns was read from.
    names: list[str] = field(default_factory=list)
    matched: dict[str, str] = field(default_factory=dict)
    # By our column: how many rows have each text that could be given a meaning, and how many have none.
    values: dict[str, Counter[str]] = field(default_factory=dict)
    empty: Counter[str] = field(default_factory=Counter)
    # The first rows, by line of the file if it is known.
    columns: list[str] = field(default_factory=list)
    rows: list[tuple[int | None, list[str]]] = field(default_factory=list)

    def restart(self, layout: "Layout") -> None:
        """A file may be read more than once."""
        vars(self).update(vars(Preview(layout)))

    def count_values(self, column: str, counts: Mapping[Any, int]) -> None:
        """Keeps the commonest, so that a column of free text takes no room."""
        seen = self.values.setdefault(column, Counter())
        for cell, count in Counter(counts).most_common(VALUES):
            if (text := text_of(cell)) in seen or len(seen) < VALUES:
                seen[text] += count

    def show_rows(
        self, table: Mapping[str, Sequence[Any]], lines: Sequence[int] | None, times: Collection[str] = ()
    ) -> None:
        self.columns = list(table)
        cells = [[_shown(cell, name in times) for cell in table[name][:ROWS]] for name in table]
        rows = map(list, zip(*cells, strict=True))
        numbers: Iterable[int | None] = lines or repeat(None)
        self.rows = list(zip(numbers, rows, strict=False))

    @property
    def headings(self) -> list[tuple[str, str]]:
        """Our name for each column of `rows`, and the file's if that is another."""
        theirs = (self.matched.get(column, column) for column in self.columns)
        return [
            (column, "" if name == column else _shown(name))
            for column, name in zip(self.columns, theirs, strict=True)
        ]

    def __str__(self) -> str:
        headings = [f"{ours} ({theirs})" if theirs else _shown(ours) for ours, theirs in self.headings]
        table = [["line", *headings], *([str(line or ""), *cells] for line, cells in self.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
        return "\n".join(["The first rows were read as:", *lines])


def _shown(cell: Any, is_time: bool = False) -> str:
    if is_time and cell is not None:
        return f"{datetime.fromtimestamp(cell, UTC):%Y-%m-%d %H:%M:%S} UTC"
    text = text_of(cell)
    if len(text) > CELL_CHARACTERS:
        text = text[: CELL_CHARACTERS - 3] + "..."
    # Quotes reveal a stray space, and keep control characters away from a terminal.
    return text if text.isprintable() and text == text.strip() else repr(text)
