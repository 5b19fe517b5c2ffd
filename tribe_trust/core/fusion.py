"""`fuse`: tables in, tables out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tribe_trust import limits
from tribe_trust.core.adaptive import Adaptive
from tribe_trust.core.columns import Columns, Table, text_of
from tribe_trust.core.facts import YES_NO, Claims, Shard, masses
from tribe_trust.core.method import Arrays, Frame, Method, Roster, fit
from tribe_trust.core.outcomes import proposition_columns
from tribe_trust.core.statements import Statements, checked_scale, ordered_answers, read_statements, recode
from tribe_trust.core.tribe import Tribe
from tribe_trust.exceptions import InvalidInput

METHODS: dict[str, type[Method]] = {"adaptive": Adaptive, "tribe": Tribe}


@dataclass(frozen=True, kw_only=True)
class Result:
    """Tables, each a dict from column name to array. `distribution` follows the order of `answers`."""

    propositions: Arrays
    sources: Arrays
    opinions: Arrays
    groups: list[dict[str, Any]]
    answers: tuple[str, ...]
    distribution: Any


def named_method(name: str, options: Mapping[str, Any] | None = None) -> Method:
    if name not in METHODS:
        raise InvalidInput(f"method must be one of {', '.join(METHODS)}, not {name!r:.60}", "method")
    try:
        return METHODS[name](**options or {})
    except TypeError as error:
        raise InvalidInput(f"wrong options for the {name} method: {error}", "options") from None


def fuse(
    opinions: Table,
    verdicts: Table | None = None,
    method: str | Method = "adaptive",
    scale: Sequence[float] | None = None,
    *,
    answers: Sequence[str] | None = None,
    vouched: Collection[str] = (),
    banned: Collection[str] = (),
    elsewhere: Table | None = None,
) -> Result:
    """Conclude on every proposition, and learn how far to trust every source.

    `answers` lists the possible answers where the tables may not show them all. `elsewhere` has
    the columns `source`, `hits` and `misses`: each source's record on other topics.
    """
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

    shard = Shard.of(len(propositions), claims(said), claims(ruled) if ruled else Claims.empty())
    source_keys, proposition_keys = np.array(said.source.labels, object), np.array(propositions, object)
    roster = _roster(said.source.labels, vouched, banned, elsewhere)
    del said, tables
    frame = Frame(answers=max(2, len(labels)), scale=bool(bounds), roster=roster)
    method = named_method(method) if isinstance(method, str) else method
    state = fit(method, frame, [shard])
    conclusion = method.conclude(frame, state, shard, explain=True)
    description = method.describe(frame, state)
    columns = proposition_columns(shard, conclusion, labels, bounds)
    return Result(
        distribution=columns.pop("distribution", None),
        propositions={"proposition": proposition_keys, **columns},
        sources={"source": source_keys, **description.sources},
        opinions={
            "source": source_keys[shard.opinions.source],
            "proposition": proposition_keys[shard.opinions.proposition],
            **conclusion.opinions,
        },
        groups=[
            {"kind": group.kind, "sources": source_keys[group.sources].tolist(), "evidence": group.evidence}
            for group in description.groups
        ],
        answers=labels,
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
    )
