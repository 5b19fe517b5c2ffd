"""Reads a caller's offers, plans and goals, however they are given."""

from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Model

from consuasor_advice import limits
from consuasor_advice.models.facts import OFFER_FIELDS, Keyed
from consuasor_advice.sets import NOTHING, SEPARATOR, canonical, set_fault, term_fault
from tribe_trust.common.people import person_key
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

Table = Mapping[str, Any]
# A key, or a user or other host object.
Key = str | int | UUID | Model
# "a|b", one term, or a collection of terms.
Terms = Key | Collection[Key]
# A table, or a list of mappings or of plans.
Offers = Table | Iterable[Terms | Mapping[str, Terms | float | None]]

FIELDS = (*OFFER_FIELDS, "prior")


class Offer(NamedTuple):
    adviser: str
    advisee: str
    goal: str
    plan: str


def term_key(term: object) -> str:
    """A host object stands for its primary key."""
    if isinstance(term, Model):
        term = term.pk
    return "" if term is None else str(term)


def set_key(value: object, field: str) -> str:
    """The one spelling of a plan or goal given as `a|b`, as one term or as a collection of terms."""
    if isinstance(value, list | tuple | set | frozenset):
        terms = list(map(term_key, value))
        for term in terms:
            if fault := term_fault(term):
                raise InvalidInput(f"{field} has the term {term!r:.300}, which {fault}", field)
        text = SEPARATOR.join(terms) or NOTHING
    elif isinstance(value, bool):
        raise InvalidInput(f"{field} must be a set of terms, or '{NOTHING}' for nothing", field)
    else:
        text = value.key if isinstance(value, Keyed) else term_key(value)
    return _spelled(text, field)


@lru_cache(10_000)
def _spelled(text: str, field: str) -> str:
    if fault := set_fault(text):
        raise InvalidInput(f"{field} {fault}", field)
    return canonical(text)


def party_key(party: object, field: str) -> str:
    """The key of an adviser or advisee: a user, a stored row or a key."""
    return party.key if isinstance(party, Keyed) else person_key(party, field)


def read_offer(adviser: object, advisee: object, goal: object, plan: object) -> Offer:
    offer = Offer(
        party_key(adviser, "adviser"),
        party_key(advisee, "advisee"),
        set_key(goal, "goal"),
        set_key(plan, "plan"),
    )
    for field in ("goal", "plan"):
        if getattr(offer, field) == NOTHING:
            raise InvalidInput(f"{field} must name at least one term", field)
    return offer


def read_prior(prior: object) -> float | None:
    if prior is None or prior != prior:
        return None
    low, high = limits.LOGGED["prior"]
    if isinstance(prior, bool) or not isinstance(prior, Real | Decimal) or not low <= prior <= high:  # type: ignore[operator]
        raise InvalidInput("prior must be a finite number", "prior")
    return float(prior)


def read_offers(offers: Offers, shared: Mapping[str, object]) -> tuple[list[Offer], list[float | None]]:
    """The offers and their priors. `shared` fills the columns that they lack."""
    if isinstance(offers, str | bytes) or not isinstance(offers, Iterable):
        raise InvalidInput("offers must be a table or a list", "offers")
    rows = list(islice(_rows(offers) if hasattr(offers, "keys") else offers, limits.OFFERS + 1))
    if len(rows) > limits.OFFERS:
        raise InvalidInput(f"there are more than {limits.OFFERS:,} offers", "offers")
    read, priors, problems = [], [], []
    for number, row in enumerate(rows, 1):
        given = {**shared, **row} if isinstance(row, Mapping) else {**shared, "plan": row}
        try:
            _refuse_unknown(given)
            read.append(read_offer(*map(given.get, OFFER_FIELDS)))
            priors.append(read_prior(given.get("prior")))
        except InvalidInput as error:
            field = str(error.field)
            problems.append(Problem(number, field, str(error).removeprefix(f"{field} ")))
    if problems:
        raise InvalidRows(problems)
    return read, priors


def _refuse_unknown(names: Iterable[object]) -> None:
    for name in names:
        if name not in FIELDS:
            raise InvalidInput(f"{name!s:.60} is not one of: {', '.join(FIELDS)}", f"{name!s:.60}")


def _rows(table: Any) -> Iterable[dict[str, Any]]:
    columns = {field: table[field] for field in FIELDS if field in table}
    if "plan" not in columns:
        raise InvalidInput("offers has no column 'plan'", "plan")
    _refuse_unknown(table.keys())
    for field, cells in columns.items():
        if isinstance(cells, str) or not hasattr(cells, "__len__"):
            raise InvalidInput(f"column '{field}' of offers must be a sequence of values", field)
    if len(set(map(len, columns.values()))) > 1:
        raise InvalidInput("the columns of offers differ in length", "offers")
    return (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
