"""Authors' reputations, and members' tiers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Exists, IntegerField, Model, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce

from tribe_trust.common.people import Person, key_prefix, person_key
from tribe_trust.models import Clearance, Marked, Reputation, Source, SourceScore, Tier, Topic
from tribe_trust.queries.scores import banned_on, get_topic


@dataclass(frozen=True, kw_only=True)
class TierProgress:
    """`next_tier` and the days that it takes are None at the top, for the banned, and under TRIBE."""

    tier: Tier
    good_days: float = 0
    next_tier: Tier | None = None
    days_to_next_tier: int | None = None


def author_key(author: Person) -> str:
    """Of a user, a key, or another of the host's objects, such as a seller."""
    if isinstance(author, Model) and not isinstance(author, Source):
        return person_key(
            None if author.pk is None else f"{key_prefix(author.__class__)}{author.pk}", "author"
        )
    return person_key(author, "author")


def reputations(topic: Topic | str, authors: Iterable[Person] | None = None) -> QuerySet[Reputation]:
    found = Reputation.objects.filter(topic=get_topic(topic)).select_related("source")
    return found if authors is None else found.filter(source__key__in=map(author_key, authors))


def reputation(topic: Topic | str, author: Person) -> Reputation | None:
    """None for someone who is not an author there."""
    return next(iter(reputations(topic, [author])), None)


def held_tier(source: str, **topic: object) -> Case:
    """Of the source at the path `source`, on the topic that these lookups name.

    A ban or a vouch counts at once, without a refit.
    """
    here, path = Q(source=OuterRef(source), **topic), "" if source == "pk" else f"{source}__"
    earned = Subquery(SourceScore.objects.filter(here).values("tier"))
    return Case(
        When(Q((f"{path}banned", True)) & ~Exists(Clearance.objects.filter(here)), then=Tier.NEW.value),
        When(Q((f"{path}vouched", True)), then=Tier.PROVEN.value),
        default=Coalesce(earned, Value(Tier.NEW.value)),
        output_field=IntegerField(),
    )


def tier(topic: Topic | str, source: Person) -> Tier:
    """A stranger, a visitor who is not signed in, and a banned source are all `Tier.NEW`."""
    level = held_tier("pk", topic=get_topic(topic))
    if getattr(source, "is_anonymous", False):
        return Tier.NEW
    return Tier(Source.objects.filter(key=author_key(source)).values_list(level, flat=True).first() or 0)


def tier_progress(topic: Topic | str, source: Person) -> TierProgress:
    """Their tier, and how many more days of good participation the next one takes."""
    topic = get_topic(topic)
    if getattr(source, "is_anonymous", False):
        return TierProgress(tier=Tier.NEW)
    key = author_key(source)
    if banned_on(topic).filter(key=key).exists():
        return TierProgress(tier=Tier.NEW)
    details = topic.source_scores.filter(source__key=key).values_list("details", flat=True).first()
    return progress_of(topic, tier(topic, source), details or {})


def progress_of(topic: Topic, held: Tier, details: dict[str, Any]) -> TierProgress:
    """From a `SourceScore`'s details, which are empty until a refit has seen the source."""
    from tribe_trust.core.accounts.tiers import TIER_DAYS

    good_days = round(details.get("good_days", 0.0), 1)
    if held == Tier.PROVEN or topic.method != Topic.Method.ADAPTIVE:
        return TierProgress(tier=held, good_days=good_days)
    days = math.ceil(details.get("days_to_next_tier", TIER_DAYS[held]))
    return TierProgress(tier=held, good_days=good_days, next_tier=Tier(held + 1), days_to_next_tier=days)


def with_standing(name: str) -> Q:
    """For the sources that are "banned", "vouched", "fake" or "genuine"."""
    # SQLite uses a partial index only if the query repeats its condition.
    return Q(marked=name, marked__gt="") if name in Marked.values else Q((name, True))
