"""Recorded experiences, as they were reported and as they are learned."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import QuerySet

from consuasor_advice.conf import settings
from consuasor_advice.models import Domain, Experience
from consuasor_advice.models.facts import OFFER_FIELDS, STAGES
from consuasor_advice.offers import party_key
from consuasor_advice.queries.domains import get_domain
from consuasor_advice.queries.vocabularies import vocabulary
from consuasor_advice.records import Lesson, after_expiry
from tribe_trust.common.db import bulk

if TYPE_CHECKING:
    from consuasor_advice.core import Vocabulary

PARTS = (*OFFER_FIELDS, *STAGES)
PART_KEYS = tuple(f"{part}__key" for part in PARTS)
LESSON_COLUMNS = (*PARTS, "time")
EXPERIENCE_COLUMNS = (*LESSON_COLUMNS, "id")


class History(NamedTuple):
    experiences: dict[str, list[Any]]
    actions: "Vocabulary"
    goals: "Vocabulary"
    half_life_days: float | None


def experiences(
    domain: Domain | str, *, advisee: object = None, adviser: object = None
) -> QuerySet[Experience]:
    """Newest first."""
    domain = get_domain(domain)
    found = Experience.objects.latest_in(domain).select_related(*PARTS)
    for field, party in (("advisee", advisee), ("adviser", adviser)):
        if party is not None:
            found = found.filter(**{f"{field}__domain": domain, f"{field}__key": party_key(party, field)})
    return found


def experience_rows(domain: Domain | str) -> Iterator[tuple[Any, ...]]:
    """As reported, in the order of recording. A stage that is not known is None."""
    rows = experiences(domain).order_by("id").values_list(*PART_KEYS, "timestamp", "key")
    return ((*parts, datetime.fromtimestamp(time, UTC), key) for *parts, time, key in rows.iterator())


def lessons(rows: QuerySet[Experience]) -> list[Lesson]:
    return [_lesson(*row) for row in rows.values_list(*PART_KEYS, "timestamp", "expired", "id")]


def history(domain: Domain | str) -> History:
    """All that the core's functions need, with the experiences in time order."""
    domain = get_domain(domain)
    table = bulk.as_columns(LESSON_COLUMNS, lessons(experiences(domain).order_by("timestamp", "id")))
    return History(table, vocabulary(domain.actions), vocabulary(domain.goals), settings().HALF_LIFE_DAYS)


def _lesson(*row: Any) -> Lesson:
    reported = (row[4] or "", row[5] or "", row[6] or "")
    stages = after_expiry(*reported) if row[8] else reported
    return Lesson._make((*row[:4], *stages, row[7], stages != reported, row[9]))
