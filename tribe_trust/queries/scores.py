"""Stored results and trust."""

from collections.abc import Callable, Iterable
from uuid import UUID

from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from tribe_trust.common.keys import checked_key, key_fault
from tribe_trust.common.people import Person, person_key
from tribe_trust.conf import settings
from tribe_trust.exceptions import NotFound
from tribe_trust.jobs import PROPOSITION, REFIT
from tribe_trust.models import Mark, Marked, Proposition, Result, Source, SourceScore, Topic

# A key, or one of the host's objects, which stands for its primary key.
PropositionLike = str | int | UUID | Model

# How to create each topic that a binding has declared, by its name.
DECLARED_TOPICS: dict[str, Callable[[], Topic]] = {}


def get_topic(topic: Topic | str, *, using: str | None = None) -> Topic:
    """With `using`, a topic instance is read again from that database."""
    if isinstance(topic, Topic) and using is None:
        return topic
    name = str(topic)
    try:
        if key_fault(name) is None:
            return Topic.objects.using(using).get(name=name)
    except Topic.DoesNotExist:
        pass
    return declared_topic(name)


def declared_topic(name: str) -> Topic:
    """For a name that is not stored. A bound topic is created by its first use, whatever that is."""
    if name not in DECLARED_TOPICS:
        raise NotFound(f"There is no topic {name!r:.300}")
    return DECLARED_TOPICS[name]()


def least_voters(topic: Topic) -> int:
    """How many people must be behind a result, or a change in it, before members may read it."""
    return settings().MIN_VOTERS if topic.secret else 0


def proposition_key(proposition: PropositionLike | None) -> str:
    if isinstance(proposition, Model):
        proposition = proposition.key if isinstance(proposition, Proposition) else proposition.pk
    return checked_key(proposition, "proposition")


def results(topic: Topic | str, propositions: Iterable[PropositionLike] | None = None) -> QuerySet[Result]:
    found = Result.objects.filter(topic=get_topic(topic))
    return found if propositions is None else found.filter(key__in=map(proposition_key, propositions))


def result(topic: Topic | str, proposition: PropositionLike) -> Result | None:
    """None until the proposition has been revised once."""
    return next(iter(results(topic, [proposition])), None)


def with_staleness(found: QuerySet[Result]) -> QuerySet[Result]:
    """Adds `stale`: a revision of this proposition, or a refit of its topic, is still to come."""
    return found.annotate(
        stale=Q(Exists(Mark.objects.filter(job=PROPOSITION, target=OuterRef("pk"))))
        | Q(Exists(Mark.objects.filter(job=REFIT, target=OuterRef("topic"))))
    )


def is_refitting(topic: Topic | str) -> bool:
    """Whether any of its results and trust may be about to change, or still be missing."""
    return Mark.objects.filter(job=REFIT, target__in=Topic.objects.filter(name=str(topic))).exists()


def source_scores(topic: Topic | str, sources: Iterable[Person] | None = None) -> QuerySet[SourceScore]:
    """Of those who have voted there."""
    found = SourceScore.objects.filter(topic=get_topic(topic), voted=True).select_related("source")
    return found if sources is None else found.filter(source__key__in=map(person_key, sources))


def banned_on(topic: Topic) -> QuerySet[Source]:
    """A ban holds on every topic but those where its source has been cleared since."""
    return Source.objects.filter(banned=True).exclude(clearances__topic=topic)


def cleared_on(topic: Topic) -> QuerySet[Source]:
    """Those who are above suspicion there: cleared on that topic, or marked genuine on all."""
    genuine = Source.objects.filter(marked=Marked.GENUINE, marked__gt="")
    return Source.objects.filter(Q(pk__in=topic.clearances.values("source")) | Q(pk__in=genuine))
