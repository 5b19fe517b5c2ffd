"""Reads a caller's offers, plans and goals, however they are given."""

from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple, TypeAlias
from uuid import UUID

from django.db.models import Model
from django.http import HttpRequest

from consuasor_advice import limits
from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.guests import visitor
from consuasor_advice.models.facts import Keyed
from consuasor_advice.sets import NOTHING, SEPARATOR, canonical, set_fault, term_fault
from tribe_trust.common.keys import checked_key
from tribe_trust.common.people import Person, person_key
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

Table = Mapping[str, Any]
# A key, or a user or other host object.
Key = str | int | UUID | Model
# Whoever gets advice. A request stands for its user or its guest.
Visitor: TypeAlias = "Person | HttpRequest"
# "a|b", one term, or a collection of terms.
Terms = Key | Collection[Key]
# A table, or a list of mappings or of plans.
Offers = Table | Iterable[Terms | Mapping[str, Terms | float | None]]
Numbers = dict[str, list[float | None]]

NUMBERS = ("prior", "value")
FIELDS = (*OFFER_FIELDS, *NUMBERS)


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
    """The key of an adviser or advisee: a user, a stored row or a key. An advisee may be a guest."""
    if isinstance(party, str | int):
        return checked_key(party, field)
    if field == "advisee":
        party = visitor(party)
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


def read_number(number: object, field: str) -> float | None:
    """One of the NUMBERS, which may be left out."""
    if number is None or number != number:
        return None
    low, high = limits.LOGGED[field]
    if isinstance(number, bool) or not isinstance(number, Real | Decimal) or not low <= number <= high:  # type: ignore[operator]
        raise InvalidInput(f"{field} must be a finite number, from {low:g} to {high:g}", field)
    return float(number)


def read_offers(offers: Offers, shared: Mapping[str, object]) -> tuple[list[Offer], Numbers]:
    """The offers and their NUMBERS. `shared` fills the columns that they lack."""
    if isinstance(offers, str | bytes) or not isinstance(offers, Iterable):
        raise InvalidInput("offers must be a table or a list", "offers")
    rows = list(islice(_rows(offers) if hasattr(offers, "keys") else offers, limits.OFFERS + 1))
    if len(rows) > limits.OFFERS:
        raise InvalidInput(f"there are more than {limits.OFFERS:,} offers", "offers")
    shared = {**shared, "advisee": visitor(shared.get("advisee"))}
    read, problems = [], []
    numbers: Numbers = {field: [] for field in NUMBERS}
    for number, row in enumerate(rows, 1):
        given = {**shared, **row} if isinstance(row, Mapping) else {**shared, "plan": row}
        try:
            _refuse_unknown(given)
            read.append(read_offer(*map(given.get, OFFER_FIELDS)))
            for field, column in numbers.items():
                column.append(read_number(given.get(field), field))
        except InvalidInput as error:
            field = str(error.field)
            problems.append(Problem(number, field, str(error).removeprefix(f"{field} ")))
    if problems:
        raise InvalidRows(problems)
    return read, numbers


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
