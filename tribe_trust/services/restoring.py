"""Writes facts from an export as they were. What the site has decided since stays.

Each function returns how many rows were new.
"""

from collections.abc import Mapping
from typing import Any

from tribe_trust.common import limits
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, lock, writer
from tribe_trust.common.keys import checked_key
from tribe_trust.common.recording import keys_in
from tribe_trust.exceptions import Conflict, InvalidInput, InvalidRows, Problem
from tribe_trust.models import Erasure, Marked, Proposition, Source, Topic, Verdict
from tribe_trust.services.authors import record_authors
from tribe_trust.services.staleness import Said, propositions_changed
from tribe_trust.services.statements import stored_columns
from tribe_trust.services.topics import create_topic, kept

Table = Mapping[str, list[Any]]
FLAGS = ("vouched", "banned")
# What each value in a source's record sets.
STANDINGS: dict[tuple[str, object], dict[str, object]] = {
    ("vouched", True): {"vouched": True},
    ("banned", True): {"banned": True},
    ("marked", Marked.FAKE.value): {"marked": Marked.FAKE, "banned": True},
    ("marked", Marked.GENUINE.value): {"marked": Marked.GENUINE},
}
HOST_STATES = [("host_hidden", True), *(("host_verdict", each) for each in ("yes", "no", "changing"))]


@writer
def restore_topic(name: str, **settings: Any) -> int:
    if not all(isinstance(settings.get(flag, False), bool) for flag in ("public", "open_answers")):
        raise InvalidInput("public and open_answers must be true or false", "public")
    if bound_to := settings.pop("bound_to", None):
        settings["bound_to"] = checked_key(bound_to, "bound_to")
    topic = Topic.objects.using(alias()).filter(name=checked_key(name, "name")).first()
    if topic is None:
        create_topic(name, **settings)
    elif topic.scale != (tuple(settings.get("scale", ())) or None):
        raise Conflict(f"Topic {name!r} exists already, on another scale")
    return int(topic is None)


@writer
def restore_sources(table: Table) -> int:
    # Rows are stored in the export's order, so that sums run in the same order as they did.
    keys = keys_in(table, "source")
    new = bulk.insert(Source, {"key": keys}, dict.fromkeys(FLAGS, False), unique=["key"])
    marks = table.get("marked", [])
    if unknown := [row for row, mark in enumerate(marks, 1) if mark not in (None, "", *Marked.values)]:
        raise InvalidRows(Problem(row, "marked", "must be fake, genuine or empty") for row in unknown)
    for (field, value), standing in STANDINGS.items():
        given = zip(keys, table.get(field, ()), strict=False)
        named = [key for key, cell in given if cell == value and isinstance(cell, type(value))]
        for chunk in bulk.chunks(named):
            unjudged = Source.objects.using(alias()).filter(key__in=chunk, audit_entries=None)
            ids = list(unjudged.exclude(**standing).values_list("pk", flat=True))
            Source.objects.filter(pk__in=ids).update(**standing)
            Said(ids).changed()
    for row, (key, until) in enumerate(zip(keys, table.get("banned_until", ()), strict=False), 1):
        if until is None:
            continue
        if not (isinstance(until, int | float) and 0 <= until <= limits.TIME):
            raise InvalidRows([Problem(row, "banned_until", "must be a time, in seconds since 1970")])
        Source.objects.filter(key=key, audit_entries=None).update(banned_until=until)
    return new


@writer
def restore_erasures(table: Table) -> int:
    from tribe_trust.common.columns import Columns

    digests, checked = keys_in(table, "digest"), Columns(table, "the records")
    times = checked.times()
    checked.refuse(times != times, "time", "must not be empty")
    checked.check()
    if malformed := [row for row, each in enumerate(digests, 1) if len(each) != len(Erasure.digest_of(""))]:
        raise InvalidRows(Problem(row, "digest", "is not a SHA-256 digest") for row in malformed)
    return bulk.insert(Erasure, {"digest": digests, "timestamp": times.tolist()}, unique=["digest"])


@writer
def restore_propositions(topic: str, table: Table) -> int:
    stored, keys = kept(topic), keys_in(table, "proposition")
    scope = {"topic": stored.pk}
    held = {
        key for (key,) in bulk.lookup(Proposition, {"topic": [stored.pk] * len(keys), "key": keys}, ["key"])
    }
    if new := bulk.insert(Proposition, {"key": keys}, scope, unique=["topic", "key"]):
        propositions_changed(stored, bulk.ids_for(Proposition, keys, scope), refit=True)
    if "author" in table:
        known = set(
            bulk.lookup(Proposition, {"topic": [stored.pk] * len(keys), "key": keys}, ["key", "author"])
        )
        rows = [row for row in zip(keys, table["author"], strict=True) if (row[0], None) in known]
        record_authors(stored, bulk.as_columns(("proposition", "source"), rows), by_host=True)
    for field, value in HOST_STATES:
        named = [key for key, cell in zip(keys, table.get(field, ()), strict=False) if cell == value]
        for chunk in bulk.chunks([key for key in named if key not in held]):
            stored.propositions.filter(key__in=chunk).update(**{field: value})
    return new


@writer
def restore_verdicts(topic: str, table: Table) -> int:
    from tribe_trust.common.columns import Columns

    stored = kept(topic)
    checked = Columns(table, "the records")
    recorded = checked.times("recorded")
    checked.refuse(recorded != recorded, "recorded", "must not be empty")
    checked.check()
    columns = stored_columns(stored, table, "verdicts")
    values = zip(
        *(cells for name, cells in columns.items() if name not in ("proposition", "timestamp")), strict=True
    )
    if blank := [row for row, cells in enumerate(values, 1) if set(cells) <= {None, ""}]:
        raise InvalidRows(Problem(row, "answer", "must not be empty") for row in blank)
    lock("verdicts", [stored.pk])
    if new := bulk.insert(Verdict, columns | {"recorded": recorded.tolist()}, unique=["proposition"]):
        propositions_changed(stored, columns["proposition"], refit=True)
    return new
