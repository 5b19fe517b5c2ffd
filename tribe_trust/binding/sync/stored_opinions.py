"""What a bound topic holds, to compare with the host's rows."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.db.models import Count, Q

from tribe_trust import services
from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.sync.host_rows import Authors, Pair
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.keys import key_fault
from tribe_trust.exceptions import Conflict
from tribe_trust.models import Opinion, Proposition, Source, Topic, Verdict
from tribe_trust.storage.topics import topic_with_opinion


class Stored(NamedTuple):
    # The answer, time and id of each opinion that counts.
    opinions: dict[Pair, tuple[Any, float, int]]
    # Of every proposition that exists.
    authors: Authors
    settled: set[str]


def stored_topic(field_map: FieldMap, *, adopt: bool = False) -> Topic | None:
    """Refuses a topic whose opinions came from elsewhere, because following would withdraw them."""
    topic = Topic.objects.using(alias()).filter(name=field_map.topic).first()
    foreign = topic and topic.bound_to != field_map.model._meta.label and not adopt
    if foreign and Proposition.objects.using(alias()).filter(topic=topic).exists():
        raise Conflict(
            f"Topic {field_map.topic!r} holds data that did not come from {field_map.model._meta.label}. "
            "Bind another topic, or have that data replaced with trust_sync --adopt"
        )
    return topic


def bound_topic(field_map: FieldMap, *, adopt: bool = False) -> Topic:
    """Created, or brought in line with the declaration, if need be."""
    topic = stored_topic(field_map, adopt=adopt)
    if topic and _is_as_declared(topic, field_map):
        return topic
    return services.ensure_topic(field_map.topic, **field_map.topic_settings)


def _is_as_declared(topic: Topic, field_map: FieldMap) -> bool:
    return all(getattr(topic, name) == value for name, value in field_map.topic_settings.items())


def propositions(topic: Topic, keys: Iterable[str], *fields: str) -> list[tuple[Any, ...]]:
    valid = [key for key in keys if not key_fault(key)]
    return bulk.lookup(Proposition, {"topic": [topic.pk] * len(valid), "key": valid}, fields)


def settled(ids: Iterable[int]) -> set[int]:
    return {pk for (pk,) in bulk.lookup(Verdict, {"proposition": list(ids)}, ["proposition"])}


def costing_karma(topic: Topic, keys: Collection[str]) -> set[str]:
    """Those that have an author, and points below zero. Points may lag, so the plain count is asked too."""
    if "points" not in topic.rules.columns:
        return set()
    ups, downs = (Count("opinions", filter=Q(opinions__answer=answer)) for answer in ("yes", "no"))
    written = topic.propositions.using(alias()).filter(author__isnull=False).alias(net=ups - downs)
    disliked = written.filter(Q(result__points__lt=0) | Q(net__lt=0)).values_list("key", flat=True)
    return {key for chunk in bulk.chunks(sorted(keys)) for key in disliked.filter(key__in=chunk)}


def stored_on(
    topic: Topic, field_map: FieldMap, subjects: Collection[str], sources: Collection[str] | None
) -> Stored:
    """From these sources, or from all."""
    found = propositions(topic, subjects, "id", "key", "author")
    keys = {pk: key for pk, key, _ in found}
    fields = ["proposition", "source", field_map.kind.answer_field, "timestamp", "id"]
    if sources is None:
        rows = bulk.lookup(Opinion, {"proposition": list(keys)}, fields)
    else:
        ids = bulk.lookup(Source, {"key": [key for key in sources if not key_fault(key)]}, ["id"])
        pairs = bulk.as_columns(fields[:2], ((each, source) for each in keys for (source,) in ids))
        rows = bulk.lookup(Opinion, pairs, fields)
    named = {row[1] for row in rows} | {author for *_, author in found if author}
    people = dict(bulk.lookup(Source, {"id": list(named)}, ["id", "key"]))
    return Stored(
        {
            (keys[proposition], people[source]): (said, time, pk)
            for proposition, source, said, time, pk in rows
            if said is not None and said != "" and source in people
        },
        {key: people.get(author) for _, key, author in found},
        {keys[pk] for pk in settled(keys)},
    )


def topic_and_pair(field_map: FieldMap, pair: Pair) -> tuple[Topic, Stored | None]:
    """A single vote is worth one query for all that it needs. None if that could not be used."""
    usable = not any(map(key_fault, pair))
    if usable and (found := topic_with_opinion(field_map.topic, *pair, field_map.kind.answer_field)):
        topic, held = found
        if _is_as_declared(topic, field_map):
            return topic, Stored(
                {} if held.answer in (None, "") else {pair: (held.answer, held.timestamp, held.opinion_id)},
                {pair[0]: held.author_key} if held.proposition_id else {},
                {pair[0]} if held.is_settled else set(),
            )
    return bound_topic(field_map), None
