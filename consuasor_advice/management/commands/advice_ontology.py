from argparse import ArgumentParser
from typing import Any

from consuasor_advice.exchange.ontologies import FORMATS
from consuasor_advice.exchange.tables import import_ontology
from consuasor_advice.management.files import AdviceImportCommand


class Command(AdviceImportCommand):
    help = "Create or replace an ontology from a table, a list of paths, SKOS, OWL or OBO."
    unit = "steps"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--name", required=True)
        parser.add_argument("--format", choices=FORMATS, dest="form", help="if the file does not show it")
        parser.add_argument("--drop", action="store_true", help="drop the stored terms that the file lacks")

    def handle(self, *args: Any, name: str, form: str | None, drop: bool, **options: Any) -> None:
        reading = self.read_options(options)
        self.run_import(import_ontology, options, ontology=name, form=form, drop=drop, options=reading)
