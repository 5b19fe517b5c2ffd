"""What is kept from members, so that they cannot work out another person's vote."""

from django.db.models import Q, QuerySet, Value

from tribe_trust.models import Result, Status


def with_disclosure(results: QuerySet[Result], least_voters: int) -> QuerySet[Result]:
    """Adds `shown`, which is false where a result has too few voters, besides the banned, to hide among."""
    shown = Q(status=Status.SETTLED) | Q(voters__gte=least_voters) if least_voters else Value(True)
    return results.annotate(shown=shown)
