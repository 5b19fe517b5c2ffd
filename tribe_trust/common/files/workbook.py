"""Reads one sheet of an xlsx workbook."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from typing import IO, Any

import openpyxl

from tribe_trust.common.columns import text_of
from tribe_trust.common.files import limits
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.layout import Batch, Kind, Problems
from tribe_trust.common.spellings import folded
from tribe_trust.exceptions import InvalidInput, Problem


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # They are about styles and extensions, which are not read.
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except InvalidInput:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part provokes.
        raise InvalidInput(f"the file is not a readable xlsx workbook: {error!s:.200}", "file") from error


def _check_size(file: IO[bytes]) -> None:
    """zipfile never unpacks more than a part declares, so the declared sizes can be trusted."""
    packed = file.seek(0, 2)
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    most = min(limits.UNPACKED_BYTES, max(limits.SMALL_WORKBOOK_BYTES, packed * limits.UNPACKED_RATIO))
    if unpacked > most:
        raise InvalidInput(
            f"the workbook unpacks to {unpacked:,} bytes, and its limit is {most:,}. Save the sheet as CSV.",
            "file",
        )


class Workbook:
    def __init__(self, file: IO[bytes], headers: Headers, problems: Problems) -> None:
        self.file, self.headers, self.problems = file, headers, problems
        with _parsing():
            _check_size(file)
            self.sheet, self.header_line, self.names = self._choose(self._sheets(data_only=False))
        self.positions = headers.positions(self.names, f"sheet {self.sheet.title!r}, row {self.header_line}")
        self.width = max(self.positions.values(), default=0) + 1
        self.results: Iterator[tuple[int, Sequence[Any]]] | None = None
        self.result: tuple[int, Sequence[Any]] = (0, ())

    def _sheets(self, *, data_only: bool) -> list[Any]:
        book = openpyxl.load_workbook(self.file, read_only=True, data_only=data_only, keep_links=False)
        sheets: list[Any] = book.worksheets
        if len(sheets) > limits.SHEETS:
            raise InvalidInput(f"the workbook has more than {limits.SHEETS} sheets", "file")
        for sheet in sheets:
            # Some programs declare a wrong size, which would drop rows.
            sheet.reset_dimensions()
        return sheets

    def _choose(self, sheets: list[Any]) -> tuple[Any, int, list[str]]:
        name = self.headers.options.sheet
        chosen = [
            s for s in sheets if (folded(s.title) == folded(name) if name else s.sheet_state == "visible")
        ]
        if not chosen:
            titles = ", ".join(repr(sheet.title) for sheet in sheets)
            raise InvalidInput(f"choose a sheet with --sheet; the workbook has {titles}", "sheet")
        found = [(sheet, *self._header(sheet)) for sheet in chosen]
        fitting = [sheet.title for sheet, _, names in found if not self.headers.missing(names)]
        if len(fitting) > 1:
            titles = ", ".join(map(repr, fitting))
            raise InvalidInput(f"sheets {titles} all have the columns; choose one with --sheet", "sheet")
        return max(found, key=lambda candidate: self.headers.likeness(candidate[2]))

    def _header(self, sheet: Any) -> tuple[int, list[str]]:
        if self.headers.options.header:
            return 0, list(self.headers.options.header)
        cells = sheet.iter_rows(max_row=limits.HEADER_ROWS, max_col=limits.COLUMNS, values_only=True)
        rows: list[tuple[int, list[str]]] = [(1, [])]
        for line, row in enumerate(cells, 1):
            width = max((index + 1 for index, cell in enumerate(row) if cell is not None), default=0)
            rows.append((line, list(map(text_of, row[:width]))))
            if not self.headers.missing(rows[-1][1]):
                break
        return max(rows, key=lambda row: self.headers.likeness(row[1]))

    def _rows(self, sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
        first = self.header_line + 1
        return enumerate(sheet.iter_rows(min_row=first, max_col=self.width), first)

    def batches(self, size: int) -> Iterator[Batch]:
        rows = self._rows(self.sheet)
        while True:
            with _parsing():
                batch = self._batch(rows, size)
            if not batch.lines:
                return
            yield batch

    def _batch(self, rows: Iterator[tuple[int, Sequence[Any]]], size: int) -> Batch:
        batch = Batch({column: [] for column in self.positions}, [])
        header = [self.names[index] for index in self.positions.values()]
        for line, row in rows:
            if line > limits.SHEET_ROWS:
                raise InvalidInput(f"the sheet has more than {limits.SHEET_ROWS:,} rows", "file")
            if all(cell.value is None for cell in row):
                continue
            values = [self._value(line, column, row[index]) for column, index in self.positions.items()]
            if values != header and any(str(value).strip() for value in values):
                batch.lines.append(line)
                for cells, value in zip(batch.table.values(), values, strict=True):
                    cells.append(value)
            if len(batch.lines) >= size:
                break
        return batch

    def _result(self, line: int, column: str) -> Any:
        """A formula's stored result. It takes a second pass, which only sheets with formulas pay for."""
        if self.results is None:
            sheets = self._sheets(data_only=True)
            self.results = self._rows(next(sheet for sheet in sheets if sheet.title == self.sheet.title))
        while self.result[0] < line:
            self.result = next(self.results)
        return self.result[1][self.positions[column]]

    def _value(self, line: int, column: str, cell: Any) -> Any:
        cause = None
        if cell.data_type == "f":
            cell = self._result(line, column)
            if cell.value is None and cell.data_type == "n":
                cause = "is a formula with no stored result; open the workbook in a spreadsheet and save it"
        value, kind = cell.value, self.headers.kind(column)
        if cell.data_type == "e" and value not in self.headers.options.missing:
            cause = f"holds the spreadsheet error {value}"
        elif type(value) in (int, float):
            if kind in (Kind.NUMBER, Kind.TIME):
                return value
            if abs(value) >= limits.LARGEST_EXACT:
                cause = f"{value} is stored as a number, so its last digits are lost; format the cell as text"
            elif re.fullmatch("0{2,255}", cell.number_format):
                return text_of(value).zfill(len(cell.number_format))
        elif isinstance(value, date):
            midnight = isinstance(value, datetime) and value.time() == time()
            return value.isoformat()[: 10 if midnight else None]
        if cause:
            self.problems.add(Problem(line, column, cause))
            return ""
        return text_of(value)
