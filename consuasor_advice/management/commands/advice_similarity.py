from argparse import ArgumentParser
from typing import Any

from consuasor_advice import queries
from tribe_trust.common.commands.base import TrustCommand


class Command(TrustCommand):
    help = "Print the similarity, from 0 to 1, of two terms or two sets of terms."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("terms", nargs=2, metavar="TERM", help="a key or a label, or a set such as 'a|b'")
        parser.add_argument("--ontology", required=True, metavar="NAME")
        parser.add_argument(
            "--empowerment", action="store_true", help="instead, how far doing the first implies the second"
        )

    def handle(self, *args: Any, terms: list[str], ontology: str, empowerment: bool, **options: Any) -> None:
        measure = queries.empowerment if empowerment else queries.similarity
        self.stdout.write(str(measure(ontology, *terms)))
