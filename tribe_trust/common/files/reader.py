"""The one reader of tables: CSV, TSV, JSON Lines and xlsx, in batches of bounded size."""

from collections.abc import Callable, Iterator
from typing import IO

from tribe_trust.common.files import formats, limits
from tribe_trust.common.files.cells import Column
from tribe_trust.common.files.census import Census
from tribe_trust.common.files.delimited import Delimited
from tribe_trust.common.files.gaps import EMPTY, AnonymousOpinions, Gaps
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.jsonlines import named_records
from tribe_trust.common.files.key_cells import KeyColumn
from tribe_trust.common.files.layout import KEYS, Batch, CellType, Layout, Problems
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.streams import (
    Source,
    encoding_notes,
    encoding_of,
    head_of,
    is_zip,
    opened,
    text_lines,
)
from tribe_trust.exceptions import InvalidInput, InvalidRows

# Called with the bytes read so far, and the size of the file.
Progress = Callable[[int, int], None]


def read_batches(
    source: Source,
    layout: Layout,
    consume: Callable[[Batch], object],
    options: ReadOptions | None = None,
    *,
    size: int = limits.BATCH_ROWS,
    progress: Progress | None = None,
) -> list[str]:
    """Hands `consume` the good rows of each batch, then raises InvalidRows if any row was bad.

    Rows that `consume` refuses with InvalidRows are reported too, by line. To make the import all or
    nothing, call this inside a transaction. Returns the file's counts, and notes on how it was read.
    """
    headers, problems = Headers(layout, options or ReadOptions()), Problems()
    with opened(source) as file:
        total = file.seek(0, 2)
        mark, batches = _cells(file, headers, problems, size)
        table = _Table(headers, problems, mark)
        for written in batches:
            table.hand_over(table.read(written), consume)
            if progress:
                progress(file.tell(), total)
        for pooled in table.anonymous.batches(size):
            table.hand_over(pooled, consume)
    problems.check()
    return table.notes()


def read_whole(
    source: Source, layout: Layout, options: ReadOptions | None = None, *, most_rows: int
) -> tuple[Batch, list[str]]:
    """The file as one table, for input that is only valid as a whole, and the notes on it."""
    batches = [Batch({column: [] for column in layout.required}, [])]

    def keep(batch: Batch) -> None:
        if batches.pop().lines or len(batch.lines) > most_rows:
            raise InvalidInput(f"the file has more than {most_rows:,} rows, or their size", "file")
        batches.append(batch)

    notes = read_batches(source, layout, keep, options, size=most_rows + 1)
    return batches[0], notes


class _Table:
    """Turns batches of cells, as they are written, into batches of values."""

    def __init__(self, headers: Headers, problems: Problems, mark: str) -> None:
        self.headers, self.problems, self.mark = headers, problems, mark
        self.layout, self.options = headers.layout, headers.options
        self.columns: dict[str, Column] = {}
        self.gaps, self.census, self.anonymous = Gaps(headers, problems), Census(headers), AnonymousOpinions()

    def read(self, written: Batch) -> Batch:
        batch = self._values(written)
        if bad := {problem.row for problem in self.problems.found}:
            batch = batch.where([line not in bad for line in batch.lines])
        if self.options.wide:
            # A gap in a grid is no statement at all, whereas a row with no answer is an abstention.
            batch = batch.where([answer not in EMPTY for answer in batch.table["answer"]])
        if not self.headers.preview.rows:
            times = [name for name, kind in self.layout.columns.items() if kind is CellType.TIME]
            self.headers.preview.show_rows(batch.table, batch.lines, times)
        if self.layout.inspect:
            self.headers.notes |= self.layout.inspect(batch)
        self.census.count(batch)
        if self.layout.anonymous and self.layout.unique:
            batch = self.anonymous.take(batch)
        self.census.count_repeats(batch)
        return batch

    def _values(self, written: Batch) -> Batch:
        rows = len(written.lines)
        # In JSON Lines, a whole batch may lack a column.
        cells = {name: [""] * rows for name in (*self.layout.required, *self.gaps.columns)} | written.table
        cells |= {name: [value] * rows for name, value in self.options.fill.items()}
        order = [name for name in dict.fromkeys([*self.layout.columns, *cells]) if name in cells]
        batch = Batch({name: cells[name] for name in order}, written.lines)
        for name in dict.fromkeys([*self.gaps.columns, *order]):
            if name not in self.columns:
                reader = KeyColumn if self.layout.columns.get(name) in KEYS else Column
                self.columns[name] = reader(name, self.headers, self.problems, self.mark)
            batch.table[name] = self.columns[name].read(batch.table[name], batch.lines)
            if name in self.gaps.columns:
                batch = self.gaps.settle(batch, name)
        return batch

    def hand_over(self, batch: Batch, consume: Callable[[Batch], object]) -> None:
        try:
            if batch.lines:
                consume(batch)
        except InvalidRows as error:
            for row, name, _ in error.problems:
                if name in batch.table:
                    self.columns[name].offer_meanings(batch.table[name][row - 1])
            self.problems.add(*batch.locate(error).problems)

    def notes(self) -> list[str]:
        unseen = [
            f"No row has the {name} {text!r:.60}."
            for name, column in self.columns.items()
            for text in column.meanings.unseen.values()
        ]
        counts = [*self.census.summary(), *self.census.repeats()]
        return [*counts, *self.headers.notes.values(), *self.anonymous.notes(), *unseen]


def _cells(file: IO[bytes], headers: Headers, problems: Problems, size: int) -> tuple[str, Iterator[Batch]]:
    """The file's delimiter, or "{" for JSON, and its cells as they are written."""
    options = headers.options
    formats.refuse_by_signature(head_of(file, 16))
    if is_zip(file):
        from tribe_trust.common.files.workbook import sheet_rows

        return "", headers.batches(sheet_rows(file, headers), size)
    encoding = options.encoding or encoding_of(file)
    headers.notes.update(("encoding", note) for note in encoding_notes(encoding, options.encoding))
    opening = head_of(file, limits.OPENING_BYTES).decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    if not opening:
        raise InvalidInput("the file is empty", "file")
    formats.refuse_by_opening(opening)
    if opening.startswith(("{", "//")):
        return "{", Batch.of_records(named_records(text_lines(file, encoding), headers, problems), size)
    text = Delimited(text_lines(file, encoding), headers, problems)
    return text.header.within, headers.batches(text.rows(), size)
