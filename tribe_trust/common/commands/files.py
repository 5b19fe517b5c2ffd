"""What the commands that read and write files share."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tribe_trust.common.commands.base import TrustCommand
from tribe_trust.common.db.spooling import spooled
from tribe_trust.common.files.importing import Imported
from tribe_trust.common.files.layout import ReadOptions, parse_pairs
from tribe_trust.common.files.writer import FORMATS

DATES = ("dmy", "mdy", "ymd", "seconds", "excel")


class ImportCommand(TrustCommand):
    unit = "bytes"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a path, or - for standard input")
        parser.add_argument("--dry-run", action="store_true", help="check everything, and keep nothing")
        self.add_reading_arguments(parser)

    def add_reading_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument_group("reading the file").add_argument
        add(
            "--column",
            action="append",
            default=[],
            metavar="COLUMN=NAME",
            help="the file's name for a column",
        )
        add("--fill", action="append", default=[], metavar="COLUMN=VALUE", help="one value for every row")
        add("--header", metavar="COLUMN,...", help="the columns in order, for a file that has no header")
        for option, metavar, text in (
            ("--ignore", "NAME", "a column of the file to leave out"),
            ("--missing", "TEXT", "what the file writes for an empty cell, such as NA"),
            ("--literal", "TEXT", "a value that only looks like an empty cell"),
        ):
            add(option, action="append", default=[], metavar=metavar, help=text)
        add("--quotes", choices=("csv", "text"), help="whether quotes enclose cells, or are part of the text")
        add("--dates", choices=DATES, help="how to read times that could be read two ways")
        add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
        add("--encoding", help="needed unless the text is UTF-8, UTF-16 or Windows-1252")
        add("--sheet", help="the sheet of a workbook, if several have the columns")

    @staticmethod
    def read_options(arguments: Mapping[str, Any]) -> ReadOptions:
        return ReadOptions(
            columns=parse_pairs(arguments["column"], "--column"),
            fill=parse_pairs(arguments["fill"], "--fill"),
            header=arguments["header"].split(",") if arguments["header"] else (),
            wide=arguments.get("wide"),
            **{name: arguments[name] for name in ("ignore", "missing", "literal", "quotes")},
            **{name: arguments[name] for name in ("dates", "decimal", "encoding", "sheet")},
        )

    def run_import(
        self, importer: Callable[..., Imported], arguments: Mapping[str, Any], **extra: Any
    ) -> Imported:
        with self.progress("Importing", self.unit) as bar:

            def advance(done: int, total: int) -> None:
                bar.total, bar.unit_scale = total, True
                bar.update(done - bar.n)

            imported = importer(arguments["file"], dry_run=arguments["dry_run"], progress=advance, **extra)
        if self.verbosity:
            # The summary quotes the file, which may have letters that the terminal lacks.
            encoding = getattr(self.stdout, "encoding", None) or "utf-8"
            self.stdout.write(str(imported).encode(encoding, "backslashreplace").decode(encoding))
        return imported


class ExportCommand(TrustCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--format",
            choices=FORMATS,
            default="csv",
            dest="form",
            help="csv is safe to open in a spreadsheet; jsonl alters nothing",
        )

    def write_out(self, pieces: Iterable[str]) -> None:
        """In UTF-8, whatever the locale."""
        binary = getattr(self.stdout, "buffer", None)
        with self.progress("Exporting", "rows") as bar:
            try:
                for piece in spooled(pieces):
                    if binary:
                        binary.write(piece.encode())
                    else:
                        self.stdout.write(piece, ending="")
                    bar.update(piece.count("\n"))
                self.stdout.flush()
            except BrokenPipeError:
                # As in `| head`. Python would complain again when it flushes at exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
