"""Topics and their propositions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from django.db.models import Q, QuerySet

from tribe_trust.common import jobs
from tribe_trust.common.constraints import between
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, lock, writer
from tribe_trust.common.keys import checked_key, key_fault
from tribe_trust.exceptions import Conflict, InvalidInput
from tribe_trust.fields import REPUTATION
from tribe_trust.jobs import REFIT
from tribe_trust.models import (
    AuditEntry,
    Disclosure,
    Fit,
    Opinion,
    PastOpinion,
    Proposition,
    Result,
    Topic,
    Verdict,
)
from tribe_trust.models.facts import BLANK
from tribe_trust.queries.scores import declared_topic, get_topic
from tribe_trust.services import events
from tribe_trust.services.audit import pass_lead
from tribe_trust.services.converting import convert, implied_settings
from tribe_trust.services.stored import own_fields
from tribe_trust.storage.topics import locked_topic

if TYPE_CHECKING:
    from tribe_trust.core.kinds import Kind


class TopicSettings(TypedDict, total=False):
    kind: str | None
    answers: Sequence[str] | None
    open_answers: bool
    scale: Sequence[float] | None
    method: str
    options: dict[str, float | str | None]
    public: bool
    secret: bool
    wrongly_hidden: float | None
    reviewed: bool
    bound_to: str


SETTABLE = tuple(TopicSettings.__annotations__)
# What the recorded facts must fit, and what a stored fit depends on.
MEANING = {"kind", "answers", "scale"}
FITTING = MEANING | {"method", "options", "secret", "wrongly_hidden"}


@writer
def create_topic(name: str, **settings: Unpack[TopicSettings]) -> Topic:
    """Without `kind`, a `scale` makes it a rating. A choice with no `answers` takes them from the data."""
    topic = unsaved_topic(name, **settings)
    lock("topics", [0])
    if Topic.objects.using(alias()).filter(name=topic.name).exists():
        raise Conflict(f"Topic {topic.name!r} exists already")
    topic.save()
    Fit.objects.create(topic=topic)
    return topic


def unsaved_topic(name: str, **settings: Unpack[TopicSettings]) -> Topic:
    topic = Topic(name=checked_key(name, "name"))
    if "/" in topic.name or topic.name in (".", ".."):
        raise InvalidInput("name is part of URLs, so it must not contain a slash or be just dots", "name")
    apply_settings(topic, {"open_answers": settings.get("answers") is None, **settings})
    return topic


@writer
def ensure_topic(name: str, **settings: Unpack[TopicSettings]) -> Topic:
    """Create the topic, or bring it in line with these settings."""
    topics = Topic.objects.using(alias()).filter(name=checked_key(name, "name"))
    if not topics.exists():
        lock("topics", [0])
        if not topics.exists():
            return create_topic(name, **settings)
    return configure_topic(name, **settings)


@writer
def configure_topic(topic: Topic | str, **changes: Unpack[TopicSettings]) -> Topic:
    """Takes `create_topic`'s settings. A change that recorded opinions or verdicts do not fit is refused."""
    topic = get_topic(topic, using=alias())
    before = _settings(topic)
    apply_settings(topic, {**changes, **implied_settings(topic, changes)})
    if _settings(topic) == before:
        return topic
    # It waits for the writes that were checked against the old settings, and holds off new ones.
    topic = locked(topic, "delete")
    before, filled = _settings(topic), own_fields(topic)
    apply_settings(topic, {**changes, **implied_settings(topic, changes)})
    changed = {name for name, value in _settings(topic).items() if value != before[name]}
    if changed & MEANING:
        convert(topic, before["kind"], before["answers"])
        check_fits(topic)
    topic.save()
    if changed & {"kind", "scale"}:
        _forget(topic, filled if "kind" in changed else [])
    if changed & FITTING:
        jobs.mark(REFIT, [topic.pk])
    return topic


def _forget(topic: Topic, fields: list[str]) -> None:
    """Figures that mean nothing now, and that a refit would not replace."""
    if "hidden" in fields:
        hidden = topic.results.using(alias()).filter(hidden=True).values_list("key", flat=True)
        events.record_changes("hidden_changed", topic, "proposition", ((key, True, False) for key in hidden))
    for model, more in ((Result, {}), (Disclosure, {"status": ""})):
        blank = {
            each.name: None if each.null else False for each in model._meta.fields if each.name in fields
        }
        if blank or more:
            model.objects.filter(topic=topic).update(**blank, **more)
    topic.reputations.update(**{f"shown_{name}": None for name in REPUTATION})


def kept(topic: Topic | str) -> Topic:
    """The topic as it is now. It cannot be reconfigured or deleted until the transaction ends."""
    return locked(topic, "keep")


def keep_topics(ids: Iterable[int]) -> list[int]:
    """`kept`, for those of these ids that still exist.

    A change of settings locks a topic and then its results. Whoever writes results keeps their topics first,
    or the two would deadlock.
    """
    return [pk for (pk,) in bulk.lookup(Topic, {"id": sorted(ids)}, ["id"], lock="keep")]


def check_writable(topic: Topic, what: str, *, by_host: bool = False) -> None:
    """Only its binding writes a bound topic's opinions and authors."""
    if topic.bound_to and not by_host:
        raise Conflict(f"Topic {topic.name!r} follows {topic.bound_to}; change its {what} there")


def locked(topic: Topic | str, lock: bulk.Lock) -> Topic:
    name = str(topic)
    found = None if key_fault(name) else locked_topic(name, lock)
    return found or locked(declared_topic(name), lock)


def check_fits(topic: Topic, *, only_verdicts: bool = False) -> None:
    kind = topic.rules
    fits = BLANK | Q(answer__in=kind.answers)
    if kind.scale:
        fits |= between("rating", *kind.scale)
    for first, _ in kind.pairs if kind.answers else ():
        fits |= Q((f"{first}__isnull", False))
    for model in (Verdict,) if only_verdicts else (Verdict, Opinion, PastOpinion):
        misfits = model.objects.using(alias()).filter(proposition__topic=topic).exclude(fits)
        for misfit in misfits[:1]:
            raise InvalidInput(
                f"Topic {topic.name!r} holds '{misfit}', which does not fit the new {kind.setting}",
                kind.setting,
            )


def _settings(topic: Topic) -> dict[str, Any]:
    return {name: getattr(topic, name) for name in SETTABLE}


def apply_settings(topic: Topic, changes: Mapping[str, Any]) -> None:
    """Checks them, and sets them on the instance alone."""
    from tribe_trust.core.kinds import KINDS, kind_of
    from tribe_trust.queries.fitted import model_of

    for name in changes.keys() - set(SETTABLE):
        raise InvalidInput(f"{name} is not one of a topic's settings: {', '.join(SETTABLE)}", name)
    wanted = _settings(topic) | dict(changes)
    if not changes.get("kind") and (wanted["scale"] is None) != (topic.scale is None):
        wanted["kind"] = None
    if wanted["kind"] != topic.kind and (other := KINDS.get(wanted["kind"])):
        # The old kind's settings go, unless the new one has a use for them.
        useless = {"scale"} if other.may_be_open else {"scale", "answers"}
        wanted |= dict.fromkeys((useless | {"wrongly_hidden"}) - changes.keys())
    kind = kind_of(wanted["kind"] or None, wanted["answers"] or None, wanted["scale"])
    if "secret" not in changes and (topic.pk is None or kind.name != topic.kind):
        # What was said in secret stays so.
        wanted["secret"] = kind.secret or (topic.pk is not None and topic.secret)
    _check_hiding(kind, wanted["wrongly_hidden"])
    topic.kind, topic.answers = kind.name, list(kind.answers)
    if kind.may_be_open and list(wanted["answers"] or ()) == ["no", "yes"]:
        # The maths puts yes first, but people see the order that they gave.
        topic.answers.reverse()
    topic.scale_low, topic.scale_high = kind.scale or (None, None)
    topic.open_answers = wanted["open_answers"] and kind.may_be_open
    if not (kind.extremes or topic.open_answers):
        raise InvalidInput("A topic needs answers, open answers or a scale", "answers")
    for name in ("method", "options", "public", "secret", "wrongly_hidden", "reviewed", "bound_to"):
        setattr(topic, name, wanted[name])
    if topic.method not in Topic.Method.values:
        raise InvalidInput(f"method must be one of {', '.join(Topic.Method.values)}", "method")
    for name in ("secret", "reviewed"):
        if not isinstance(getattr(topic, name), bool):
            raise InvalidInput(f"{name} must be true or false", name)
    if not isinstance(topic.options, dict):
        raise InvalidInput("options must be a mapping", "options")
    model_of(topic)


def _check_hiding(kind: "Kind", share: object) -> None:
    if share is None:
        return
    if not kind.hides:
        raise InvalidInput(
            f"wrongly_hidden is for flags, and a {kind.name} topic hides nothing", "wrongly_hidden"
        )
    if not (isinstance(share, int | float) and 0 < share < 1):
        raise InvalidInput("wrongly_hidden must be a share between 0 and 1, such as 0.05", "wrongly_hidden")


@writer
def delete_topic(topic: Topic | str) -> None:
    """With all its facts and scores."""
    topic = locked(topic, "delete")
    pass_lead(AuditEntry.objects.using(alias()).filter(Q(topic=topic) | Q(proposition__topic=topic)))
    ids = list(topic.propositions.using(alias()).values_list("id", flat=True))
    for chunk in bulk.chunks(ids):
        Proposition.objects.filter(id__in=chunk).delete()
    topic.delete()


@writer
def delete_propositions(propositions: QuerySet[Proposition], *, by_host: bool = False) -> int:
    """With their opinions, verdicts and audit entries. Returns how many there were.

    A binding passes `by_host` when the host has deleted the objects, and so has nothing left to hear of them.
    """
    rows = list(propositions.using(alias()).values_list("id", "topic"))
    topics = Topic.objects.using(alias()).in_bulk(keep_topics({row[1] for row in rows}))
    for chunk in bulk.chunks(rows):
        wanted = {"id": sorted(row[0] for row in chunk)}
        held = bulk.lookup(Proposition, wanted, ["id", "topic", "key"], lock="delete")
        for topic in topics.values():
            if by_host:
                events.discard("proposition", [row[2] for row in held if row[1] == topic.pk], topic.name)
            else:
                _record_loss(topic, [row[0] for row in held if row[1] == topic.pk])
        pass_lead(AuditEntry.objects.using(alias()).filter(proposition__in=[row[0] for row in held]))
        Proposition.objects.filter(id__in=[row[0] for row in held]).delete()
    jobs.mark(REFIT, topics)
    return len(rows)


def _record_loss(topic: Topic, ids: list[int]) -> None:
    """Tells the host that these propositions no longer have an answer, and are not hidden."""
    results = bulk.lookup(Result, {"proposition": ids}, ["key", topic.rules.main, "hidden"])
    answered = ((key, value, None) for key, value, _ in results if value not in (None, ""))
    events.record_changes("answer_changed", topic, "proposition", answered)
    shown = ((key, True, False) for key, _, hidden in results if hidden)
    events.record_changes("hidden_changed", topic, "proposition", shown)
