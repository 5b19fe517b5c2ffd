"""Notes how a change in sources' standing moved the results that they voted on."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Case, Exists, F, Max, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Abs, Coalesce

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.models import AuditEntry, Effect, Opinion, Result, Status, Topic
from tribe_trust.queries.previews import NOTICEABLE


@contextmanager
def noted(entry: AuditEntry, changes: QuerySet[AuditEntry]) -> Iterator[None]:
    """Around the revision that follows these changes. The next refit completes the record."""
    said = Opinion.objects.using(alias()).filter(source__in=changes.values("source"))
    if None not in (only := set(changes.values_list("topic", flat=True))):
        said = said.filter(proposition__topic__in=only)
    voted = said.values("proposition")
    # From here on, what happens to these results is no longer an earlier action's doing.
    if (earlier := _open().filter(proposition__in=voted)).exists():
        _close(earlier)
    results = Result.objects.using(alias()).filter(pk__in=voted).exclude(status=Status.SETTLED)
    rows = results.values_list("pk", "topic", "answer", "score")
    columns = bulk.as_columns(("proposition", "topic", "old_answer", "old_score"), rows)
    spans = {
        each.pk: _span(each) for each in Topic.objects.using(alias()).filter(pk__in=set(columns["topic"]))
    }
    bulk.insert(Effect, columns | {"span": [spans[each] for each in columns["topic"]]}, {"entry": entry.pk})
    yield
    _measure(_open().filter(entry=entry))


def _span(topic: Topic) -> float | None:
    low, high = topic.rules.bounds
    return high - low if topic.rules.main == "score" else None


def latest_open(topic: Topic) -> int | None:
    """Ask before a refit reads its facts, and give the answer to `close` after it."""
    latest: int | None = _open().filter(topic=topic).aggregate(latest=Max("pk"))["latest"]
    return latest


@writer
def close(topic: Topic, latest: int) -> None:
    _close(_open().filter(topic=topic, pk__lte=latest))


def _open() -> QuerySet[Effect]:
    return Effect.objects.using(alias()).filter(final=False)


def _close(effects: QuerySet[Effect]) -> None:
    _measure(effects)
    effects.filter(size__lt=NOTICEABLE).delete()
    effects.update(final=True)


def _measure(effects: QuerySet[Effect]) -> None:
    """A result that has been settled since keeps its last measure: the rest is the verdict's doing."""
    result = Result.objects.filter(pk=OuterRef("proposition")).exclude(status=Status.SETTLED)
    effects = effects.filter(Exists(result))
    effects.update(new_answer=Subquery(result.values("answer")), new_score=Subquery(result.values("score")))
    same = Q(span=None, old_answer=F("new_answer")) | Q(span__isnull=False, old_score=None, new_score=None)
    moved = Abs(F("new_score") - F("old_score")) / F("span")
    effects.update(size=Case(When(same, then=0.0), default=Coalesce(moved, Value(1.0))))
