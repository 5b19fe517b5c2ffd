"""Recorded experiences, as they were reported and as they are learned."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import Count, QuerySet

from consuasor_advice.columns import OFFER_FIELDS, STAGES
from consuasor_advice.conf import settings
from consuasor_advice.models import Advisee, Adviser, Domain, Experience, Goal, Plan
from consuasor_advice.models.facts import LOG_FIELDS, Keyed
from consuasor_advice.offers import Key, Visitor, party_key
from consuasor_advice.queries.domains import get_domain
from consuasor_advice.queries.vocabularies import vocabulary
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias

if TYPE_CHECKING:
    from consuasor_advice.core import Vocabulary

PARTS = (*OFFER_FIELDS, *STAGES)
PART_KEYS = tuple(f"{part}__key" for part in PARTS)
EXPERIENCE_COLUMNS = (*PARTS, "time", "id")
# The stored value of an experience, in the order of `storing.Row` and of its layers.
FIELDS = (*PARTS, "timestamp", *LOG_FIELDS)
NAMED_IN: dict[type[Keyed], tuple[str, ...]] = {
    Adviser: ("adviser",),
    Advisee: ("advisee",),
    Goal: ("goal", "outcome"),
    Plan: ("plan", "committed", "executed"),
}


class History(NamedTuple):
    experiences: dict[str, list[Any]]
    actions: "Vocabulary"
    goals: "Vocabulary"
    half_life_days: float | None


def experiences(
    domain: Domain | str, *, advisee: "Visitor | None" = None, adviser: Key | None = None
) -> QuerySet[Experience]:
    """Newest first."""
    domain = get_domain(domain)
    found = Experience.objects.latest_in(domain).select_related(*PARTS)
    for field, party in (("advisee", advisee), ("adviser", adviser)):
        if party is not None:
            found = found.filter(**{f"{field}__domain": domain, f"{field}__key": party_key(party, field)})
    return found


def logged_fields(domain: Domain | str) -> tuple[str, ...]:
    """Those of LOG_FIELDS that any experience has."""
    counts = Experience.objects.filter(domain=get_domain(domain)).aggregate(*map(Count, LOG_FIELDS))
    return tuple(name for name in LOG_FIELDS if counts[f"{name}__count"])


def experience_rows(domain: Domain | str, logged: Sequence[str] = ()) -> Iterator[tuple[Any, ...]]:
    """EXPERIENCE_COLUMNS and then `logged`, as reported and in that order. What is not known is None."""
    rows = experiences(domain).order_by("id").values_list(*PART_KEYS, "timestamp", "key", *logged)
    at = len(PARTS)
    return ((*row[:at], datetime.fromtimestamp(row[at], UTC), *row[at + 1 :]) for row in rows.iterator())


def as_table(domain: Domain, rows: QuerySet[Experience]) -> dict[str, list[Any]]:
    """In time order, as the core reads them. `id` is the primary key."""
    table: dict[str, list[Any]] = {name: [] for name in (*EXPERIENCE_COLUMNS, *LOG_FIELDS)}
    found = (
        rows.order_by("timestamp", "id").values_list(*PART_KEYS, "timestamp", "id", *LOG_FIELDS).iterator()
    )
    # Each key is held once, however many rows have it.
    keys: dict[str | None, str | None] = {}
    while chunk := list(islice(found, bulk.IN_LIST_ROWS)):
        for name, cells in bulk.as_columns(table, chunk).items():
            table[name] += map(keys.setdefault, cells, cells) if name in (*PARTS, "arm", "team") else cells
    cutoff = time.time() - domain.expiry_seconds
    return table | {"expired": [moment < cutoff for moment in table["time"]]}


def history(domain: Domain | str) -> History:
    """All that the core's functions need, with the experiences in time order."""
    domain = get_domain(domain)
    table = as_table(domain, Experience.objects.using(alias()).latest_in(domain))
    return History(table, vocabulary(domain.actions), vocabulary(domain.goals), settings().HALF_LIFE_DAYS)
