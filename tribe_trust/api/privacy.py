"""What is kept from members, so that they cannot work out another person's vote."""

from typing import Any

from django.db.models import Q, QuerySet, Value

from tribe_trust.conf import settings
from tribe_trust.models import Result, Status


def with_disclosure(results: QuerySet[Result], least_voters: int) -> QuerySet[Result]:
    """Adds `shown`, which is false where a result has too few voters, besides the banned, to hide among."""
    shown = Q(status=Status.SETTLED) | Q(voters__gte=least_voters) if least_voters else Value(True)
    return results.annotate(shown=shown)


def blurred(record: dict[str, Any], opinions: int) -> dict[str, Any]:
    """A member's own trust rises when others agree with them, so its exact value would betray those votes."""
    least = settings().MIN_VOTERS
    if not least:
        return record
    learned = record.keys() & {"trust", "uncertainty"}
    return record | {name: round(record[name], 1) if opinions >= least else None for name in learned}
