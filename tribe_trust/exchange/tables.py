"""Reads files into the tables that `fuse` and the backtests take, and stores nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tribe_trust.common.files.archive import refuse_archive
from tribe_trust.common.files.layout import Batch, CellType, Layout
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.reader import read_batches
from tribe_trust.common.files.streams import Source, opened
from tribe_trust.core.kinds import Kind
from tribe_trust.core.risk_backtest import MARKS, read_marks
from tribe_trust.core.tables.encoding import read_authors, read_statements
from tribe_trust.core.tables.evidence import check_identifiers, check_traits
from tribe_trust.exchange.evidence import IDENTIFIERS, TRAITS
from tribe_trust.exchange.statements import AUTHORS, layout_of

Table = dict[str, list[Any]]

MARKED = Layout(
    columns={"source": CellType.PERSON, "mark": CellType.ANSWER, "time": CellType.TIME},
    required=("source", "mark"),
    answers=MARKS,
    meanings=MARKS,
)
# The tables that are the same for every kind of topic, each with its check.
PLAIN: dict[str, tuple[Layout, Callable[[Table], object]]] = {
    "marks": (MARKED, read_marks),
    "authors": (AUTHORS, read_authors),
    "traits": (TRAITS, check_traits),
    "identifiers": (IDENTIFIERS, check_identifiers),
}


def read_table(
    source: Source, name: str, kind: Kind, options: ReadOptions | None = None
) -> tuple[Table, list[str]]:
    """The table, and the notes on it. `name` is "opinions", "verdicts" or a key of PLAIN."""
    layout, check = PLAIN.get(name) or (
        layout_of(kind, verdicts=name == "verdicts"),
        partial(read_statements, name=name, kind=kind),
    )
    table: Table = {column: [] for column in layout.required}

    def keep(batch: Batch) -> None:
        check(batch.table)
        # In JSON Lines, a column may first appear in a later row, or stop appearing.
        before = len(table[layout.required[0]])
        for column in dict.fromkeys([*table, *batch.table]):
            table.setdefault(column, [None] * before).extend(
                batch.table.get(column, [None] * len(batch.lines))
            )

    with opened(source) as file:
        refuse_archive(file)
        return table, read_batches(file, layout, keep, options)
