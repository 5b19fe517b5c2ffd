"""Checks a caller's tables, and turns them into the arrays that models work on."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from tribe_trust.common import limits
from tribe_trust.common.columns import BLANK, Bools, Coded, Columns, Floats, Ints, Table, text_of
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.core.facts import YES_NO, Claims, Facts, Roster
from tribe_trust.core.kinds import Kind
from tribe_trust.core.tables.evidence import Evidence, check_traits, places, read_evidence, vouched_by
from tribe_trust.exceptions import InvalidInput
from tribe_trust.fields import PAIRED


@dataclass(frozen=True, kw_only=True)
class Statements:
    """A checked table of opinions or verdicts. `numbers` has the stored fields that are in use."""

    source: Coded
    proposition: Coded
    answer: Coded
    numbers: dict[str, Floats]
    time: Floats | None

    @property
    def answers(self) -> list[str]:
        """The answers that these rows use or imply."""
        return [*self.answer.labels, *(YES_NO if self.numbers.keys() & set(PAIRED) else ())]


def read_statements(table: Table, name: str, kind: Kind) -> Statements:
    """`name` is "opinions" or "verdicts". The library and the services share these rules."""
    columns = Columns(table, name)
    proposition = columns.text("proposition")
    source = columns.text("source") if name == "opinions" else Coded(0 * proposition.codes, [""])
    answer, numbers = kind.read(columns)
    time = columns.times() if "time" in columns else None
    columns.check()
    if time is not None and np.isnan(time).all():
        time = None
    return Statements(source=source, proposition=proposition, answer=answer, numbers=numbers, time=time)


def read_authors(table: Table) -> tuple[Coded, Coded]:
    """The columns `proposition` and `source`. A blank source means no author, and the last row counts."""
    columns = Columns(table, "authors")
    found = columns.text("proposition"), columns.text("source", required=False)
    columns.check()
    return found


@dataclass(frozen=True, kw_only=True)
class Encoded:
    """`history` has every row as given. Indices point into the lists of keys, and the kind's answers."""

    kind: Kind
    roster: Roster
    history: Claims
    verdicts: Claims
    authors: Ints | None
    evidence: Evidence | None
    sources: list[str]
    propositions: list[str]

    def facts(self) -> Facts:
        facts = Facts.of(self.roster, len(self.propositions), self.history, self.verdicts, self.authors)
        return replace(facts, evidence=self.evidence)


def encode(
    opinions: Table,
    verdicts: Table | None,
    kind: Kind,
    *,
    vouched: Collection[str] = (),
    banned: Collection[str] = (),
    cleared: Collection[str] = (),
    fake: Collection[str] = (),
    elsewhere: Table | None = None,
    authors: Table | None = None,
    traits: Table | None = None,
    identifiers: Table | None = None,
    vouching_traits: Collection[str] = (),
) -> Encoded:
    """The arguments are those of `fuse`."""
    said = read_statements(opinions, "opinions", kind)
    ruled = None if verdicts is None else read_statements(verdicts, "verdicts", kind)
    tables = [said, ruled] if ruled else [said]
    kind = kind.admitting([answer for table in tables for answer in table.answers])
    if not kind.pairs and any(table.numbers.keys() & set(PAIRED) for table in tables):
        raise InvalidInput("evidence and beliefs only fit a topic whose answers are yes and no", "answer")
    propositions, sources, author = said.proposition.labels, said.source.labels, None
    if ruled:
        propositions = _including(propositions, ruled.proposition.labels)
    if authors is not None:
        written, writer = read_authors(authors)
        propositions, sources = _including(propositions, written.labels), _including(sources, writer.labels)
        author = np.full(len(propositions), BLANK)
        author[places(written, propositions)] = places(writer, sources)

    def claims(table: Statements) -> Claims:
        answer = places(table.answer, kind.answers)
        return Claims(
            source=places(table.source, sources) if table is said else table.source.codes,
            proposition=places(table.proposition, propositions),
            answer=answer,
            mass=kind.masses(answer, table.numbers),
            time=table.time,
        )

    history, known = claims(said), None if traits is None else check_traits(traits)
    if known and vouching_traits:
        history = replace(history, vouched=vouched_by(known, vouching_traits, history, sources, propositions))
    return Encoded(
        kind=kind,
        roster=_roster(sources, vouched, banned, cleared, fake, elsewhere),
        history=history,
        evidence=read_evidence(known, identifiers, sources, propositions),
        verdicts=claims(ruled) if ruled else Claims.empty(),
        authors=author,
        sources=sources,
        propositions=propositions,
    )


def _including(keys: list[str], more: list[str]) -> list[str]:
    new = set(more).difference(keys)
    return sorted([*keys, *new]) if new else keys


def _roster(
    sources: list[str],
    vouched: Collection[str],
    banned: Collection[str],
    cleared: Collection[str],
    fake: Collection[str],
    elsewhere: Table | None,
) -> Roster:
    def among(keys: Collection[str], name: str) -> Bools:
        if isinstance(keys, str):
            raise InvalidInput(f"{name} must be a collection of source keys, not one text", name)
        if not len(keys):
            return np.zeros(len(sources), bool)
        return np.fromiter(map(set(map(text_of, keys)).__contains__, sources), bool, len(sources))

    record, risk = np.zeros((2, len(sources))), np.full(len(sources), np.nan)
    if elsewhere is not None:
        columns = Columns(elsewhere, "elsewhere")
        rows = places(columns.text("source"), sources)
        counts = [np.nan_to_num(columns.numbers(name, 0, limits.EVIDENCE)) for name in ("hits", "misses")]
        if "risk" in columns:
            np.fmax.at(risk, rows[rows != BLANK], columns.numbers("risk", 0, 1)[rows != BLANK])
        columns.check()
        record = np.array([np.bincount(rows + 1, count, len(sources) + 1)[1:] for count in counts], float)
    found_fake, found_genuine = among(fake, "fake"), among(cleared, "cleared")
    if (both := np.flatnonzero(found_fake & found_genuine)).size:
        raise InvalidInput(f"{sources[both[0]]!r:.60} cannot be both fake and cleared", "fake")
    return Roster(
        ids=np.arange(len(sources)),
        vouched=among(vouched, "vouched"),
        banned=among(banned, "banned") | found_fake,
        fake=found_fake,
        risk_elsewhere=risk,
        cleared=found_genuine,
        hits_elsewhere=record[0],
        misses_elsewhere=record[1],
        anonymous=among([ANONYMOUS], "anonymous"),
    )
