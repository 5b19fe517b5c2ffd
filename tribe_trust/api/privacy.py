"""What is kept from members, so that they cannot work out another person's vote."""

from typing import Any

from django.db.models import BooleanField, Case, Exists, OuterRef, Q, QuerySet, Value, When

from tribe_trust.conf import settings
from tribe_trust.models import Opinion, Result, Status


def with_disclosure(results: QuerySet[Result], *, sees_votes: bool) -> QuerySet[Result]:
    """Adds `shown`, which is false where too few voters stand behind a result to hide among.

    Voters are counted both as the result saw them and as they are now, without the banned.
    """
    least = settings().MIN_VOTERS
    if sees_votes or not least:
        return results.annotate(shown=Value(True))
    voters = Opinion.objects.stated().filter(proposition=OuterRef("pk"), source__banned=False)
    shown = Case(
        When(status=Status.SETTLED, then=True),
        When(Q(opinions__lt=least), then=False),
        default=Exists(voters[least - 1 :]),
        output_field=BooleanField(),
    )
    return results.annotate(shown=shown)


def blurred(record: dict[str, Any], opinions: int) -> dict[str, Any]:
    """A member's own trust rises when others agree with them, so its exact value would betray those votes."""
    least = settings().MIN_VOTERS
    if not least:
        return record
    learned = record.keys() & {"trust", "uncertainty"}
    return record | {name: round(record[name], 1) if opinions >= least else None for name in learned}
