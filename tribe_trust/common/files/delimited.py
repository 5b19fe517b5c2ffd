"""Reads text whose cells are separated by commas, semicolons, tabs, bars or double colons."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, islice
from operator import itemgetter
from typing import Any

from tribe_trust.common.files import limits
from tribe_trust.common.files.headers import HeaderRow, Headers, plain
from tribe_trust.common.files.layout import Problems, Row
from tribe_trust.exceptions import InvalidInput, Problem

# The csv module splits at one character, so this one stands in for "::".
COLONS = "\x1f"


def _split(head: Sequence[str], delimiters: str) -> Iterator[HeaderRow]:
    for delimiter in delimiters:
        lines = [line.replace("::", COLONS) for line in head] if delimiter == COLONS else head
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            yield from (HeaderRow(row[: limits.COLUMNS + 1], reader.line_num, delimiter) for row in reader)


def find_header(head: Sequence[str], headers: Headers) -> HeaderRow:
    """The first row, under any delimiter, that is most like the header."""
    if names := list(headers.options.header):
        start = next((n for n, line in enumerate(head) if line.strip() and line[:2] not in ("# ", "% ")), 0)
        rows = _split(head[start : start + 1], "\t" + COLONS + ",;| ")
        first = next((row for row in rows if len(row.names) >= len(names)), HeaderRow([], 0, ","))
        unnamed = [f"column {index + 1}" for index in range(len(names), len(first.names))]
        repeated = list(map(plain, first.names[: len(names)])) == list(map(plain, names))
        return HeaderRow(names + unnamed, start + repeated, first.within)
    # In a file with no header, some row of data would match columns that are called 1, 2 and 3.
    numbered = "".join(headers.options.columns.values()).isdecimal() and not headers.options.wide
    return headers.choose([*_split(head[:1] if numbered else head, ",;\t|" + COLONS), HeaderRow([], 1, ",")])


class Delimited:
    def __init__(self, lines: Iterator[str], headers: Headers, problems: Problems) -> None:
        head = list(islice(lines, limits.HEADER_ROWS))
        names, line, delimiter = self.header = find_header(head, headers)
        positions = headers.accept(names, f"line {line}" if line else "--header", line)
        self.width = max((index + 1 for index, name in enumerate(names) if name.strip()), default=1)
        # Sorting a file moves its header down among the rows, which must not pass for titles.
        above = [text.split(delimiter) for text in head[: max(0, line - 1)][-2:]]
        if len(names) > 2 and sum(len(row) == len(names) and all(map(str.strip, row)) for row in above) == 2:
            raise InvalidInput(f"line {line} is the header, but rows of data stand above it", "file")
        # R leaves out the name of the first column, so its first row would pass for the header.
        if (
            headers.options.wide
            and above
            and len(names) - 1 == sum(c[:1].strip() != "" for c in above[-1]) > 1
        ):
            raise InvalidInput(f"line {line - 1} may be the header; if so, name its first column", "file")
        needed = [] if headers.layout.short_rows else headers.layout.needed
        self.needed = sorted((index, name) for name, index in positions.items() if name in needed)
        # Spaces after the delimiter belong to a key, unless the first row is spaced in the same way.
        text = "".join(head[line:][:1] if headers.options.header else head[line - 1 : line])
        self.spaced = delimiter == " " or text.count(delimiter + " ") >= max(1, sum(map(bool, names)) - 1)
        self.lines: Iterator[str] = chain(head[line:], lines)
        if delimiter == COLONS:
            self.lines = (text.replace("::", COLONS) for text in self.lines)
        self.quotes, self.problems, self.line = headers.options.quotes, problems, line + 1
        # The lines of the row being read, and those that are to be read again, last first.
        self.held, self.again, self.length = list[str](), list[str](), 0

    def _fed(self) -> Iterator[str]:
        while text := self.again.pop() if self.again else next(self.lines, ""):
            self.held.append(text)
            self.length += len(text)
            if self.length > limits.ROW_CHARACTERS:
                raise csv.Error(f"the row is longer than {limits.ROW_CHARACTERS:,} characters")
            yield text

    def _reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        dialect: Any = {"skipinitialspace": self.spaced, "quotechar": None if self.quotes == "text" else '"'}
        return csv.reader(lines, delimiter=self.header.within, strict=True, **dialect)

    def rows(self) -> Iterator[Row]:
        return chain.from_iterable(self._blocks())

    def _blocks(self) -> Iterator[Iterable[Row]]:
        while block := list(islice(self.lines, limits.BLOCK_LINES)):
            if rows := self._regular(block):
                yield zip(count(self.line), map(len, block), rows)
                self.line += len(block)
            else:
                self.again = block[::-1]
                yield self._one_by_one()

    def _regular(self, block: list[str]) -> list[tuple[str, ...]] | None:
        """The rows, if each line is a whole row of data. Nearly always it is, and no row needs a look."""
        try:
            # The garbage collector soon stops watching a tuple of text, but never a list.
            rows = list(map(tuple, self._reader(block)))
        except csv.Error:
            return None
        whole = len(rows) == len(block) and set(map(len, rows)) == {self.width}
        filled = whole and all(map(str.strip, map(itemgetter(0), rows)))
        return rows if filled and tuple(self.header.names) not in rows else None

    def _one_by_one(self) -> Iterator[Row]:
        """The rows that start on the lines in `again`. The last may go on beyond them."""
        reader, names = self._reader(self._fed()), self.header.names
        while self.again:
            try:
                row = next(reader)
            except csv.Error as error:
                reader, row = self._reader(self._fed()), self._unquoted(self.line, error)
            if len(self.held) > 1 and not self.quotes:
                self._refuse_swallowed_rows(self.line)
            if (len(row) == self.width and row[0].strip() and row != names) or self._repair(row, self.line):
                yield self.line, self.length, tuple(row)
            self.line, self.length = self.line + len(self.held), 0
            self.held.clear()

    def _unquoted(self, line: int, error: csv.Error) -> list[str]:
        """Many programs never quote. Where a line's quotes cannot be CSV's, they are part of its text."""
        first, delimiter = self.held[0], self.header.within
        row = first.rstrip("\r\n").split(delimiter)
        paired = delimiter in "\t" + COLONS or all(cell.count('"') % 2 == 0 for cell in row)
        if self.quotes or self.spaced or len(row) != len(self.header.names) or not paired or '"' not in first:
            fix = "Look for a quote that is not closed or not doubled, or use --quotes text."
            raise InvalidInput(f"line {line} cannot be read: {error}. {fix}", "file")
        self.again += self.held[:0:-1]
        del self.held[1:]
        return row

    def _refuse_swallowed_rows(self, line: int) -> None:
        """A cell may hold line breaks, but not if its first and last lines are rows in their own right."""
        delimiter, least = self.header.within, self.needed[-1][0] if self.needed else self.width - 1
        # In prose, a space follows a comma.
        prose = delimiter + " " if delimiter in ",;" and not self.spaced else "\0"
        counts = [text.count(delimiter) - text.count(prose) for text in (self.held[0], self.held[-1])]
        if min(counts) >= least and sum(counts) >= self.width - 1 + max(1, least):
            raise InvalidInput(
                f"line {line} opens a quote that takes in the rows up to line {line + len(self.held) - 1}. "
                "If they are rows, use --quotes text. If they are one cell, use --quotes csv.",
                "quotes",
            )

    def _repair(self, row: list[str], line: int) -> bool:
        """Fits the row to the header, and says whether it holds data."""
        names, width = self.header.names, self.width
        # Files that were joined end to end repeat their header, and a table from Markdown ends in a fence.
        if row == names or "".join(row).strip() in ("", "```"):
            return False
        if "".join(row[len(names) :]).strip():
            cause = f"has {len(row)} cells and the header {width}; quote a value that holds "
            self.problems.add(Problem(line, "row", cause + repr(self.header.within.replace(COLONS, "::"))))
            return False
        if lacking := [column for index, column in self.needed if index >= len(row)]:
            self.problems.add(Problem(line, lacking[0], f"is missing: the row ends after cell {len(row)}"))
            return False
        row[width:] = [""] * (width - len(row))
        return True
