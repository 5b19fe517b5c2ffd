"""The random share of a moderator's queue."""

from random import Random
from typing import Any, TypeVar

from django.db.models import QuerySet

from tribe_trust.models import Result, SourceScore, Topic

# Decisions on hard or suspect cases alone would make everyone look worse than they are.
RANDOM_SHARE = 0.2
DRAWS = 100
UPCOMING = 5

Row = TypeVar("Row", Result, SourceScore)


def random_pick(
    topic: Topic, waiting: QuerySet[Row], field: str, ids: "QuerySet[Any, int]", rng: Random
) -> Row | None:
    """RANDOM_SHARE of the time, any of the topic's waiting rows. `ids` are its values of `field`, in order.

    It tries random ids, which is even-handed and, unlike ORDER BY RANDOM(), reads few rows.
    """
    if rng.random() >= RANDOM_SHARE:
        return None
    first, last = ids.first() or 0, ids.last() or 0
    tried = rng.sample(range(first, last + 1), min(DRAWS, last + 1 - first))
    rows = waiting.filter(**{f"{field}__in": tried})
    found = {getattr(each, field): each for each in rows if each.topic_id == topic.pk}
    if found:
        return next(found[each] for each in tried if each in found)
    return waiting.filter(topic=topic, **{f"{field}__gte": tried[0]}).order_by(field).first()
