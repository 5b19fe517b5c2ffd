"""What the commands share whose imports are recorded: adding, replacing, listing and undoing."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.core.management.base import CommandError

from tribe_trust.common.clock import as_datetime, as_seconds
from tribe_trust.common.commands.files import ImportCommand
from tribe_trust.common.db.imports import BaseImport
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports.ledger import Undone
from tribe_trust.common.imports.records import get_record
from tribe_trust.common.imports.undoing import undone_text

HEADINGS = ("import", "when", "by", "file", "digest", "holds", "into", "rows", "new", "changed", "state")
DIGEST_LENGTH = 8


def number_or_name(text: str) -> int | str:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else text


class RecordedImportCommand(ImportCommand):
    needs_file = False
    # The app's table of imports, and its `undo_import`.
    log: type[BaseImport]
    undo: Callable[..., Undone]

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        group = parser.add_argument_group("earlier imports")
        group.add_argument("--by", metavar="KEY", help="who is recorded as doing this, such as user:7")
        add = group.add_mutually_exclusive_group().add_argument
        add(
            "--add",
            action="store_true",
            help="the file counts beside earlier ones, even if it looks like one",
        )
        add(
            "--replace-import",
            type=number_or_name,
            metavar="N",
            help="the file is a new version of import N, or of the latest import of a file named N",
        )
        add("--list", action="store_true", help="list the imports so far, in place of importing a file")
        add("--undo", type=int, metavar="N", help="take import N back, in place of importing a file")

    def handle(self, *args: Any, **options: Any) -> None:
        if (options["file"] is not None) == (options["list"] or options["undo"] is not None):
            raise CommandError("Give one of: a FILE to import, --list, or --undo with an import's number.")
        if options["list"]:
            self.tell(_table([_row(each) for each in self.log._base_manager.using(alias()).order_by("pk")]))
        elif (number := options["undo"]) is not None:
            undone = self.undo(number, by=options["by"], dry_run=options["dry_run"])
            record, outcome = get_record(self.log, number), undone_text(undone, dry_run=options["dry_run"])
            self.tell(f"Of the {record.what} in {record}, {outcome}")
            if options["dry_run"]:
                self.tell("Dry run: nothing was changed.")
            else:
                self.after_change()
        else:
            self.import_file(**options)

    def import_file(self, **options: Any) -> None:
        raise NotImplementedError

    def after_change(self) -> None:
        """Sees to the scores, which are now out of date."""

    def how(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that every importer of a table takes."""
        chosen = {"add": options["add"], "replaces": options["replace_import"]}
        return {"options": self.read_options(options), "by": options["by"], **chosen}

    @staticmethod
    def refuse_choice(options: Mapping[str, Any], what: str) -> None:
        if options["add"] or options["replace_import"] is not None:
            raise CommandError(f"--add and --replace-import are not for {what}.")


def _row(record: BaseImport) -> list[str]:
    state = "undone" if record.undone else ""
    return [
        str(record.pk),
        f"{as_datetime(as_seconds(record.created)):%Y-%m-%d %H:%M}",
        record.actor,
        record.file_name,
        record.digest[:DIGEST_LENGTH],
        record.what,
        record.into,
        *(f"{count:,}" for count in (record.rows, record.new, record.changed)),
        f"replaced by {record.replaced_by}" if record.replaced_by else state,
    ]


def _table(rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return "No import has been recorded."
    # A file's name may hold a line break, or what a terminal would take as a command.
    lines = [HEADINGS, *([cell if cell.isprintable() else repr(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
