"""Reads one sheet of an xlsx workbook."""

import zipfile
from collections.abc import Iterator
from datetime import date
from typing import IO, Any

import openpyxl

from tribe_trust.common.columns import text_of
from tribe_trust.common.files import limits
from tribe_trust.common.files.formats import refuse_other_archives
from tribe_trust.common.files.headers import HeaderRow, Headers
from tribe_trust.common.files.layout import Row
from tribe_trust.common.spellings import folded
from tribe_trust.exceptions import InvalidInput


def _check_size(file: IO[bytes]) -> None:
    """zipfile never unpacks more than a part declares, so the declared sizes can be trusted."""
    packed = file.seek(0, 2)
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        refuse_other_archives(archive.namelist())
    most = min(limits.UNPACKED_BYTES, max(limits.SMALL_WORKBOOK_BYTES, packed * limits.UNPACKED_RATIO))
    if unpacked > most:
        cause = f"unpacks to {unpacked:,} bytes, and its limit is {most:,}"
        raise InvalidInput(f"the workbook {cause}. Save the sheet as CSV.", "file")


def _sheets(file: IO[bytes], *, stored: bool) -> dict[str, Any]:
    """With `stored`, a formula gives its stored result."""
    book = openpyxl.load_workbook(file, read_only=True, data_only=stored, keep_links=False)
    if len(sheets := {sheet.title: sheet for sheet in book.worksheets}) > limits.SHEETS:
        raise InvalidInput(f"the workbook has more than {limits.SHEETS} sheets", "file")
    for sheet in sheets.values():
        # Some programs declare a wrong size, which would drop rows.
        sheet.reset_dimensions()
    return sheets


def _header(sheets: dict[str, Any], headers: Headers) -> HeaderRow:
    """On the sheet that the user names, or on the one visible sheet that has the columns."""
    found, name = [], folded(headers.options.sheet or "")
    for title, sheet in sheets.items():
        if folded(title) == name if name else sheet.sheet_state == "visible":
            rows = enumerate([*sheet.iter_rows(max_row=limits.HEADER_ROWS, values_only=True), ()], 1)
            head = (HeaderRow([*map(text_of, row[: limits.COLUMNS])], n, title) for n, row in rows)
            given = list(headers.options.header)
            found.append(HeaderRow(given, 0, title) if given else headers.choose(head))
    fitting = [row.within for row in found if not headers.missing(row.names)]
    if not found or len(fitting) > 1:
        raise InvalidInput(f"choose among {', '.join(map(repr, fitting or sheets))} with --sheet", "sheet")
    return headers.choose(found)


def _value(cell: Any) -> Any:
    """What the cell shows, or a ValueError."""
    value = cell.value
    if cell.data_type == "f":
        return ValueError("is a formula with no stored result; open and save the workbook in a spreadsheet")
    if type(value) is int and abs(value) >= limits.LARGEST_EXACT:
        return float(value)
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format[:255]))
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else value


def _rows(file: IO[bytes], headers: Headers) -> Iterator[Row]:
    _check_size(file)
    sheets = _sheets(file, stored=False)
    names, above, title = _header(sheets, headers)
    used = [*headers.accept(names, f"sheet {title!r}, row {above}", above).values(), *headers.spread]
    first, width, results = above + 1, max(used, default=0) + 1, None
    for line, row in enumerate(sheets[title].iter_rows(first, max_col=width), first):
        if line > limits.SHEET_ROWS:
            raise InvalidInput(f"the sheet has more than {limits.SHEET_ROWS:,} rows", "file")
        if any(row[at].data_type == "f" for at in used):
            # Stored results take a second pass, which only sheets with formulas pay for.
            results = results or enumerate(_sheets(file, stored=True)[title].iter_rows(max_col=width), 1)
            pairs = zip(row, next(cells for at, cells in results if at == line), strict=True)
            row = [cell if (kept.value, kept.data_type) == (None, "n") else kept for cell, kept in pairs]
        values = {at: _value(row[at]) for at in used}
        if "".join(map(str, values.values())).strip() and any(values[at] != names[at] for at in used):
            yield line, len(used), values


def sheet_rows(file: IO[bytes], headers: Headers) -> Iterator[Row]:
    try:
        yield from _rows(file, headers)
    except InvalidInput:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part provokes.
        raise InvalidInput(f"the file is not a readable xlsx workbook: {error!s:.200}", "file") from error
