"""`fuse`: tables in, tables out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from tribe_trust.common.columns import BLANK, Floats, Table
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.methods import Method, named_method
from tribe_trust.core.model import Arrays, RiskReport
from tribe_trust.core.tables.encoding import encode


class GroupFound(TypedDict):
    kind: str
    sources: list[str]
    propositions: list[str]
    strength: float
    evidence: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Result:
    """Tables, each a dict from column name to array. `distribution` follows the order of `answers`."""

    propositions: Arrays
    sources: Arrays
    opinions: Arrays
    authors: Arrays
    groups: list[GroupFound]
    answers: tuple[str, ...]
    distribution: Floats | None
    risk: RiskReport | None
    converged: bool


def fuse(
    opinions: Table,
    verdicts: Table | None = None,
    method: str | Method = "adaptive",
    scale: Sequence[float] | None = None,
    *,
    kind: str | None = None,
    answers: Sequence[str] | None = None,
    vouched: Collection[str] = (),
    banned: Collection[str] = (),
    cleared: Collection[str] = (),
    fake: Collection[str] = (),
    elsewhere: Table | None = None,
    authors: Table | None = None,
    traits: Table | None = None,
    identifiers: Table | None = None,
) -> Result:
    """Conclude on every proposition, and learn how far to trust every source.

    `answers` lists the possible answers where the tables may not show them all. `elsewhere` has
    the columns `source`, `hits` and `misses`: each source's record on other topics. `authors` has
    `proposition` and `source`: who wrote or owns each one.

    Risk is learned from the `fake`, who are banned too, and from the `cleared` and `vouched`. `traits` has
    `source`, maybe `proposition`, and any further columns. `identifiers` has `source` and `identifier`.
    """
    method = named_method(method) if isinstance(method, str) else method
    encoded = encode(
        opinions,
        verdicts,
        kind_of(kind, answers, scale),
        vouched=vouched,
        banned=banned,
        cleared=cleared,
        elsewhere=elsewhere,
        authors=authors,
        fake=fake,
        traits=traits,
        identifiers=identifiers,
        vouching_traits=getattr(method, "vouching_traits", ()),
    )
    rules, facts = encoded.kind, encoded.facts()
    sources, propositions = np.array(encoded.sources, object), np.array(encoded.propositions, object)
    # An author who gave no opinion is no source.
    spoke = np.bincount(encoded.history.source, minlength=len(sources)) > 0
    del encoded
    model = rules.model(method)
    fit = model.fit(facts)
    conclusion = model.conclude(facts, fit.state, explain=True)
    columns = rules.results(facts, conclusion)
    writers = np.zeros(0, np.intp)
    if facts.authors is not None and "score" in rules.columns:
        writers = np.unique(facts.authors[facts.authors != BLANK])
    evidence = rules.author_evidence(facts, fit, rules.evidence(conclusion, columns))[writers]
    return Result(
        authors={
            "source": sources[writers],
            **rules.reputations(evidence, rules.author_prior(evidence)),
            **{name: fit.sources[name][writers] for name in {"tier"} & fit.sources.keys()},
        },
        distribution=columns.pop("distribution", None),
        propositions={"proposition": propositions, **columns},
        sources={name: column[spoke] for name, column in {"source": sources, **fit.sources}.items()},
        opinions={
            "source": sources[facts.opinions.source],
            "proposition": propositions[facts.opinions.proposition],
            **conclusion.opinions,
        },
        groups=[
            GroupFound(
                kind=each.kind,
                sources=sources[each.sources].tolist(),
                propositions=propositions[each.propositions].tolist(),
                strength=each.strength,
                evidence=each.evidence,
            )
            for each in fit.groups
        ],
        answers=rules.answers,
        risk=fit.risk,
        converged=fit.converged,
    )
