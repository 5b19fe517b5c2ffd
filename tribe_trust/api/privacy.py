"""What is kept from members, so that they cannot work out another person's vote."""

from django.db.models import Q, QuerySet, Value

from tribe_trust.models import Result, Status


def with_disclosure(results: QuerySet[Result], least_voters: int) -> QuerySet[Result]:
    """Adds `shown`, which is false where a result has too few voters, besides the banned, to hide among.

    With `least_voters`, the figures to show are those of its `disclosure`.
    """
    if not least_voters:
        return results.annotate(shown=Value(True))
    enough = Q(status=Status.SETTLED) | Q(opinions__gte=least_voters)
    # Plain conditions, which the planner can estimate. Without the test for null, `shown` could be null.
    shown = enough & Q(disclosure__isnull=False, disclosure__status__gt="")
    return results.select_related("disclosure").annotate(shown=shown)
