"""The one reader of tables: CSV, TSV, JSON Lines and xlsx, in batches of bounded size."""

import re
from collections.abc import Callable, Iterator
from typing import IO

from tribe_trust.common.files import limits
from tribe_trust.common.files.cells import Column
from tribe_trust.common.files.delimited import Delimited
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.jsonlines import named_records
from tribe_trust.common.files.layout import Batch, Layout, Problems, ReadOptions
from tribe_trust.common.files.streams import Source, encoding_notes, encoding_of, head_of, opened, text_lines
from tribe_trust.exceptions import InvalidInput, InvalidRows

# Called with the bytes read so far, and the size of the file.
Progress = Callable[[int, int], None]

OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as plain xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"%PDF-": "a PDF, not a table",
    b"PAR1\x15": "Parquet; save it as CSV",
}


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
    nothing, call this inside a transaction. Returns notes on choices that the user may want to change.
    """
    options, problems = options or ReadOptions(), Problems()
    with opened(source) as file:
        total, headers = file.seek(0, 2), Headers(layout, options)
        mark, batches = _cells(file, headers, problems, size)
        columns = {name: Column(name, headers, problems, mark) for name in layout.columns}
        for raw in batches:
            cells = raw.table | {name: [value] * len(raw.lines) for name, value in options.fill.items()}
            columns |= {name: Column(name, headers, problems, mark) for name in cells.keys() - columns.keys()}
            batch = Batch({name: columns[name].read(cells[name], raw.lines) for name in cells}, raw.lines)
            if bad := {problem.row for problem in problems.found}:
                batch = batch.where([line not in bad for line in batch.lines])
            if options.wide:
                # A gap in a grid is no statement at all, whereas a row with no answer is an abstention.
                batch = batch.where([answer not in ("", None) for answer in batch.table["answer"]])
            try:
                if batch.lines:
                    consume(batch)
            except InvalidRows as error:
                problems.add(*batch.locate(error).problems)
            if progress:
                progress(file.tell(), total)
    problems.check()
    return list(headers.notes.values())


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


def _cells(file: IO[bytes], headers: Headers, problems: Problems, size: int) -> tuple[str, Iterator[Batch]]:
    """The file's delimiter, or "{" for JSON, and its cells as they are written."""
    head, options = head_of(file, 8), headers.options
    for signature, what in OTHER_FORMATS.items():
        if head.startswith(signature):
            raise InvalidInput(f"the file is {what}", "file")
    if head.startswith(b"PK\x03\x04"):
        from tribe_trust.common.files.workbook import sheet_rows

        return "", headers.batches(sheet_rows(file, headers), size)
    encoding = options.encoding or encoding_of(file)
    headers.notes.update(("encoding", note) for note in encoding_notes(encoding, options.encoding))
    if not (first := next((line.lstrip() for line in text_lines(file, encoding) if line.strip()), "")):
        raise InvalidInput("the file is empty", "file")
    if re.match(r"\[\s*(\{|\]|$)", first):
        raise InvalidInput("the file is a JSON array; write one object a line, as jq -c '.[]' does", "file")
    if first.startswith(("{", "//")):
        return "{", Batch.of_records(named_records(text_lines(file, encoding), headers, problems), size)
    text = Delimited(text_lines(file, encoding), headers, problems)
    return text.header.within, headers.batches(text.rows(), size)
