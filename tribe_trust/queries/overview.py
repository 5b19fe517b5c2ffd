"""What needs a moderator's attention, from stored counts and without scanning a topic."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, F, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.base import Model
from django.utils import timezone

from tribe_trust.models import Group, Result, Source, Topic

FLIP_DAYS = 7
# Counts stop here, and are shown as "this many or more".
MOST_COUNTED = 1000


class CountOf(Subquery):
    template = "(SELECT COUNT(*) FROM (%(subquery)s) AS counted)"
    output_field = IntegerField()


def count_of(rows: QuerySet[Model]) -> CountOf:
    return CountOf(rows.order_by().values("pk")[:MOST_COUNTED])


def with_open(groups: QuerySet[Group]) -> QuerySet[Any]:
    """Adds `open`: some member has been neither banned nor vouched for."""
    undecided = Source.objects.filter(groups=OuterRef("pk"), banned=False, vouched=False)
    return groups.annotate(open=Exists(undecided))


def recently() -> datetime:
    return timezone.now() - timedelta(days=FLIP_DAYS)


def overturned(since: datetime, path: str = "") -> Q:
    """A result's answer has changed since then, and has not come back. `path` leads to the result."""
    return Q(**{f"{path}flipped_at__gte": since}) & ~Q(**{f"{path}answer": F(f"{path}previous_answer")})


def topics_with_attention() -> QuerySet[Topic]:
    """Adds `open_groups` and `flips`, the answers that changed in the last FLIP_DAYS."""
    return (
        Topic.objects.select_related("fit")
        .defer("fit__state")
        .annotate(
            open_groups=count_of(with_open(Group.objects.filter(topic=OuterRef("pk"))).filter(open=True)),
            flips=count_of(Result.objects.filter(overturned(recently()), topic=OuterRef("pk"))),
        )
    )


def flipped(topics: Collection[int] | QuerySet[Topic], since: datetime) -> QuerySet[Result]:
    """Latest first."""
    found = Result.objects.filter(overturned(since), topic__in=topics)
    return found.select_related("topic").order_by("-flipped_at")
