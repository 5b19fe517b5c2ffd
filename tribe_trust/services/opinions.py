"""Casting, changing, withdrawing and bulk-recording opinions."""

import math
import time as clock
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Unpack

from django.contrib.auth import get_user_model
from django.db.models import QuerySet

from tribe_trust.common import limits
from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.imports import layers
from tribe_trust.common.people import Person, person_key, user_exists
from tribe_trust.common.recording import Recorded, one_row
from tribe_trust.exceptions import InvalidInput, NotFound
from tribe_trust.fields import VALUE_FIELDS
from tribe_trust.models import Opinion, PastOpinion, Proposition, Source, Topic, Verdict
from tribe_trust.queries.scores import PropositionLike, get_topic, proposition_key
from tribe_trust.services.identifiers import identify
from tribe_trust.services.staleness import ACTION_OPINIONS, VOTE_OPINIONS, propositions_changed
from tribe_trust.services.statements import Answer, Numbers, Table, stored_columns, value_table
from tribe_trust.services.topics import check_writable, kept
from tribe_trust.services.traits import checked_name, record_trait_rows

PAIR = ("proposition", "source")
FIELDS = (*PAIR, "timestamp", *VALUE_FIELDS)
WITH_LAYERS = (*FIELDS, "imports")

Row = tuple[Any, ...]


@writer
def cast(
    topic: Topic | str,
    source: Person,
    proposition: PropositionLike,
    answer: Answer = None,
    *,
    time: datetime | float | None = None,
    traits: Mapping[str, object] | None = None,
    identifiers: Iterable[str] = (),
    **numbers: Unpack[Numbers],
) -> Recorded:
    """Record what a source, a user or a key, says now. Saying the same again changes nothing.

    Instead of an answer or a rating, give `positive` and `negative`, or `belief` and `disbelief`.
    `traits` are this opinion's, and `identifiers` those that its source was seen with.
    """
    table = {
        "source": [person_key(source)],
        "proposition": [proposition_key(proposition)],
        "time": [clock.time() if time is None else time],
        **value_table(answer, numbers),
    }
    with one_row():
        # First, so that the vote is weighed with them.
        if traits:
            record_trait_rows([_with_traits(traits, table)], topic)
        if identifiers:
            identify(source, identifiers, time=time)
        recorded = _record(topic, table, replace=time is None, by_host=False)
    # The user may have been deleted, and so erased, since this request loaded them.
    if recorded.new and isinstance(source, get_user_model()) and not user_exists(source):
        raise NotFound("That user no longer exists")
    return recorded


def _with_traits(traits: Mapping[str, object], vote: dict[str, Any]) -> dict[str, object]:
    if not isinstance(traits, Mapping):
        raise InvalidInput("traits must map names to values", "traits")
    named = {checked_name(name): value for name, value in traits.items()}
    return named | {name: vote[name][0] for name in PAIR}


@writer
def record_opinions(
    topic: Topic | str, table: Table, *, replace: bool = False, by_host: bool = False
) -> Recorded:
    """Record a table of opinions. Of a source's rows on one proposition, the latest counts.

    With `replace`, the last row counts whatever its time, if it differs from the stored one. Only a
    binding, which passes `by_host`, may write to a bound topic.
    """
    return _record(topic, table, replace=replace, by_host=by_host)


def _record(topic: Topic | str, table: Table, *, replace: bool, by_host: bool) -> Recorded:
    topic, arrived = kept(topic), clock.time()
    check_writable(topic, "opinions", by_host=by_host)
    return _store(topic, stored_columns(topic, table, "opinions"), replace, arrived, by_host=by_host)


@writer
def withdraw(topic: Topic | str, source: Person, proposition: PropositionLike) -> bool:
    """Returns whether there was an opinion to withdraw."""
    topic = get_topic(topic, using=alias())
    check_writable(topic, "opinions")
    said = Opinion.objects.filter(
        proposition__topic=topic,
        proposition__key=proposition_key(proposition),
        source__key=person_key(source),
    )
    return bool(withdraw_opinions(said))


@writer
def withdraw_opinions(opinions: QuerySet[Opinion], *, by_host: bool = False) -> int:
    """They stop counting. Those that a verdict has judged stay on their sources' records."""
    pairs = defaultdict(list)
    stated = Opinion.objects.using(alias()).stated().filter(pk__in=opinions.values("pk"))
    for name, *pair in stated.values_list("proposition__topic__name", *PAIR):
        pairs[name].append(pair)
    withdrawn = 0
    for topic in map(kept, sorted(pairs)):
        check_writable(topic, "opinions", by_host=by_host)
        rows, now = pairs[topic.name], clock.time()
        for place, model in enumerate((Proposition, Source)):
            alive = set(bulk.lookup(model, {"id": sorted({row[place] for row in rows})}, ["id"], lock="keep"))
            rows = [row for row in rows if (row[place],) in alive]
        blank = bulk.as_columns((*PAIR, "timestamp", "answer"), ((*row, now, "") for row in rows))
        withdrawn += _store(topic, blank, True, now).changed
    return withdrawn


def _store(
    topic: Topic, columns: dict[str, list[Any]], replace: bool, arrived: float, *, by_host: bool = False
) -> Recorded:
    size = len(columns["source"])
    if size > 1:
        columns = _in_index_order(columns, only_last=replace)
    new = bulk.insert(Opinion, columns, unique=PAIR)
    touched = set(columns["proposition"]) if new else set()
    changed: list[Row] = []
    if new < len(columns["source"]):
        nothing = [None] * len(columns["source"])
        rows = list(zip(*(columns.get(field, nothing) for field in FIELDS), strict=True))
        stored = bulk.lookup(Opinion, {field: columns[field] for field in PAIR}, WITH_LAYERS, lock="change")
        held = {row[:2]: row[:-1] for row in stored}
        changed, replaced = _reconcile(held, rows, replace, arrived, _reopenable(topic, held, rows))
        # A backup that repeats an imported opinion is not its source speaking again.
        written = _with_layers(stored, [] if by_host else rows, changed)
        bulk.insert(Opinion, bulk.as_columns(WITH_LAYERS, written), unique=PAIR, update=True)
        bulk.insert(PastOpinion, bulk.as_columns(FIELDS, replaced), unique=FIELDS[:3], update=True)
        touched.update(row[0] for row in (*changed, *replaced))
    most = VOTE_OPINIONS if size == 1 else ACTION_OPINIONS * (size <= ACTION_OPINIONS)
    propositions_changed(topic, touched, most=most)
    return Recorded(size, new, len(changed))


def _with_layers(stored: list[Row], rows: list[Row], changed: list[Row]) -> list[Row]:
    """The rows to write. An imported opinion notes that its source has spoken, even if they say the same."""
    written = {row[:2]: (*row, None) for row in changed}
    imported = {row[:2]: row for row in stored if row[-1]}
    latest = {row[:2]: row[2:] for row in (*rows, *changed) if row[:2] in imported}
    for pair, said in latest.items():
        before, text = imported[pair][2:-1], imported[pair][-1]
        if pair in written or not layers.is_overruled(text):
            after = said if pair in written else before
            written[pair] = (*pair, *after, layers.with_person(text, before, said, after, later_opinion))
    return list(written.values())


def later_opinion(first: Row, second: Row) -> Row:
    """Each starts with its time. Of two with the same time, the second counts."""
    return second if second[0] >= first[0] else first


def _in_index_order(columns: dict[str, list[Any]], *, only_last: bool) -> dict[str, list[Any]]:
    """It writes faster, and two writers then take their locks in the same order."""
    import numpy as np

    pairs = np.array([columns["source"], columns["proposition"]])
    rows = np.lexsort(pairs)
    order = (rows[np.append(np.diff(pairs[:, rows]).any(0), True)] if only_last else rows).tolist()
    return {field: [cells[row] for row in order] for field, cells in columns.items()}


def _reopenable(topic: Topic, stored: dict[Row, Row], rows: list[Row]) -> dict[int, float]:
    """The time of each verdict after which saying the same again is news, as a second report is."""
    if (answer := topic.rules.reopenable) is None:
        return {}
    repeated = list({row[0] for row in rows if row[3:] == stored[row[:2]][3:]})
    verdicts = bulk.lookup(
        Verdict, {"proposition": repeated}, ["proposition", "answer", "timestamp", "recorded"]
    )
    return {
        each: recorded if time == UNKNOWN_TIME else time
        for each, said, time, recorded in verdicts
        if said == answer
    }


def _reconcile(
    stored: dict[Row, Row], rows: list[Row], replace: bool, arrived: float, reopenable: dict[int, float]
) -> tuple[list[Row], list[Row]]:
    """The opinions that change, and the versions that become history."""
    current, past, now = dict(stored), {}, clock.time()
    for row in rows:
        pair, timestamp = row[:2], row[2]
        held = current[pair]
        # An opinion that is dated ahead was stored under a wrong clock, and must not outlast its correction.
        overrules = replace or (held[2] > now and timestamp > now - limits.FUTURE_SECONDS)
        again = held[2] <= reopenable.get(pair[0], -math.inf) < timestamp
        # A row that was dated ahead has been given its time of arrival, which is new each time it is sent.
        if (overrules or timestamp >= arrived) and row[3:] == held[3:] and not again:
            continue
        if overrules and timestamp <= held[2]:
            timestamp = max(now, math.nextafter(held[2], math.inf))
            row = (*pair, timestamp, *row[3:])
        if timestamp >= held[2]:
            current[pair] = row
        if timestamp != held[2]:
            older = held if timestamp > held[2] else row
            past[older[:3]] = older
    return [row for pair, row in current.items() if row != stored[pair]], list(past.values())
