"""What the commands that read and write files share: their options, progress bar and output."""

from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from tribe_trust.exchange.layout import DATES, DECIMALS, ReadOptions, parse_pairs
from tribe_trust.exchange.reader import Progress


def add_read_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a path, or - for standard input")
    group = parser.add_argument_group("reading the file")
    group.add_argument(
        "--column", action="append", default=[], metavar="COLUMN=NAME", help="the file's name for a column"
    )
    group.add_argument(
        "--fill", action="append", default=[], metavar="COLUMN=VALUE", help="one value for every row"
    )
    group.add_argument("--dates", choices=DATES, help="how to read times that could be read two ways")
    group.add_argument("--decimal", choices=DECIMALS, metavar="MARK", help="the decimal mark: . or ,")
    group.add_argument("--encoding", help="needed unless the text is UTF-8, UTF-16 or Windows-1252")
    group.add_argument("--sheet", help="the sheet of a workbook, if several have the columns")


def read_options(arguments: Mapping[str, Any]) -> ReadOptions:
    return ReadOptions(
        columns=parse_pairs(arguments["column"], "--column"),
        fill=parse_pairs(arguments["fill"], "--fill"),
        **{name: arguments[name] for name in ("dates", "decimal", "encoding", "sheet")},
    )


@contextmanager
def progress_bar(description: str, unit: str, verbosity: int = 1) -> Iterator[Progress]:
    """Shown on a terminal's stderr, once the work has taken a second."""
    hidden = None if verbosity else True
    with tqdm(desc=description, unit=unit, unit_scale=True, delay=1, leave=False, disable=hidden) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def write_out(pieces: Iterable[str], stdout: Any) -> None:
    """Writes UTF-8 to a command's stdout, whatever the locale."""
    if binary := getattr(stdout, "buffer", None):
        binary.writelines(piece.encode() for piece in pieces)
        binary.flush()
    else:
        for piece in pieces:
            stdout.write(piece, ending="")
