"""Reads a topic's recorded facts into arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.common.columns import BLANK, Ints
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.jobs.queue import failing
from tribe_trust.core.facts import Claims, Shard, masses
from tribe_trust.jobs import PROPOSITION
from tribe_trust.models import Opinion, PastOpinion, Proposition, Topic, Verdict

READ_ROWS = 50_000
PAIRS = (("positive", "negative"), ("belief", "disbelief"))


class Outdated(Exception):
    """The topic changed while it was being read. Read it again."""


@dataclass(frozen=True, kw_only=True)
class Loaded:
    """A shard, with the sorted ids that its propositions and sources are indices into."""

    shard: Shard
    proposition_ids: Ints
    source_ids: Ints

    def among(self, source_ids: Ints) -> "Loaded":
        """The same facts, with sources numbered within a larger set."""
        if len(source_ids) == len(self.source_ids):
            return self
        position, shard = np.searchsorted(source_ids, self.source_ids), self.shard
        renumbered = replace(
            shard,
            opinions=replace(shard.opinions, source=position[shard.opinions.source]),
            judged=replace(shard.judged, source=position[shard.judged.source]),
            cache={},
        )
        return replace(self, shard=renumbered, source_ids=source_ids)


def cut(topic: Topic, start: int, size: int) -> int | None:
    """Where a shard of about `size` opinions that begins at this proposition id stops. None at the end."""
    ids = Proposition.objects.using(alias()).filter(topic=topic, id__gte=start, opinions__isnull=False)
    return next((last + 1 for last in ids.order_by("id").values_list("id", flat=True)[size : size + 1]), None)


def load_range(topic: Topic, start: int, stop: int | None) -> Loaded:
    """Without propositions whose revision is failing: one of those must not hold up all the rest."""
    within = Q(id__gte=start) if stop is None else Q(id__gte=start, id__lt=stop)
    return load(topic, Proposition.objects.filter(within, topic=topic).exclude(id__in=failing(PROPOSITION)))


def load_all(topic: Topic, size: int) -> Iterator[Loaded]:
    start: int | None = 0
    while start is not None:
        stop = cut(topic, start, size)
        yield load_range(topic, start, stop)
        start = stop


def load(topic: Topic, propositions: QuerySet[Proposition] | Sequence[int]) -> Loaded:
    if isinstance(propositions, QuerySet):
        propositions = propositions.using(alias())
        ids = np.sort(np.fromiter(propositions.values_list("id", flat=True), np.intp))
    else:
        ids = np.unique(np.array(propositions, np.intp))
    ruled = _read(topic, Verdict.objects.filter(proposition__in=propositions), ids, "recorded")
    said = _read(topic, Opinion.objects.filter(proposition__in=propositions), ids, "source")
    if len(ruled["proposition"]):
        # Replaced opinions only matter where a verdict judges them.
        past = PastOpinion.objects.filter(proposition__in=propositions, proposition__verdict__isnull=False)
        earlier = _read(topic, past, ids, "source")
        said = {name: np.concatenate([earlier[name], said[name]]) for name in said}
    source_ids, source = np.unique(said["source"], return_inverse=True)
    verdicts = _claims(topic, ruled, np.zeros(len(ruled["proposition"]), np.intp))
    cutoff = np.where(ruled["timestamp"] == UNKNOWN_TIME, ruled["recorded"], ruled["timestamp"])
    shard = Shard.of(len(ids), _claims(topic, said, source), replace(verdicts, time=cutoff))
    return Loaded(
        shard=replace(shard, verdicts=verdicts.latest()), proposition_ids=ids, source_ids=source_ids
    )


def _read(topic: Topic, rows: QuerySet[Any], ids: Ints, extra: str) -> dict[str, Any]:
    values = ["rating"] if topic.scale else ["answer", *(PAIRS[0] + PAIRS[1] if topic.is_yes_no else ())]
    names = ["proposition", extra, "timestamp", *values]
    code = {answer: index for index, answer in enumerate(topic.answers)} | {"": BLANK}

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


def _claims(topic: Topic, columns: dict[str, Any], source: Ints) -> Claims:
    answer = columns.get("answer", np.full(len(source), BLANK))
    used = [pair for pair in PAIRS if pair[0] in columns and not np.isnan(columns[pair[0]]).all()]
    numbers = {name: columns[name] for pair in ([("rating",)] if topic.scale else used) for name in pair}
    unknown = columns["timestamp"] == UNKNOWN_TIME
    return Claims(
        source=source,
        proposition=columns["proposition"],
        answer=answer,
        mass=masses(answer, numbers, topic.scale),
        time=None if unknown.all() else np.where(unknown, np.nan, columns["timestamp"]),
    )
