"""Notes how a change in sources' standing moved the results that they voted on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db.models import Case, Exists, F, Max, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Abs, Coalesce

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, short_write, write
from tribe_trust.models import AuditEntry, Effect, Opinion, PendingEffects, Proposition, Result, Status, Topic
from tribe_trust.queries.previews import NOTICEABLE
from tribe_trust.services.staleness import Said
from tribe_trust.services.topics import keep_topics

STEP_ROWS = 500


@contextmanager
def noted(entry: AuditEntry, changes: QuerySet[AuditEntry], said: Sequence[Said]) -> Iterator[None]:
    """Around the revision that follows these changes. The next refit completes the record."""
    only = set(changes.values_list("topic", flat=True))
    topic_ids = {pk for each in said for pk in each.topic_ids if None in only or pk in only}
    if len(said) == 1 and said[0].few:
        _note(entry.pk, [each for pk in topic_ids for each in said[0].few.get(pk, ())])
    else:
        bulk.insert(PendingEffects, {"topic": sorted(topic_ids)}, {"entry": entry.pk})
    yield
    _measure(_open().filter(entry=entry))


def note_pending(topic: Topic) -> None:
    """For a refit, before it writes any result."""
    waiting = PendingEffects.objects.using(alias()).filter(topic=topic).order_by("entry")
    for pending, entry_id, batch in waiting.values_list("pk", "entry", "entry__batch"):
        changes = AuditEntry.objects.using(alias()).filter(batch=batch, source__isnull=False)
        said = Opinion.objects.using(alias()).filter(
            source__in=changes.values("source"), proposition__topic=topic
        )
        for chunk in bulk.chunks(sorted(set(said.values_list("proposition", flat=True))), STEP_ROWS):
            with short_write():
                # The action goes with its topic, or with the erasure of its source.
                if keep_topics([topic.pk]) and bulk.lookup(
                    AuditEntry, {"id": [entry_id]}, ["id"], lock="keep"
                ):
                    _note(entry_id, chunk)
        with write():
            waiting.filter(pk=pending).delete()


def _note(entry_id: int, propositions: Sequence[int]) -> None:
    """How these results stand before an action has moved them."""
    ids = [pk for (pk,) in bulk.lookup(Proposition, {"id": sorted(propositions)}, ["id"], lock="keep")]
    # From here on, what happens to these results is no longer an earlier action's doing.
    if (earlier := _open().filter(proposition__in=ids)).exists():
        _close(earlier)
    results = Result.objects.using(alias()).filter(pk__in=ids).exclude(status=Status.SETTLED)
    rows = results.values_list("pk", "topic", "answer", "score")
    columns = bulk.as_columns(("proposition", "topic", "old_answer", "old_score"), rows)
    spans = {
        each.pk: _span(each) for each in Topic.objects.using(alias()).filter(pk__in=set(columns["topic"]))
    }
    bulk.insert(Effect, columns | {"span": [spans[each] for each in columns["topic"]]}, {"entry": entry_id})


def _span(topic: Topic) -> float | None:
    low, high = topic.rules.bounds
    return high - low if topic.rules.main == "score" else None


def latest_open(topic: Topic) -> int | None:
    """Ask before a refit reads its facts, and give the answer to `close` after it."""
    latest: int | None = _open().filter(topic=topic).aggregate(latest=Max("pk"))["latest"]
    return latest


def close(topic: Topic, latest: int) -> None:
    ids = list(_open().filter(topic=topic, pk__lte=latest).values_list("pk", flat=True))
    for chunk in bulk.chunks(ids, STEP_ROWS):
        with short_write():
            _close(_open().filter(pk__in=chunk))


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
