"""Reads a topic's recorded facts into arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.common.columns import BLANK, Bools, Ints
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.jobs.queue import failing
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.core.facts import Claims, Facts, Roster, held_at_verdict
from tribe_trust.core.kinds import Kind
from tribe_trust.core.tables.evidence import Evidence, read_evidence
from tribe_trust.jobs import PROPOSITION
from tribe_trust.models import (
    Clearance,
    Marked,
    Proposition,
    Source,
    SourceScore,
    Topic,
)
from tribe_trust.queries.evidence import has_evidence, identifier_table, trait_table, vouching_traits
from tribe_trust.storage.facts import claim_rows

# About how many rows one statement reads. On SQLite nobody can commit meanwhile, and a request in this
# process waits for the interpreter while they are unpacked.
READ_ROWS = 4000


class Outdated(Exception):
    """The topic changed while it was being read. Read it again."""


class TooMany(Exception):
    """The propositions have more opinions than the caller has time for."""


@dataclass(frozen=True, kw_only=True)
class Loaded:
    """Facts, with the sorted ids that their propositions and sources are indices into."""

    facts: Facts
    proposition_ids: Ints
    source_ids: Ints

    def speakers(self) -> Bools:
        """By source. The others are only authors."""
        spoke = np.zeros(len(self.source_ids), bool)
        spoke[self.facts.opinions.source] = spoke[self.facts.judged.source] = True
        return spoke


class Part(NamedTuple):
    """Some propositions' claims and authors (or BLANK), whose sources are still ids."""

    ids: Ints
    opinions: Claims
    verdicts: Claims
    judged: Claims
    authors: Ints


def load_whole(topic: Topic, progress: Callable[[int], object]) -> Loaded:
    """`progress` is told how many opinions each part had."""
    parts = []
    for part in parts_of(topic):
        parts.append(part)
        progress(len(part.opinions))
    source_ids = sources_in(parts)
    loaded = assembled(parts, source_ids, read_roster(topic, source_ids))
    evidence = _evidence(loaded) if topic.method == Topic.Method.ADAPTIVE else None
    return replace(loaded, facts=replace(loaded.facts, evidence=evidence))


def _evidence(loaded: Loaded) -> Evidence | None:
    """Ids stand in for keys, as text."""
    if not has_evidence():
        return None
    sources, propositions = (
        {each: str(each) for each in ids.tolist()} for ids in (loaded.source_ids, loaded.proposition_ids)
    )
    tables = trait_table(sources, propositions), identifier_table(sources)
    return read_evidence(*tables, list(sources.values()), list(propositions.values()))


def parts_of(topic: Topic) -> Iterator[Part]:
    """At least one. It leaves out propositions whose revision is failing: they must not hold up the rest."""
    walk = Proposition.objects.using(alias()).filter(topic=topic).order_by("id").values_list("id", flat=True)
    left_out, most, last, size = set(failing(PROPOSITION)), READ_ROWS, 0, 10
    while True:
        ids = list(walk.filter(id__gt=last)[:size])
        part = read_part(topic, [each for each in ids if each not in left_out])
        yield part
        if len(ids) < size:
            return
        last, size = ids[-1], min(2 * size, most, 1 + size * most // (1 + len(part.opinions)))


def sources_in(parts: Sequence[Part]) -> Ints:
    named = [
        np.unique(ids) for part in parts for ids in (part.opinions.source, part.judged.source, part.authors)
    ]
    found = np.unique(np.concatenate(named))
    return np.delete(found, found == BLANK)


def assembled(parts: list[Part], source_ids: Ints, roster: Roster) -> Loaded:
    """It empties `parts`, so that a large topic is not held twice for long."""
    first = 0
    for part in parts:
        for claims in (part.opinions, part.verdicts, part.judged):
            claims.proposition[:] += first
        for claims in (part.opinions, part.judged):
            claims.source[:] = source_ids.searchsorted(claims.source)
        first += len(part.ids)
    if len(parts) == 1:
        ids, opinions, verdicts, judged, authors = parts[0]
    else:
        ids, authors = (
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.authors for part in parts]),
        )
        opinions, verdicts, judged = (Claims.joined(each) for each in list(zip(*parts, strict=True))[1:4])
    parts.clear()
    known = authors != BLANK
    written = np.where(known, source_ids.searchsorted(authors), BLANK) if known.any() else None
    facts = Facts(
        roster=roster,
        propositions=len(ids),
        opinions=opinions,
        verdicts=verdicts,
        judged=judged,
        authors=written,
    )
    return Loaded(facts=facts, proposition_ids=ids, source_ids=source_ids)


def read_roster(topic: Topic, source_ids: Ints) -> Roster:
    standings = []
    hits, misses = np.zeros((2, len(source_ids)))
    risk = np.full(len(source_ids), np.nan)
    for ids in bulk.chunks(source_ids.tolist(), READ_ROWS):
        standings += bulk.lookup(Source, {"id": ids}, ["id", "key", "vouched", "banned", "marked"])
        scores = bulk.lookup(SourceScore, {"source": ids}, ["source", "topic", "hits", "misses", "own_risk"])
        elsewhere = np.array(sorted(row for row in scores if row[1] != topic.pk), float).reshape(-1, 5).T
        rows = source_ids.searchsorted(elsewhere[0].astype(np.intp))
        np.add.at(hits, rows, elsewhere[2])
        np.add.at(misses, rows, elsewhere[3])
        np.fmax.at(risk, rows, elsewhere[4])

    def among(ids: Iterable[int]) -> Bools:
        return np.isin(source_ids, np.fromiter(ids, np.intp))

    cleared = among(Clearance.objects.using(alias()).filter(topic=topic).values_list("source", flat=True))
    return Roster(
        ids=source_ids,
        anonymous=among(row[0] for row in standings if row[1] == ANONYMOUS),
        vouched=among(row[0] for row in standings if row[2]),
        banned=among(row[0] for row in standings if row[3]) & ~cleared,
        cleared=among(row[0] for row in standings if row[4] == Marked.GENUINE) | cleared,
        fake=among(row[0] for row in standings if row[4] == Marked.FAKE) & ~cleared,
        risk_elsewhere=risk,
        hits_elsewhere=hits,
        misses_elsewhere=misses,
    )


def read_part(topic: Topic, propositions: Sequence[int], most: int | None = None) -> Part:
    """In one statement, so that it sees one moment. Raises TooMany past `most` rows."""
    kind, vouching = topic.rules, vouching_traits(topic)
    rows = claim_rows(propositions, kind.fields, vouching, None if most is None else most + 1)
    if most is not None and len(rows) > most:
        raise TooMany
    ids = np.array(sorted(propositions), np.intp)
    names = ["proposition", "source", "recorded", "timestamp", *kind.fields, *["vouched"] * bool(vouching)]
    columns = {name: _array(kind, name, cells) for name, cells in bulk.as_columns(names, rows).items()}
    columns["proposition"] = ids.searchsorted(columns["proposition"])
    authors, is_author = np.full(len(ids), BLANK), columns["source"] < 0
    if is_author.any():
        authors[columns["proposition"][is_author]] = -columns["source"][is_author]
        columns = {name: each[~is_author] for name, each in columns.items()}
    is_verdict = columns["source"] == 0
    if not is_verdict.any():
        return Part(ids, _claims(kind, columns).latest().stated(), Claims.empty(), Claims.empty(), authors)
    said, ruled = ({name: each[rows] for name, each in columns.items()} for rows in (~is_verdict, is_verdict))
    history, settled = _claims(kind, said), _claims(kind, ruled)
    cutoff = np.where(ruled["timestamp"] == UNKNOWN_TIME, ruled["recorded"], ruled["timestamp"])
    judged = held_at_verdict(len(ids), history, replace(settled, time=cutoff))
    return Part(ids, history.latest().stated(), settled.latest(), judged, authors)


def _array(kind: Kind, name: str, cells: Sequence[Any]) -> Any:
    if name == "answer":
        code = {answer: index for index, answer in enumerate(kind.answers)} | {"": BLANK}
        try:
            return np.fromiter(map(code.__getitem__, cells), np.intp, len(cells))
        except KeyError:
            raise Outdated from None
    if name == "vouched":
        return np.array(cells, bool)
    if name in ("proposition", "source"):
        return np.fromiter(cells, np.intp, len(cells))
    return np.full(len(cells), np.nan) if cells.count(None) == len(cells) else np.array(cells, float)


def _claims(kind: Kind, columns: dict[str, Any]) -> Claims:
    answer = columns["answer"] if "answer" in columns else np.full(len(columns["source"]), BLANK)
    unused = {name for pair in kind.pairs if np.isnan(columns[pair[0]]).all() for name in pair}
    numbers = {name: columns[name] for name in kind.fields if name not in {"answer", *unused}}
    unknown = columns["timestamp"] == UNKNOWN_TIME
    return Claims(
        source=columns["source"],
        proposition=columns["proposition"],
        answer=answer,
        mass=kind.masses(answer, numbers),
        time=None if unknown.all() else np.where(unknown, np.nan, columns["timestamp"]),
        vouched=columns.get("vouched"),
    )
