"""Notes how a change in sources' standing moved results: those that they voted on, and any other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Abs, Coalesce, Greatest

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, short_write, write
from tribe_trust.jobs import PROPOSITION
from tribe_trust.models import (
    AuditEntry,
    Effect,
    Mark,
    Opinion,
    PendingEffects,
    Proposition,
    Result,
    Status,
    Topic,
)
from tribe_trust.queries.shifts import NOTICEABLE, POINTS_SCALE, shifts_from_stored
from tribe_trust.services.staleness import Said
from tribe_trust.services.topics import keep_topics

if TYPE_CHECKING:
    from tribe_trust.core.model import Arrays

STEP_ROWS = 500


@contextmanager
def noted(entry: AuditEntry, changes: QuerySet[AuditEntry], said: Sequence[Said]) -> Iterator[None]:
    """Around the revision that follows these changes. The next refit completes the record."""
    only = set(changes.values_list("topic", flat=True))
    topic_ids = {pk for each in said for pk in each.topic_ids if None in only or pk in only}
    few = len(said) == 1 and bool(said[0].few)
    if few:
        _note(entry.pk, [each for pk in topic_ids for each in said[0].few.get(pk, ())])
    bulk.insert(PendingEffects, {"topic": sorted(topic_ids)}, {"entry": entry.pk, "noted": few})
    yield
    _measure(_open().filter(entry=entry))


def note_pending(topic: Topic) -> None:
    """For a refit, before it writes any result."""
    waiting = PendingEffects.objects.using(alias()).filter(topic=topic, noted=False).order_by("entry")
    for pending, entry_id, batch in waiting.values_list("pk", "entry", "entry__batch"):
        changes = AuditEntry.objects.using(alias()).filter(batch=batch, source__isnull=False)
        said = Opinion.objects.using(alias()).filter(
            source__in=changes.values("source"), proposition__topic=topic
        )
        _note_in_steps(topic, entry_id, sorted(set(said.values_list("proposition", flat=True))))
        with write():
            waiting.filter(pk=pending).update(noted=True)


def note_elsewhere(topic: Topic, entry_ids: list[int], results: "Arrays") -> None:
    """The other results that a refit is about to move, through what it learned, go to the last action."""
    last = AuditEntry.objects.using(alias()).filter(pk=max(entry_ids)).first() if entry_ids else None
    if last is None:
        return
    moving = {each.proposition for each in shifts_from_stored(topic, results)}
    moving.difference_update(_open().filter(topic=topic).values_list("proposition", flat=True))
    for chunk in bulk.chunks(sorted(moving), STEP_ROWS):
        # One that has had a vote since moves for that reason too.
        voted = Exists(Mark.objects.filter(job=PROPOSITION, target=OuterRef("pk")))
        quiet = Result.objects.using(alias()).filter(~voted, pk__in=chunk, revised_at__lt=last.created)
        _note_in_steps(topic, last.pk, list(quiet.values_list("pk", flat=True)))


def _note_in_steps(topic: Topic, entry_id: int, propositions: list[int]) -> None:
    for chunk in bulk.chunks(propositions, STEP_ROWS):
        with short_write():
            # The action goes with its topic, or with the erasure of its source.
            if keep_topics([topic.pk]) and bulk.lookup(AuditEntry, {"id": [entry_id]}, ["id"], lock="keep"):
                _note(entry_id, chunk)


def _note(entry_id: int, propositions: Sequence[int]) -> None:
    """How these results stand before an action has moved them."""
    ids = [pk for (pk,) in bulk.lookup(Proposition, {"id": sorted(propositions)}, ["id"], lock="keep")]
    # From here on, what happens to these results is no longer an earlier action's doing.
    if (earlier := _open().filter(proposition__in=ids)).exists():
        _close(earlier)
    results = Result.objects.using(alias()).filter(pk__in=ids).exclude(status=Status.SETTLED)
    rows = results.values_list("pk", "topic", "answer", "score", "points")
    columns = bulk.as_columns(("proposition", "topic", "old_answer", "old_score", "old_points"), rows)
    spans = {
        each.pk: _span(each) for each in Topic.objects.using(alias()).filter(pk__in=set(columns["topic"]))
    }
    bulk.insert(Effect, columns | {"span": [spans[each] for each in columns["topic"]]}, {"entry": entry_id})


def _span(topic: Topic) -> float | None:
    low, high = topic.rules.bounds
    return high - low if topic.rules.main == "score" else None


def unmeasured(topic: Topic) -> list[int]:
    """The actions' ids. Ask before a refit reads its facts, and give the answer to `close` after it."""
    pending, noted = PendingEffects.objects.using(alias()).filter(topic=topic), _open().filter(topic=topic)
    return list(pending.values_list("entry", flat=True).union(noted.values_list("entry", flat=True)))


def close(topic: Topic, entry_ids: list[int]) -> None:
    for entries in bulk.chunks(entry_ids, STEP_ROWS):
        ids = list(_open().filter(topic=topic, entry__in=entries).values_list("pk", flat=True))
        for chunk in bulk.chunks(ids, STEP_ROWS):
            with short_write():
                _close(_open().filter(pk__in=chunk))
        with write():
            PendingEffects.objects.filter(topic=topic, entry__in=entries).delete()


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
    effects.update(**{f"new_{name}": Subquery(result.values(name)) for name in ("answer", "score", "points")})
    same = Q(span=None, old_answer=F("new_answer")) | Q(span__isnull=False, old_score=None, new_score=None)
    moved = Abs(F("new_score") - F("old_score")) / F("span")
    main = Case(When(same, then=0.0), default=Coalesce(moved, Value(1.0)))
    points = Coalesce(Abs(F("new_points") - F("old_points")) / Value(float(POINTS_SCALE)), Value(0.0))
    effects.update(size=Greatest(main, points))
