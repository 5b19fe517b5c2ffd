"""What a bound topic holds, to compare with the host's rows."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from tribe_trust import services
from tribe_trust.binding.reading import Authors, Pair
from tribe_trust.binding.wiring import Wiring
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.keys import key_fault
from tribe_trust.exceptions import Conflict
from tribe_trust.models import Opinion, Proposition, Source, Topic, Verdict


class Stored(NamedTuple):
    # The answer, time and id of each opinion that counts.
    opinions: dict[Pair, tuple[Any, float, int]]
    # Of every proposition that exists.
    authors: Authors
    settled: set[str]


def stored_topic(wiring: Wiring, *, adopt: bool = False) -> Topic | None:
    """Refuses a topic whose opinions came from elsewhere, because following would withdraw them."""
    topic = Topic.objects.using(alias()).filter(name=wiring.topic).first()
    foreign = topic and topic.bound_to != wiring.model._meta.label and not adopt
    if foreign and Proposition.objects.using(alias()).filter(topic=topic).exists():
        raise Conflict(
            f"Topic {wiring.topic!r} holds data that did not come from {wiring.model._meta.label}. "
            "Bind another topic, or have that data replaced with trust_sync --adopt"
        )
    return topic


def bound_topic(wiring: Wiring, *, adopt: bool = False) -> Topic:
    """Created, or brought in line with the declaration, if need be."""
    topic = stored_topic(wiring, adopt=adopt)
    if topic and _is_as_declared(topic, wiring):
        return topic
    return services.ensure_topic(wiring.topic, **wiring.topic_settings)


def _is_as_declared(topic: Topic, wiring: Wiring) -> bool:
    return all(getattr(topic, name) == value for name, value in wiring.topic_settings.items())


def propositions(topic: Topic, keys: Iterable[str], *fields: str) -> list[tuple[Any, ...]]:
    valid = [key for key in keys if not key_fault(key)]
    return bulk.lookup(Proposition, {"topic": [topic.pk] * len(valid), "key": valid}, fields)


def settled(ids: Iterable[int]) -> set[int]:
    return {pk for (pk,) in bulk.lookup(Verdict, {"proposition": list(ids)}, ["proposition"])}


def stored_on(
    topic: Topic, wiring: Wiring, subjects: Collection[str], sources: Collection[str] | None
) -> Stored:
    """From these sources, or from all."""
    found = propositions(topic, subjects, "id", "key", "author")
    keys = {pk: key for pk, key, _ in found}
    fields = ["proposition", "source", wiring.kind.answer_field, "timestamp", "id"]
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


def topic_and_pair(wiring: Wiring, pair: Pair) -> tuple[Topic, Stored | None]:
    """A single vote is worth one query for all that it needs. None if that could not be used."""
    topics, sources = Topic._meta.db_table, Source._meta.db_table
    query = (
        f"SELECT topic.*, own.id AS held, said.{wiring.kind.answer_field} AS said, said.timestamp, "
        f"said.id AS opinion, (SELECT key FROM {sources} WHERE id = own.author_id) AS author, "
        f"EXISTS (SELECT 1 FROM {Verdict._meta.db_table} WHERE proposition_id = own.id) AS settled "
        f"FROM {topics} AS topic "
        f"LEFT JOIN {Proposition._meta.db_table} AS own ON own.topic_id = topic.id AND own.key = %s "
        f"LEFT JOIN {Opinion._meta.db_table} AS said "
        f"ON said.proposition_id = own.id AND said.source_id = (SELECT id FROM {sources} WHERE key = %s) "
        "WHERE topic.name = %s"
    )
    row: Any
    for row in (
        () if any(map(key_fault, pair)) else Topic.objects.raw(query, [*pair, wiring.topic], using=alias())
    ):
        if _is_as_declared(row, wiring):
            return row, Stored(
                {} if row.said in (None, "") else {pair: (row.said, row.timestamp, row.opinion)},
                {pair[0]: row.author} if row.held else {},
                {pair[0]} if row.settled else set(),
            )
    return bound_topic(wiring), None
