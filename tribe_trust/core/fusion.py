"""`fuse`: tables in, tables out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tribe_trust.common.columns import Table
from tribe_trust.core.adaptive import Adaptive
from tribe_trust.core.encoding import encode
from tribe_trust.core.method import Arrays, Method, fit
from tribe_trust.core.outcomes import proposition_columns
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
    method = named_method(method) if isinstance(method, str) else method
    facts = encode(
        opinions, verdicts, scale, answers=answers, vouched=vouched, banned=banned, elsewhere=elsewhere
    )
    frame, shard, labels, bounds = facts.frame, facts.shard(), facts.answers, facts.scale
    source_keys, proposition_keys = np.array(facts.sources, object), np.array(facts.propositions, object)
    del facts
    state = fit(method, frame, [shard])
    shard.cache.clear()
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
