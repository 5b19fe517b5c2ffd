"""Reads a topic's recorded facts into arrays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.common.columns import BLANK, Ints
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.jobs.queue import failing
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.core.facts import Claims, Facts, Roster, held_at_verdict
from tribe_trust.core.kinds import Kind
from tribe_trust.jobs import PROPOSITION
from tribe_trust.models import Opinion, PastOpinion, Proposition, Source, SourceScore, Topic, Verdict

READ_ROWS = 50_000
PART_OPINIONS = 500_000


class Outdated(Exception):
    """The topic changed while it was being read. Read it again."""


@dataclass(frozen=True, kw_only=True)
class Loaded:
    """Facts, with the sorted ids that their propositions and sources are indices into."""

    facts: Facts
    proposition_ids: Ints
    source_ids: Ints


class _Part(NamedTuple):
    """Some propositions' claims, whose sources are still ids."""

    ids: Ints
    opinions: Claims
    verdicts: Claims
    judged: Claims


def load(topic: Topic, propositions: QuerySet[Proposition] | Sequence[int]) -> Loaded:
    return _assembled(topic, [_part(topic, propositions)])


def load_in_parts(topic: Topic) -> Iterator[Loaded]:
    """The whole topic, in memory that does not grow with it."""
    return (load(topic, propositions) for propositions in _ranges(topic))


def load_whole(topic: Topic, progress: Callable[[int], object]) -> Loaded:
    """`progress` is told how many opinions each part had."""
    parts = []
    for propositions in _ranges(topic):
        parts.append(_part(topic, propositions))
        progress(len(parts[-1].opinions))
    return _assembled(topic, parts)


def _ranges(topic: Topic) -> Iterator[QuerySet[Proposition]]:
    """Without propositions whose revision is failing: one of those must not hold up all the rest."""
    propositions, start = Proposition.objects.using(alias()).filter(topic=topic), 0
    healthy = propositions.exclude(id__in=failing(PROPOSITION))
    while True:
        voted = propositions.filter(id__gte=start, opinions__isnull=False).order_by("id")
        last = voted.values_list("id", flat=True)[PART_OPINIONS:].first()
        if last is None:
            yield healthy.filter(id__gte=start)
            return
        yield healthy.filter(id__range=(start, last))
        start = last + 1


def _assembled(topic: Topic, parts: list[_Part]) -> Loaded:
    """It empties `parts`, so that a large topic is not held twice for long."""
    ids = np.concatenate([part.ids for part in parts])
    source_ids = np.unique(
        np.concatenate([np.unique(rows.source) for part in parts for rows in (part.opinions, part.judged)])
    )
    first = 0
    for part in parts:
        for claims in (part.opinions, part.verdicts, part.judged):
            claims.proposition[:] += first
        for claims in (part.opinions, part.judged):
            claims.source[:] = np.searchsorted(source_ids, claims.source)
        first += len(part.ids)
    opinions, verdicts, judged = (Claims.joined(each) for each in list(zip(*parts, strict=True))[1:])
    parts.clear()
    roster = read_roster(topic, source_ids)
    facts = Facts(roster=roster, propositions=len(ids), opinions=opinions, verdicts=verdicts, judged=judged)
    return Loaded(facts=facts, proposition_ids=ids, source_ids=source_ids)


def read_roster(topic: Topic, source_ids: Ints) -> Roster:
    ids = source_ids.tolist()
    flags, record = np.zeros((3, len(ids)), bool), np.zeros((2, len(ids)))
    if rows := bulk.lookup(Source, {"id": ids}, ["id", "vouched", "banned", "key"]):
        found = np.array([(*row[:3], row[3] == ANONYMOUS) for row in rows], np.intp).T
        flags[:, np.searchsorted(source_ids, found[0])] = found[1:]
    if rows := bulk.lookup(SourceScore, {"source": ids}, ["source", "topic", "hits", "misses"]):
        source, _, *counts = np.array(sorted(row for row in rows if row[1] != topic.pk)).reshape(-1, 4).T
        position = np.searchsorted(source_ids, source)
        record[:] = [np.bincount(position, count, len(ids)) for count in counts]
    return Roster(
        vouched=flags[0],
        banned=flags[1],
        hits_elsewhere=record[0],
        misses_elsewhere=record[1],
        anonymous=flags[2],
    )


def _part(topic: Topic, propositions: QuerySet[Proposition] | Sequence[int]) -> _Part:
    if isinstance(propositions, QuerySet):
        propositions = propositions.using(alias())
        ids = np.sort(np.fromiter(propositions.values_list("id", flat=True), np.intp))
    else:
        ids = np.unique(np.array(propositions, np.intp))
    kind = topic.rules
    ruled = _read(kind, Verdict.objects.filter(proposition__in=propositions), ids, "recorded")
    said = _read(kind, Opinion.objects.filter(proposition__in=propositions), ids, "source")
    if len(ruled["proposition"]):
        # Replaced opinions only matter where a verdict judges them.
        past = PastOpinion.objects.filter(proposition__in=propositions, proposition__verdict__isnull=False)
        earlier = _read(kind, past, ids, "source")
        said = {name: np.concatenate([earlier[name], said[name]]) for name in said}
    history, verdicts = _claims(kind, said, said["source"]), _claims(kind, ruled, 0 * ruled["proposition"])
    cutoff = np.where(ruled["timestamp"] == UNKNOWN_TIME, ruled["recorded"], ruled["timestamp"])
    judged = held_at_verdict(len(ids), history, replace(verdicts, time=cutoff))
    return _Part(ids, history.latest().stated(), verdicts.latest(), judged)


def _read(kind: Kind, rows: QuerySet[Any], ids: Ints, extra: str) -> dict[str, Any]:
    names = ["proposition", extra, "timestamp", *kind.fields]
    code = {answer: index for index, answer in enumerate(kind.answers)} | {"": BLANK}

    def array(name: str, cells: Sequence[Any]) -> Any:
        if name == "answer":
            try:
                return np.fromiter(map(code.__getitem__, cells), np.intp, len(cells))
            except KeyError:
                raise Outdated from None
        if name in ("proposition", "source"):
            return np.fromiter(cells, np.intp, len(cells))
        return np.full(len(cells), np.nan) if cells.count(None) == len(cells) else np.array(cells, float)

    found = rows.using(alias()).values_list(*names)
    # A server-side cursor bounds memory, but costs a small read more than it saves.
    stream = found.iterator(READ_ROWS) if len(ids) > 1000 else iter(found)
    parts = [[array(name, ()) for name in names]]
    while batch := list(islice(stream, READ_ROWS)):
        parts.append([array(name, cells) for name, cells in bulk.as_columns(names, batch).items()])
    columns = dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True))
    # A proposition that was created after `ids` were read has its own mark.
    known = np.isin(columns["proposition"], ids)
    if not known.all():
        columns = {name: column[known] for name, column in columns.items()}
    return columns | {"proposition": np.searchsorted(ids, columns["proposition"])}


def _claims(kind: Kind, columns: dict[str, Any], source: Ints) -> Claims:
    answer = columns.get("answer", np.full(len(source), BLANK))
    unused = {name for pair in kind.pairs if np.isnan(columns[pair[0]]).all() for name in pair}
    numbers = {name: columns[name] for name in kind.fields if name not in {"answer", *unused}}
    unknown = columns["timestamp"] == UNKNOWN_TIME
    return Claims(
        source=source,
        proposition=columns["proposition"],
        answer=answer,
        mass=kind.masses(answer, numbers),
        time=None if unknown.all() else np.where(unknown, np.nan, columns["timestamp"]),
    )
