from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from consuasor_advice.exchange.facts import import_facts
from consuasor_advice.exchange.tables import import_experiences, import_overrides
from consuasor_advice.management.files import AdviceImportCommand
from consuasor_advice.models import Domain, Import, Override
from consuasor_advice.services import undo_import
from consuasor_advice.services.domains import SETTABLE
from tribe_trust.common.commands.imports import RecordedImportCommand


class Command(AdviceImportCommand, RecordedImportCommand):
    help = (
        "Import experiences into a domain, or a table of term, other and value into an ontology. "
        "With neither, restore `advice_export facts`. All or nothing, and safe to repeat. "
        "An import of experiences can be replaced or undone."
    )
    log, undo = Import, staticmethod(undo_import)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument_group("experiences").add_argument
        add("--domain", metavar="NAME", help="created if new")
        add("--actions", metavar="ONTOLOGY", help="the domain's ontology of actions")
        add("--goals", metavar="ONTOLOGY", help="the domain's ontology of goals")
        add("--method", choices=Domain.Method.values, help="a new domain's is adaptive")
        add("--expiry-days", type=float, metavar="DAYS", help="until silence counts as failure; 0 is never")
        add("--mode", choices=Domain.Mode.values, help="shadow learns, and keeps the site's order")
        add("--rank-by", choices=Domain.RankBy.values, help="a new domain's is trust")
        add("--holdout", type=float, metavar="SHARE", help="of people, who keep the site's order")
        add("--exploration", type=float, metavar="SHARE", help="of lists, which are shuffled")
        add = parser.add_argument_group("similarity tables").add_argument
        add("--ontology", metavar="NAME", help="created, for bare keys, if new")
        add("--kind", choices=Override.Relation.values, help="similarity unless given")
        add("--replace", action="store_true", default=None, help="remove the values that the file lacks")

    def import_file(self, *, domain: str | None = None, ontology: str | None = None, **options: Any) -> None:
        def given(*names: str) -> dict[str, Any]:
            return {name: options[name] for name in names if options[name] is not None}

        settings, choices = given(*SETTABLE), given("kind", "replace")
        if domain is not None and ontology is not None:
            raise CommandError(
                "Give --domain or --ontology. A domain's ontologies are --actions and --goals."
            )
        if settings and domain is None:
            raise CommandError("Name the domain with --domain.")
        if options["replace"] and domain is not None:
            raise CommandError(
                "--replace is for a similarity table. For experiences, use --replace-import N."
            )
        if choices and ontology is None:
            raise CommandError("Name the ontology with --ontology.")
        if domain is not None:
            self.run_import(import_experiences, options, domain=domain, **settings, **self.how(options))
            return
        self.refuse_choice(options, "a backup or a similarity table. For experiences, name the --domain")
        if ontology is not None:
            choices |= {"options": self.read_options(options), "by": options["by"]}
            self.run_import(import_overrides, options, ontology=ontology, **choices)
        else:
            self.run_import(import_facts, options, by=options["by"])
