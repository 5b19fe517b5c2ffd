"""The one reader of tables: CSV, TSV, JSON Lines and xlsx, in batches of bounded size."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from tribe_trust.common.files import limits
from tribe_trust.common.files.cells import Column
from tribe_trust.common.files.delimited import Delimited
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.jsonlines import json_batches
from tribe_trust.common.files.layout import AmbiguousCell, Batch, Layout, Problems, ReadOptions
from tribe_trust.common.files.streams import Source, encoding_notes, encoding_of, head_of, opened, text_lines
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

Table = dict[str, list[Any]]
# Called with the bytes read so far, and the size of the file.
Progress = Callable[[int, int], None]

OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as plain xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"%PDF-": "a PDF, not a table",
    b"PAR1\x15": "Parquet; save it as CSV",
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a file was read. `notes` tell the user of choices that they may want to change."""

    rows: int
    notes: tuple[str, ...] = ()


def read_batches(
    source: Source,
    layout: Layout,
    consume: Callable[[Batch], object],
    options: ReadOptions | None = None,
    *,
    size: int = limits.BATCH_ROWS,
    progress: Progress | None = None,
) -> Reading:
    """Hands `consume` the good rows of each batch, then raises InvalidRows if any row was bad.

    Rows that `consume` refuses with InvalidRows are reported too, by line. To make the
    import all or nothing, call this inside a transaction.
    """
    with opened(source) as file:
        total = file.seek(0, 2)
        reader, rows = _Reader(file, layout, options or ReadOptions()), 0
        for batch in reader.batches(size):
            try:
                if batch.lines:
                    consume(batch)
            except InvalidRows as error:
                reader.problems.add(*batch.locate(error).problems)
            rows += len(batch.lines)
            if progress:
                progress(file.tell(), total)
    reader.problems.check()
    if ignored := reader.headers.ignored:
        reader.notes.append(f"Columns that were not used: {', '.join(map(repr, ignored)):.300}.")
    return Reading(rows=rows, notes=tuple(reader.notes))


def read_whole(
    source: Source,
    layout: Layout,
    options: ReadOptions | None = None,
    *,
    most_rows: int,
    progress: Progress | None = None,
) -> tuple[Batch, Reading]:
    """The file as one table, for input that is only valid as a whole. Absent cells are None."""
    whole = Batch({column: [] for column in layout.required}, [])

    def extend(batch: Batch) -> None:
        if len(whole.lines) + len(batch.lines) > most_rows:
            raise InvalidInput(f"the file has more than {most_rows:,} rows", "file")
        for column in {**whole.table, **batch.table}:
            cells = whole.table.setdefault(column, [None] * len(whole.lines))
            cells += batch.table.get(column) or [None] * len(batch.lines)
        whole.lines.extend(batch.lines)

    return whole, read_batches(source, layout, extend, options, progress=progress)


class _Reader:
    def __init__(self, file: IO[bytes], layout: Layout, options: ReadOptions) -> None:
        self.file, self.layout, self.options = file, layout, options
        self.headers = Headers(layout, options)
        self.problems = Problems()
        self.notes: list[str] = []
        self.mark = ""

    def _raw_batches(self, size: int) -> Iterator[Batch]:
        head = head_of(self.file, 8)
        for signature, what in OTHER_FORMATS.items():
            if head.startswith(signature):
                raise InvalidInput(f"the file is {what}", "file")
        if head.startswith(b"PK\x03\x04"):
            from tribe_trust.common.files.workbook import Workbook

            workbook = Workbook(self.file, self.headers, self.problems)
            self._note_header(workbook.header_line)
            return workbook.batches(size // max(1, len(self.headers.spread)))
        encoding = self.options.encoding or encoding_of(self.file)
        self.notes += encoding_notes(encoding, self.options.encoding)
        first = next((line for line in text_lines(self.file, encoding) if line.strip()), "").lstrip()
        if not first:
            raise InvalidInput("the file is empty", "file")
        if re.match(r"\[\s*(\{|\]|$)", first):
            raise InvalidInput(
                "the file is a JSON array; write one object a line, as jq -c '.[]' does", "file"
            )
        lines = text_lines(self.file, encoding)
        if first.startswith(("{", "//")):
            if self.options.wide or self.options.header:
                raise InvalidInput("--wide and --header are not for JSON Lines", "file")
            self.mark = "{"
            return json_batches(lines, self.headers, self.problems, size)
        delimited = Delimited(lines, self.headers, self.problems)
        self.mark = delimited.header.delimiter
        self._note_header(delimited.header.line)
        return delimited.batches(size // max(1, len(self.headers.spread)))

    def _note_header(self, line: int) -> None:
        if keys := ", ".join(map(repr, self.headers.spread.values())):
            self.notes.append(f"Each of these columns is a {self.options.wide}: {keys:.300}.")
        if line > 1 and not self.options.header:
            self.notes.append(f"The header is on line {line}; what stands above it was skipped.")

    def _lengthened(self, wide: Batch) -> Batch:
        """A row for each filled cell under a source's, or a proposition's, name."""
        spread, key = self.headers.spread, self.headers.assumed
        if key and len(set(wide.table[key])) < len(wide.lines):
            fix = f"Name the right one with --column {key}=NAME."
            raise InvalidInput(f"the first column repeats itself, so it may not be the {key}. {fix}", key)
        filled = [
            (row, name) for row in range(len(wide.lines)) for name in spread if wide.table[name][row] != ""
        ]
        table = {
            name: [wide.table[name][row] for row, _ in filled] for name in wide.table if name not in spread
        }
        table[str(self.options.wide)] = [spread[name] for _, name in filled]
        table["answer"] = [wide.table[name][row] for row, name in filled]
        return Batch(table, [wide.lines[row] for row, _ in filled])

    def batches(self, size: int) -> Iterator[Batch]:
        raw, options = self._raw_batches(size), self.options
        columns = {
            name: Column(name, self.layout, options, self.notes, self.mark) for name in self.layout.columns
        }
        for batch in map(self._lengthened, raw) if options.wide else raw:
            table, lines = batch.table, batch.lines
            table.update({name: [value] * len(lines) for name, value in options.fill.items()})
            for name, cells in table.items() if lines else ():
                try:
                    table[name] = columns[name](cells, lines)
                except AmbiguousCell as error:
                    raise InvalidInput(
                        f"line {lines[cells.index(error.cell)]}, {name}: {error}", error.field
                    ) from None
                if ValueError in set(map(type, table[name])):
                    bad = (
                        pair for pair in zip(lines, table[name], strict=True) if type(pair[1]) is ValueError
                    )
                    self.problems.add(*(Problem(line, name, str(error)) for line, error in bad))
            good = batch.without(self.problems.found) if self.problems.found else batch
            # A gap in a grid is no statement at all, whereas a row with no answer is an abstention.
            yield good.where([a not in ("", None) for a in good.table["answer"]]) if options.wide else good
