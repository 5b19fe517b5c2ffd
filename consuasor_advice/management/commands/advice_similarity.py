from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from consuasor_advice import queries
from consuasor_advice.models import Ontology
from consuasor_advice.offers import set_key
from consuasor_advice.sets import terms_of
from tribe_trust.common.commands.base import TrustCommand

SHOWN_KEYS = 10


class Command(TrustCommand):
    help = "Print the similarity, from 0 to 1, of two terms or two sets of terms."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("terms", nargs=2, metavar="TERM", help="a key or a label, or a set such as 'a|b'")
        parser.add_argument("--ontology", required=True, metavar="NAME")
        parser.add_argument(
            "--empowerment", action="store_true", help="instead, how far doing the first implies the second"
        )

    def handle(self, *args: Any, terms: list[str], ontology: str, empowerment: bool, **options: Any) -> None:
        stored = queries.get_ontology(ontology)
        sets = ([key_of(stored, term) for term in terms_of(set_key(text, "term"))] or text for text in terms)
        self.stdout.write(str((queries.empowerment if empowerment else queries.similarity)(stored, *sets)))


def key_of(ontology: Ontology, term: str) -> str:
    """People know a term by its label, where its key is a number or an address."""
    if ontology.terms.filter(key=term).exists():
        return term
    labelled = ontology.terms.filter(label__iexact=term).order_by("key")
    keys: list[str] = list(labelled.values_list("key", flat=True)[:SHOWN_KEYS])
    if len(keys) > 1:
        raise CommandError(f"Several terms have the label {term!r}. Give a key: {', '.join(map(repr, keys))}")
    return keys[0] if keys else term
