"""Picks the proposition that a moderator should settle next."""

from collections.abc import Collection
from dataclasses import dataclass
from random import Random
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from tribe_trust.common.db.transactions import alias
from tribe_trust.jobs import PROPOSITION
from tribe_trust.models import Mark, Proposition, Result, Status, Topic
from tribe_trust.queries.sampling import UPCOMING, draw, is_random_turn
from tribe_trust.queries.scores import with_staleness
from tribe_trust.queries.versions import version_of


@dataclass(frozen=True)
class Pick:
    result: Result
    version: int
    at_random: bool
    upcoming: list[Result]

    @property
    def id(self) -> int:
        return self.result.pk


def next_to_review(topic: Topic, rng: Random, skipped: Collection[int] = ()) -> Pick | None:
    """Usually the highest priority, and some of the time any proposition that awaits a verdict."""
    results: QuerySet[Any] = Result.objects.using(alias()).filter(opinions__gt=0).exclude(pk__in=skipped)
    results = with_staleness(results).select_related("proposition__verdict")
    results = results.annotate(version=version_of("proposition"), **_id_range(topic))
    # The verdict is checked directly, because a result lags behind it until a worker has run.
    waiting = results.filter(proposition__verdict__isnull=True)
    ranked = _highest(topic, waiting)
    if topic.rules.reopenable:
        lagging = Mark.objects.filter(job=PROPOSITION, target=OuterRef("pk"))
        # Asked for apart, and with their status, so that each query follows an index.
        reopened = results.filter(~Exists(lagging), status=Status.CONTESTED, reopened=True)
        ranked = sorted(dict.fromkeys(ranked + _highest(topic, reopened)), key=lambda each: -each.priority)
    if not ranked:
        return None
    first, last = ranked[0].first_id, ranked[0].last_id
    drawn = draw(topic, waiting, "pk", first, last, rng) if is_random_turn(rng) else None
    chosen: Any = drawn or ranked[0]
    return Pick(
        chosen, chosen.version, drawn is not None, [each for each in ranked if each != chosen][:UPCOMING]
    )


def _highest(topic: Topic, results: QuerySet[Result]) -> list[Any]:
    return list(results.filter(topic=topic, priority__isnull=False).order_by("-priority")[: UPCOMING + 1])


def _id_range(topic: Topic) -> dict[str, Subquery]:
    ids = Proposition.objects.filter(topic=topic, id__gte=0).values("id")
    return {"first_id": Subquery(ids.order_by("id")[:1]), "last_id": Subquery(ids.order_by("-id")[:1])}
