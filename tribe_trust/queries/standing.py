"""A member's standing on every topic, as they may read it."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import OuterRef, Q

from tribe_trust.common.people import Person, person_key
from tribe_trust.models import Appeal, Clearance, Source, SourceScore, Tier, Topic
from tribe_trust.queries.members import appeals
from tribe_trust.queries.people import TierProgress, held_tier, progress_of

MOST_TOPICS = 100


@dataclass(frozen=True, kw_only=True)
class TopicStanding:
    topic: Topic
    banned: bool
    progress: TierProgress
    appeal: Appeal | None


@dataclass(frozen=True, kw_only=True)
class Standing:
    banned: bool
    banned_until: datetime | None
    topics: list[TopicStanding]


def standing(member: Person) -> Standing:
    """On the topics where they have voted or written. To be reported is neither, and must not show."""
    key = person_key(member)
    source = Source.objects.filter(key=key).first() or Source()
    scores = SourceScore.objects.filter(Q(voted=True) | ~Q(topic__kind="flag"), source__key=key)
    level = held_tier("source", topic=OuterRef("topic"))
    records = {row[0]: row[1:] for row in scores.values_list("topic", level, "details")[:MOST_TOPICS]}
    cleared = set(Clearance.objects.filter(source__key=key).values_list("topic", flat=True))
    appealed = {each.topic_id: each for each in appeals(key)}
    # A ban holds everywhere, so it must be open to appeal where they have no record yet.
    shown = (
        Topic.objects.all()
        if source.banned and not records
        else Topic.objects.filter(pk__in=[*records, *appealed])
    )
    topics = []
    for topic in shown[:MOST_TOPICS]:
        banned, (tier, details) = source.banned and topic.pk not in cleared, records.get(topic.pk, (0, {}))
        progress = TierProgress(tier=Tier.NEW) if banned else progress_of(topic, Tier(tier), details)
        topics.append(
            TopicStanding(topic=topic, banned=banned, progress=progress, appeal=appealed.get(topic.pk))
        )
    return Standing(banned=source.banned, banned_until=source.ban_end, topics=topics)
