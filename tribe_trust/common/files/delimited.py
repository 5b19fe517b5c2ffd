"""Reads text whose cells are separated by commas, semicolons, tabs or bars."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from tribe_trust.common.files import limits
from tribe_trust.common.files.layout import Batch, Headers, Problems
from tribe_trust.exceptions import InvalidInput, Problem

DELIMITERS = ",;\t|"
# Ends a table that was copied from Markdown.
CODE_FENCE = "```"


class HeaderRow(NamedTuple):
    names: list[str]
    line: int
    delimiter: str


def find_header(head: Sequence[str], headers: Headers) -> HeaderRow:
    """The first row, under any delimiter, that is most like the header."""
    rows = [HeaderRow([], 1, ",")]
    for delimiter in DELIMITERS:
        reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for row in reader:
                rows.append(HeaderRow(row[: limits.COLUMNS + 1], reader.line_num, delimiter))
    rows.sort(key=lambda row: row.line)
    fitting = [row for row in rows if not headers.missing(row.names)]
    candidates = [row for row in fitting if row.line == fitting[0].line] or rows
    return max(candidates, key=lambda row: headers.likeness(row.names))


class Delimited:
    def __init__(self, lines: Iterator[str], headers: Headers, problems: Problems) -> None:
        head = list(islice(lines, limits.HEADER_ROWS))
        self.header = header = find_header(head, headers)
        if len(header.names) > limits.COLUMNS:
            raise InvalidInput(f"line {header.line} has more than {limits.COLUMNS:,} columns", "file")
        self.positions = headers.positions(header.names, f"line {header.line}")
        self._refuse_data_above(head)
        needed = [] if headers.layout.short_rows else headers.needed
        self.needed = sorted((index, name) for name, index in self.positions.items() if name in needed)
        # Spaces after the delimiter belong to a key, unless the header is spaced in the same way.
        text = "".join(head[header.line - 1 : header.line])
        self.spaced = text.count(header.delimiter + " ") >= max(1, len(list(filter(None, header.names))) - 1)
        self.lines, self.problems = chain(head[header.line :], lines), problems
        self.characters = self.row_start = 0

    def _refuse_data_above(self, head: Sequence[str]) -> None:
        """Sorting a file moves its header down among the rows, which must not pass for titles."""
        names, line, delimiter = self.header
        above = [text.split(delimiter) for text in head[: line - 1][-2:]]
        full = [row for row in above if len(row) == len(names) and all(map(str.strip, row))]
        if len(names) > 2 and len(full) == 2:
            raise InvalidInput(f"line {line} is the header, but rows of data stand above it", "file")

    def _counted(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            self.characters += len(line)
            if self.characters - self.row_start > limits.ROW_CHARACTERS:
                raise csv.Error(f"the row is longer than {limits.ROW_CHARACTERS:,} characters")
            yield line

    def batches(self, size: int) -> Iterator[Batch]:
        reader = csv.reader(
            self._counted(self.lines),
            delimiter=self.header.delimiter,
            skipinitialspace=self.spaced,
            strict=True,
        )
        names = self.header.names
        width = max(index for index, name in enumerate(names) if name.strip()) + 1 if any(names) else 1
        first = line = self.header.line + 1
        # One flat list of cells: a list per row would keep the garbage collector busy.
        cells: list[str] = []
        lines: list[int] = []
        try:
            for row in reader:
                self.row_start = self.characters
                usual = len(row) == width and row[0].strip() and row != names
                if usual or self._repair(row, width, line):
                    cells += row
                    lines.append(line)
                line = first + reader.line_num
                if len(lines) >= size or self.characters > limits.BATCH_CHARACTERS:
                    yield self._batch(cells, width, lines)
                    cells, lines = [], []
                    self.characters = self.row_start = 0
        except csv.Error as error:
            raise InvalidInput(
                f"line {line} cannot be read: {error}. Look for a quote that is not closed or not doubled.",
                "file",
            ) from None
        yield self._batch(cells, width, lines)

    def _batch(self, cells: list[str], width: int, lines: list[int]) -> Batch:
        return Batch({column: cells[index::width] for column, index in self.positions.items()}, lines)

    def _repair(self, row: list[str], width: int, line: int) -> bool:
        """Fits the row to the header, and says whether it holds data."""
        # Files that were joined end to end repeat their header.
        if row == self.header.names or "".join(row).strip() in ("", CODE_FENCE):
            return False
        if len(row) > len(self.header.names) and "".join(row[len(self.header.names) :]).strip():
            cause = f"has {len(row)} cells and the header {width}; quote a value that holds "
            self.problems.add(Problem(line, "row", cause + repr(self.header.delimiter)))
            return False
        if lacking := [column for index, column in self.needed if index >= len(row)]:
            self.problems.add(Problem(line, lacking[0], f"is missing: the row ends after cell {len(row)}"))
            return False
        row[width:] = [""] * (width - len(row))
        return True
