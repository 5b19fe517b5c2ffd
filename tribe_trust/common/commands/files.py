"""What the commands that read and write files share."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tribe_trust.common.commands.base import TrustCommand
from tribe_trust.common.commands.reading import add_reading_arguments, read_options
from tribe_trust.common.db.spooling import spooled
from tribe_trust.common.files.importing import Imported
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.writer import FORMATS


class ImportCommand(TrustCommand):
    unit = "bytes"
    needs_file = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        nargs: Any = None if self.needs_file else "?"
        parser.add_argument("file", metavar="FILE", nargs=nargs, help="a path, or - for standard input")
        parser.add_argument("--dry-run", action="store_true", help="check everything, and keep nothing")
        self.add_reading_arguments(parser)

    add_reading_arguments = staticmethod(add_reading_arguments)
    read_options = staticmethod(read_options)

    def run_import(
        self, importer: Callable[..., Imported], arguments: Mapping[str, Any], **extra: Any
    ) -> Imported:
        options: ReadOptions | None = extra.get("options")
        try:
            with self.progress("Importing", self.unit) as bar:

                def advance(done: int, total: int) -> None:
                    bar.total, bar.unit_scale = total, True
                    bar.update(done - bar.n)

                imported = importer(
                    arguments["file"], dry_run=arguments["dry_run"], progress=advance, **extra
                )
        finally:
            # Beside a question, the rows help to answer it.
            if arguments["dry_run"] and options and options.preview and options.preview.rows:
                self.tell(str(options.preview))
        self.tell(str(imported))
        return imported

    def tell(self, text: str) -> None:
        """The text may quote the file, which may have letters that the terminal lacks."""
        if self.verbosity:
            encoding = getattr(self.stdout, "encoding", None) or "utf-8"
            self.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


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
