"""The chance that an account is fake. It is for moderators and for the host's own code, never for members."""

from collections.abc import Iterable

from django.db.models import Max, QuerySet

from tribe_trust.common.people import Person
from tribe_trust.models import SourceScore, Topic
from tribe_trust.queries.people import author_key
from tribe_trust.queries.scores import get_topic


def risks(topic: Topic | str, sources: Iterable[Person] | None = None) -> QuerySet[SourceScore]:
    """Riskiest first, with the authors who never voted. It is empty under TRIBE, which has no risk."""
    found = SourceScore.objects.filter(topic=get_topic(topic), risk__isnull=False).select_related("source")
    if sources is not None:
        found = found.filter(source__key__in=map(author_key, sources))
    return found.order_by("-risk", "-id")


def risk(source: Person, topic: Topic | str | None = None) -> float | None:
    """On one topic, or the highest on any. None until a refit has seen them."""
    scores = SourceScore.objects.filter(source__key=author_key(source))
    if topic is not None:
        scores = scores.filter(topic=get_topic(topic))
    highest: float | None = scores.aggregate(highest=Max("risk"))["highest"]
    return highest
