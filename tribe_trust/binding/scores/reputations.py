"""Reputations, tiers and risks of the host's users and sellers, as attributes."""

from typing import Any, NamedTuple, TypeVar

from django.db.models import FloatField, Model, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, Concat

from tribe_trust.binding.scores.ordering import rank
from tribe_trust.binding.scores.results import unrated
from tribe_trust.common.people import Person, key_prefix
from tribe_trust.exceptions import InvalidInput
from tribe_trust.fields import REPUTATION
from tribe_trust.models import Reputation, Source, SourceScore, Tier
from tribe_trust.queries.people import author_key, held_tier
from tribe_trust.storage.rankings import KeyText, ReputationColumn, obstacle

M = TypeVar("M", bound=Model)


class Repute(NamedTuple):
    """One author's reputation. Only a vote topic has `points`."""

    score: float | None = None
    low: float | None = None
    high: float | None = None
    points: float | None = None

    @property
    def rated(self) -> bool:
        return self.score is not None


def _rated(topic: str) -> QuerySet[Reputation]:
    """What is left when all votes are withdrawn is a rounding error, and only the prior."""
    return Reputation.objects.filter(topic__name=topic, weight__gt=1e-6)


def _key(model: type[Model]) -> Concat:
    if reason := obstacle(model):
        raise InvalidInput(
            f"SQL cannot join {model._meta.label} to its sources, because {reason}. "
            "Use queries.reputations(), queries.tier() or queries.risks()."
        )
    return Concat(Value(key_prefix(model)), KeyText(OuterRef("pk")), output_field=TextField())


def with_reputation(queryset: QuerySet[M], topic: str, prefix: str = "reputation") -> QuerySet[M]:
    """Adds `reputation_score`, `_low`, `_high` and `_points`. The unrated have 0 points, or sort last."""
    own, points = _rated(topic).filter(source__key=_key(queryset.model)), unrated(topic).points
    columns: dict[str, Any] = {f"{prefix}_{name}": ReputationColumn(own.values(name)) for name in REPUTATION}
    if points is not None:
        columns[f"{prefix}_points"] = Coalesce(columns[f"{prefix}_points"], points, output_field=FloatField())
    annotated: QuerySet[M] = queryset.annotate(**columns, **{f"{prefix}_topic": Value(topic)})
    rank(annotated)
    return annotated


def with_tier(queryset: QuerySet[M], topic: str, name: str = "tier") -> QuerySet[M]:
    """Adds each user's `tier`, as `queries.tier` gives it."""
    unrated(topic)  # It refuses a misspelt name.
    held = Source.objects.filter(key=_key(queryset.model)).values_list(held_tier("pk", topic__name=topic))
    annotated: QuerySet[M] = queryset.annotate(**{name: Coalesce(Subquery(held), Tier.NEW.value)})
    return annotated


def with_risk(queryset: QuerySet[M], topic: str | None = None, name: str = "risk") -> QuerySet[M]:
    """Adds each user's `risk`, as `queries.risk` gives it. Those who have none yet sort last."""
    scores = SourceScore.objects.filter(source__key=_key(queryset.model), risk__isnull=False)
    if topic is not None:
        unrated(topic)  # It refuses a misspelt name.
        scores = scores.filter(topic__name=topic)
    highest = ReputationColumn(scores.order_by("-risk").values("risk")[:1])
    annotated: QuerySet[M] = queryset.annotate(**{name: highest})
    rank(annotated)
    return annotated


def reputation_of(topic: str, author: "Person | None") -> Repute:
    """It costs no query for an object from `with_reputation`."""
    attributes = getattr(author, "__dict__", {})
    for name, value in attributes.items():
        names = [name.removesuffix("topic") + field for field in REPUTATION]
        if name.endswith("_topic") and value == topic and all(each in attributes for each in names):
            return Repute(*(attributes[each] for each in names))
    blank = Repute(points=unrated(topic).points)
    if author is None or getattr(author, "pk", author) in (None, ""):
        return blank
    rows = _rated(topic).filter(source__key=author_key(author)).values_list(*REPUTATION)
    return next((Repute(*row) for row in rows), blank)
