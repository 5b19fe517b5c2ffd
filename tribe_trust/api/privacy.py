"""What is kept from members, so that they cannot work out another person's vote."""

from django.db.models import Case, Q, QuerySet, Value, When

from tribe_trust.models import Result, Status


def with_disclosure(results: QuerySet[Result], least_voters: int) -> QuerySet[Result]:
    """Adds `shown`, which is false where a result has too few voters, besides the banned, to hide among.

    With `least_voters`, the figures to show are those of its `disclosure`.
    """
    if not least_voters:
        return results.annotate(shown=Value(True))
    enough = Q(status=Status.SETTLED) | Q(voters__gte=least_voters)
    shown = Case(When(enough & Q(disclosure__status__gt=""), then=True), default=False)
    return results.select_related("disclosure").annotate(shown=shown)
