"""The chance that an account is fake. It is for moderators and for the host's own code, never for members."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import Max, Q, QuerySet

from tribe_trust.common.db.bulk import as_columns
from tribe_trust.common.people import Person
from tribe_trust.models import AuditEntry, Marked, Source, SourceScore, Topic
from tribe_trust.queries.people import author_key
from tribe_trust.queries.scores import banned_on, cleared_on, get_topic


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


def decisions(topic: Topic | str, keys: Collection[str]) -> dict[str, list[Any]] | None:
    """Those on these sources that risk learns from there, as a table of `source`, `mark` and `time`."""
    topic, action = get_topic(topic), AuditEntry.Action
    banned = banned_on(topic).values("pk")
    fake = Q(pk__in=banned, marked=Marked.FAKE)
    genuine = (Q(pk__in=cleared_on(topic).values("pk")) | Q(vouched=True)) & ~Q(pk__in=banned)
    deciding = Q(audit_entries__action__in=[action.MARK_FAKE, action.MARK_GENUINE, action.VOUCH])
    deciding |= Q(audit_entries__action=action.CLEAR, audit_entries__topic=topic)
    rows = [
        (key, mark, time and time.timestamp())
        for mark, which in (("fake", fake), ("genuine", genuine))
        for key, time in Source.objects.filter(which)
        .values_list("key")
        .annotate(time=Max("audit_entries__created", filter=deciding))
        if key in keys
    ]
    return as_columns(("source", "mark", "time"), rows) if rows else None
