from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from consuasor_advice.exchange.facts import export_facts
from consuasor_advice.exchange.tables import DOMAIN_TABLES, ONTOLOGY_TABLES, export_table
from tribe_trust.common.commands.files import ExportCommand


class Command(ExportCommand):
    help = "Print a domain's or an ontology's table as CSV, or all recorded facts as JSON Lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", choices=[*DOMAIN_TABLES, *ONTOLOGY_TABLES, "facts"])
        owner = parser.add_mutually_exclusive_group()
        owner.add_argument("--domain", metavar="NAME", help=f"for {', '.join(DOMAIN_TABLES)}; narrows facts")
        owner.add_argument("--ontology", metavar="NAME", help=f"for {', '.join(ONTOLOGY_TABLES)}")
        super().add_arguments(parser)

    def handle(self, *args: Any, table: str, form: str, **options: Any) -> None:
        owner = "ontology" if table in ONTOLOGY_TABLES else "domain"
        if table == "facts" and options["ontology"] is None:
            self.write_out(export_facts(options["domain"]))
        elif options[owner] is None:
            raise CommandError(f"Name the {owner} with --{owner}.")
        else:
            self.write_out(export_table(table, options[owner], form))
