"""The random share of a moderator's queue."""

from random import Random
from typing import TypeVar

from django.db.models import QuerySet

from tribe_trust.models import Result, SourceScore, Topic

# Decisions on hard or suspect cases alone would make everyone look worse than they are.
RANDOM_SHARE = 0.2
DRAWS = 100
UPCOMING = 5

Row = TypeVar("Row", Result, SourceScore)


def is_random_turn(rng: Random) -> bool:
    return rng.random() < RANDOM_SHARE


def draw(topic: Topic, waiting: QuerySet[Row], field: str, first: int, last: int, rng: Random) -> Row | None:
    """Any of the topic's waiting rows, whose `field` is an id from `first` to `last`.

    It tries random ids, which is even-handed and, unlike ORDER BY RANDOM(), reads few rows.
    """
    tried = rng.sample(range(first, last + 1), min(DRAWS, last + 1 - first))
    # The topic is checked here, as SQLite would otherwise read all of its rows.
    rows = waiting.filter(**{f"{field}__in": tried})
    found = {getattr(each, field): each for each in rows if each.topic_id == topic.pk}
    if found:
        return next(found[each] for each in tried if each in found)
    return waiting.filter(topic=topic, **{f"{field}__gte": tried[0]}).order_by(field).first()
