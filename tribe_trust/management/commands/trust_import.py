from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.core.management.base import CommandError

from tribe_trust.common.commands.imports import RecordedImportCommand
from tribe_trust.common.files.importing import Imported
from tribe_trust.conf import settings
from tribe_trust.core.kinds import KINDS
from tribe_trust.exchange.evidence import import_identifiers, import_traits
from tribe_trust.exchange.facts import import_facts
from tribe_trust.exchange.statements import import_statements
from tribe_trust.models import Import, Topic
from tribe_trust.services import undo_import


class Command(RecordedImportCommand):
    help = (
        "Import opinions, verdicts, authors, traits or identifiers from CSV, TSV, JSON Lines or xlsx. "
        "All or nothing, and safe to repeat. Each import is recorded, and can be replaced or undone."
    )
    log, undo = Import, staticmethod(undo_import)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--topic", metavar="NAME", help="created if new; leave it out to restore `trust_export facts`"
        )
        parser.add_argument("--verdicts", action="store_true", help="the rows are established truths")
        parser.add_argument(
            "--authors", action="store_true", help="the rows say which source wrote each proposition"
        )
        parser.add_argument(
            "--traits",
            action="store_true",
            help="the columns are traits of accounts, or with --topic of opinions",
        )
        parser.add_argument(
            "--identifiers", action="store_true", help="the rows say what each source was seen with"
        )
        parser.add_argument(
            "--kind", choices=list(KINDS), help="by default a choice, or with --scale a rating"
        )
        parser.add_argument(
            "--scale", nargs=2, type=float, metavar=("LOW", "HIGH"), help="answers are ratings"
        )
        parser.add_argument(
            "--wide",
            choices=("source", "proposition"),
            help="the file has one column of answers for each source, or for each proposition",
        )
        parser.add_argument("--method", choices=Topic.Method.values, help="a new topic's is adaptive")

    def import_file(self, *, topic: str | None = None, **options: Any) -> None:
        given = {name: options[name] for name in ("verdicts", "authors", "kind", "scale", "method")}
        if options["traits"] or options["identifiers"]:
            done = self.import_evidence(topic, options, [name for name, value in given.items() if value])
        elif topic is None:
            if any(given.values()):
                raise CommandError("Name the topic with --topic.")
            self.refuse_choice(options, "a backup. For a table, name its topic with --topic")
            done = self.run_import(import_facts, options, by=options["by"])
        else:
            done = self.run_import(import_statements, options, topic=topic, **given, **self.how(options))
        if not done.dry_run and (done.new or done.changed or options["replace_import"]):
            self.after_change()

    def after_change(self) -> None:
        if settings().WORKER == "cron":
            self.tell("Run trust_revise to update the results.")

    def import_evidence(self, topic: str | None, options: dict[str, Any], others: list[str]) -> Imported:
        what = "traits" if options["traits"] else "identifiers"
        if options["traits"] and options["identifiers"]:
            others = ["identifiers"]
        if others:
            raise CommandError(f"--{what} does not go with --{others[0]}.")
        importer = partial(import_traits, topic=topic) if options["traits"] else import_identifiers
        return self.run_import(importer, options, **self.how(options))
