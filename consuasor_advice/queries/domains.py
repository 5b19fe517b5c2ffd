"""Finds domains and ontologies by name."""

from collections.abc import Sequence
from typing import TypeVar

from django.db.models import QuerySet

from consuasor_advice.models import Adviser, Domain, Experience, Ontology
from consuasor_advice.offers import Key, party_key
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.keys import key_fault
from tribe_trust.exceptions import NotFound

Named = TypeVar("Named", Domain, Ontology)


def domains(using: str | None = None) -> QuerySet[Domain]:
    return Domain.objects.using(using).select_related("actions", "goals")


def get_domain(domain: Domain | str, *, using: str | None = None) -> Domain:
    """With `using`, a domain instance is read again from that database."""
    if isinstance(domain, Domain) and using is None:
        return domain
    return _named(domains(using), str(domain), "advice domain")


def get_ontology(ontology: Ontology | str, *, using: str | None = None) -> Ontology:
    """Always read again, as its version decides what may be taken from the cache."""
    return _named(Ontology.objects.using(using), str(ontology), "ontology")


def get_adviser(domain: Domain | str, adviser: Key, *, using: str | None = None) -> Adviser:
    key = party_key(adviser, "adviser")
    for found in Adviser.objects.using(using).filter(domain=get_domain(domain), key=key):
        return found
    raise NotFound(f"There is no adviser {key!r} in {str(domain)!r}")


def _named(rows: QuerySet[Named], name: str, kind: str) -> Named:
    if key_fault(name) is None:
        for found in rows.filter(name=name):
            return found
    raise NotFound(f"There is no {kind} {name!r:.300}")


def count_experiences(domain_ids: Sequence[int], most: int) -> int:
    """Counting stops at `most`."""
    return Experience.objects.using(alias()).filter(domain__in=domain_ids)[:most].count()
