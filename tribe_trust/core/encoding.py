"""Turns a caller's tables into the arrays that methods work on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tribe_trust.common import limits
from tribe_trust.common.columns import Columns, Table, text_of
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.core.facts import YES_NO, Claims, Shard, masses
from tribe_trust.core.method import Frame, Roster
from tribe_trust.core.statements import Statements, checked_scale, ordered_answers, read_statements, recode
from tribe_trust.exceptions import InvalidInput


@dataclass(frozen=True, kw_only=True)
class Encoded:
    """`history` has every row as given. Indices point into the three lists of keys."""

    frame: Frame
    history: Claims
    verdicts: Claims
    sources: list[str]
    propositions: list[str]
    answers: tuple[str, ...]
    scale: tuple[float, float] | None

    def shard(self) -> Shard:
        return Shard.of(len(self.propositions), self.history, self.verdicts)


def encode(
    opinions: Table,
    verdicts: Table | None = None,
    scale: Sequence[float] | None = None,
    *,
    answers: Sequence[str] | None = None,
    vouched: Collection[str] = (),
    banned: Collection[str] = (),
    elsewhere: Table | None = None,
) -> Encoded:
    """The arguments are those of `fuse`."""
    bounds = None if scale is None else checked_scale(scale)
    declared = None if answers is None else list(map(text_of, answers))
    said = read_statements(opinions, scale=bounds, answers=declared)
    ruled = (
        None if verdicts is None else read_statements(verdicts, "verdicts", scale=bounds, answers=declared)
    )
    tables = [said, ruled] if ruled else [said]
    labels = ordered_answers([*(declared or ()), *(answer for table in tables for answer in table.answers)])
    if not bounds and labels != YES_NO and any(table.numbers for table in tables):
        raise InvalidInput("evidence and beliefs only fit a topic whose answers are yes and no", "answer")
    propositions = said.proposition.labels
    if ruled and (unvoted := set(ruled.proposition.labels).difference(propositions)):
        propositions = sorted([*propositions, *unvoted])

    def claims(table: Statements) -> Claims:
        answer = recode(table.answer, labels)
        return Claims(
            source=table.source.codes,
            proposition=recode(table.proposition, propositions),
            answer=answer,
            mass=masses(answer, table.numbers, bounds),
            time=table.time,
        )

    roster = _roster(said.source.labels, vouched, banned, elsewhere)
    return Encoded(
        frame=Frame(answers=max(2, len(labels)), scale=bool(bounds), roster=roster),
        history=claims(said),
        verdicts=claims(ruled) if ruled else Claims.empty(),
        sources=said.source.labels,
        propositions=propositions,
        answers=labels,
        scale=bounds,
    )


def _roster(
    sources: list[str], vouched: Collection[str], banned: Collection[str], elsewhere: Table | None
) -> Roster:
    def among(keys: Collection[str], name: str) -> Any:
        if isinstance(keys, str):
            raise InvalidInput(f"{name} must be a collection of source keys, not one text", name)
        return np.fromiter(map(set(map(text_of, keys)).__contains__, sources), bool, len(sources))

    record = np.zeros((2, len(sources)))
    if elsewhere is not None:
        columns = Columns(elsewhere, "elsewhere")
        keys = columns.text("source")
        counts = [np.nan_to_num(columns.numbers(name, 0, limits.EVIDENCE)) for name in ("hits", "misses")]
        columns.check()
        position = {key: index for index, key in enumerate(sources)}
        rows = np.array([position.get(key, len(sources)) for key in keys.labels], np.intp)[keys.codes]
        record = np.array([np.bincount(rows, count, len(sources) + 1)[:-1] for count in counts])
    return Roster(
        vouched=among(vouched, "vouched"),
        banned=among(banned, "banned"),
        hits_elsewhere=record[0],
        misses_elsewhere=record[1],
        anonymous=among([ANONYMOUS], "anonymous"),
    )
