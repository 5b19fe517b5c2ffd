"""Topics and their propositions."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from tribe_trust.common import jobs
from tribe_trust.common.constraints import between
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, lock, writer
from tribe_trust.common.keys import checked_key
from tribe_trust.exceptions import Conflict, InvalidInput
from tribe_trust.jobs import REFIT
from tribe_trust.models import Fit, Opinion, PastOpinion, Proposition, Topic, Verdict
from tribe_trust.models.facts import BLANK
from tribe_trust.queries.scores import get_topic, proposition_key
from tribe_trust.services.staleness import propositions_changed

SETTABLE = ("answers", "open_answers", "scale", "method", "options", "public", "bound_to")


@writer
def create_topic(
    name: str,
    *,
    answers: Sequence[str] | None = None,
    scale: Sequence[float] | None = None,
    **settings: Any,
) -> Topic:
    """Give `answers` for a choice, `scale` for ratings, or neither to take the answers from the data.

    The other settings are `method`, `options` (of the method) and `public`.
    """
    topic = Topic(name=checked_key(name, "name"))
    if "/" in topic.name or topic.name in (".", ".."):
        raise InvalidInput("name is part of URLs, so it must not contain a slash or be just dots", "name")
    open_answers = answers is None and scale is None
    _apply(topic, {"answers": answers or (), "scale": scale, "open_answers": open_answers, **settings})
    lock("topics", [0])
    if Topic.objects.using(alias()).filter(name=topic.name).exists():
        raise Conflict(f"Topic {topic.name!r} exists already")
    topic.save()
    Fit.objects.create(topic=topic)
    return topic


@writer
def ensure_topic(name: str, **settings: Any) -> Topic:
    """Create the topic, or bring it in line with these settings."""
    topics = Topic.objects.using(alias()).filter(name=checked_key(name, "name"))
    if not topics.exists():
        lock("topics", [0])
        if not topics.exists():
            return create_topic(name, **settings)
    return configure_topic(name, **settings)


@writer
def configure_topic(topic: Topic | str, **changes: Any) -> Topic:
    """Takes `create_topic`'s settings. A change that recorded opinions or verdicts do not fit is refused."""
    topic = get_topic(topic, using=alias())
    before = _settings(topic)
    _apply(topic, changes)
    if _settings(topic) == before:
        return topic
    topic = locked(topic)
    before = _settings(topic)
    _apply(topic, changes)
    changed = {name for name, value in _settings(topic).items() if value != before[name]}
    if changed & {"answers", "scale"}:
        check_fits(topic)
    topic.save()
    if changed & {"answers", "scale", "method", "options"}:
        jobs.mark(REFIT, [topic.pk])
    return topic


def locked(topic: Topic) -> Topic:
    return Topic.objects.using(alias()).select_for_update(no_key=True).get(pk=topic.pk)


def check_fits(topic: Topic, *, only_verdicts: bool = False) -> None:
    if topic.scale:
        fits = BLANK | between("rating", *topic.scale)
    else:
        fits = BLANK | Q(answer__in=topic.answers)
        if topic.is_yes_no:
            fits |= Q(positive__isnull=False) | Q(belief__isnull=False)
    for model in (Verdict,) if only_verdicts else (Verdict, Opinion, PastOpinion):
        misfits = model.objects.using(alias()).filter(proposition__topic=topic).exclude(fits)
        for misfit in misfits[:1]:
            field = "scale" if topic.scale else "answers"
            raise InvalidInput(
                f"Topic {topic.name!r} holds '{misfit}', which does not fit the new {field}", field
            )


def _settings(topic: Topic) -> dict[str, Any]:
    return {name: getattr(topic, name) for name in SETTABLE}


def _apply(topic: Topic, changes: dict[str, Any]) -> None:
    from tribe_trust.common.columns import text_of
    from tribe_trust.core.statements import checked_scale, ordered_answers
    from tribe_trust.queries.fitted import method_of

    for name, value in changes.items():
        if name not in SETTABLE:
            raise InvalidInput(f"{name} is not one of a topic's settings: {', '.join(SETTABLE)}", name)
        if name == "scale":
            topic.scale_low, topic.scale_high = (None, None) if value is None else checked_scale(value)
        elif name == "answers":
            if isinstance(value, str):
                raise InvalidInput("answers must be a list", name)
            topic.answers = list(ordered_answers([checked_key(text_of(each), name) for each in value or ()]))
        else:
            setattr(topic, name, value)
    if topic.scale:
        topic.open_answers = False
        if topic.answers:
            raise InvalidInput(f"Topic {topic.name!r} has answers, so it cannot have a scale too", "scale")
    elif not (topic.answers or topic.open_answers):
        raise InvalidInput("A topic needs answers, open answers or a scale", "answers")
    if topic.method not in Topic.Method.values:
        raise InvalidInput(f"method must be one of {', '.join(Topic.Method.values)}", "method")
    if not isinstance(topic.options, dict):
        raise InvalidInput("options must be a mapping", "options")
    method_of(topic)


@writer
def delete_topic(topic: Topic | str) -> None:
    """With all its facts and scores."""
    topic = get_topic(topic, using=alias())
    ids = list(topic.propositions.using(alias()).values_list("id", flat=True))
    for chunk in bulk.chunks(ids):
        Proposition.objects.filter(id__in=chunk).delete()
    topic.delete()


@writer
def add_propositions(topic: Topic | str, propositions: Iterable[object]) -> None:
    """Open propositions for members to vote on. Trusted writers need not: they create what they name."""
    topic = get_topic(topic, using=alias())
    ids = bulk.ids_for(Proposition, sorted(set(map(proposition_key, propositions))), {"topic": topic.pk})
    propositions_changed(topic.pk, ids)


@writer
def delete_propositions(propositions: QuerySet[Proposition]) -> int:
    """With their opinions, verdicts and audit entries. Returns how many there were."""
    rows = list(propositions.using(alias()).values_list("id", "topic"))
    for chunk in bulk.chunks(rows):
        Proposition.objects.filter(id__in=[row[0] for row in chunk]).delete()
    jobs.mark(REFIT, {row[1] for row in rows})
    return len(rows)
