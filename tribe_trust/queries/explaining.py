"""What lies behind a result. It is computed on demand from the stored trust, so it costs no storage."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, TypedDict

from django.db.models import Model, Q

from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.exceptions import NotFound
from tribe_trust.models import Marked, Opinion, PastOpinion, Proposition, Source, Topic, Verdict
from tribe_trust.queries.evidence import has_evidence, identifier_table, trait_table
from tribe_trust.queries.scores import PropositionLike, banned_on, cleared_on, get_topic, proposition_key

if TYPE_CHECKING:
    from tribe_trust.common.columns import Ints
    from tribe_trust.core.methods import Method
    from tribe_trust.core.model import Arrays

Cell = str | float | None
# About how many opinions are weighed at once.
WEIGHED_ROWS = 50_000


class History(TypedDict):
    """The keyword arguments of `fuse()`."""

    opinions: dict[str, list[Cell]]
    verdicts: dict[str, list[Cell]]
    method: "Method"
    scale: tuple[float, float] | None
    kind: str
    answers: list[str] | None
    vouched: list[str]
    banned: list[str]
    cleared: list[str]
    fake: list[str]
    authors: dict[str, list[Cell]] | None
    traits: dict[str, list[Any]] | None
    identifiers: dict[str, list[Any]] | None


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """`distribution` is the probability of each answer, and is empty on a scale.

    `opinions` is a table of arrays: `source` (its key), `answer` (on a scale, the rating; for evidence
    or beliefs, the side that they lean to) and the columns of `fuse(...).opinions`.
    """

    distribution: dict[str, float]
    opinions: "Arrays"


def explain(topic: Topic | str, proposition: PropositionLike) -> Explanation:
    topic, key = get_topic(topic, using=alias()), proposition_key(proposition)
    ids = list(topic.propositions.using(alias()).filter(key=key).values_list("id", flat=True))
    if not ids:
        raise NotFound(f"Topic {topic.name!r} has no proposition {key!r}")
    return explain_stored(topic, ids[0])


def explain_stored(topic: Topic, proposition_id: int, most: int | None = None) -> Explanation:
    """Raises `loading.TooMany` if it has more than `most` opinions."""
    from tribe_trust.queries.fitted import Fitted

    fitted = Fitted.stored(topic, [proposition_id], most)
    loaded, (columns, conclusion) = fitted.loaded, fitted.conclude(explain=True)
    shares = columns["distribution"][0].tolist() if "distribution" in columns else []
    return Explanation(
        distribution=dict(zip(topic.rules.answers, shares, strict=False)),
        opinions={
            "source": _keys(Source, loaded.source_ids)[loaded.facts.opinions.source],
            "answer": topic.rules.said(loaded.facts.opinions),
            **conclusion.opinions,
        },
    )


def opinion_weights(topic: Topic | str) -> Iterator["Arrays"]:
    """Every opinion's weight, as a series of tables like `fuse(...).opinions`."""
    from tribe_trust.queries import loading
    from tribe_trust.queries.fitted import Fitted

    topic = get_topic(topic, using=alias())
    walk = loading.parts_of(topic)
    # Busy sources are in every part, so their state and keys are read once for several parts.
    while parts := list(islice(walk, WEIGHED_ROWS // loading.READ_ROWS)):
        fitted = Fitted.of_parts(topic, parts)
        loaded, (_, conclusion) = fitted.loaded, fitted.conclude(explain=True)
        yield {
            "source": _keys(Source, loaded.source_ids)[loaded.facts.opinions.source],
            "proposition": _keys(Proposition, loaded.proposition_ids)[loaded.facts.opinions.proposition],
            "answer": topic.rules.said(loaded.facts.opinions),
            **conclusion.opinions,
        }


def facts(topic: Topic | str) -> History:
    """All that the topic has recorded. Identifiers are given as their hashes."""
    from tribe_trust.queries.fitted import method_of

    topic = get_topic(topic)
    value = topic.rules.fields

    def table(keys: list[str], *models: Any) -> dict[str, list[Any]]:
        fields = [*(f"{key}__key" for key in keys), "timestamp", *value]
        rows = [
            row
            for model in models
            for row in model.objects.filter(proposition__topic=topic).order_by("pk").values_list(*fields)
        ]
        names = [*keys, "time", "answer", *value[1:]]
        columns = bulk.as_columns(names, rows)
        return columns | {"time": [None if time == UNKNOWN_TIME else time for time in columns["time"]]}

    written = list(topic.propositions.filter(author__isnull=False).values_list("key", "author__key"))
    sources, propositions = _named(topic) if has_evidence() else ({}, {})
    return {
        "authors": bulk.as_columns(("proposition", "source"), written) if written else None,
        "opinions": table(["source", "proposition"], PastOpinion, Opinion),
        "verdicts": table(["proposition"], Verdict),
        "method": method_of(topic),
        "scale": topic.scale,
        "kind": topic.kind,
        "answers": topic.answers or None,
        "vouched": list(Source.objects.filter(vouched=True).values_list("key", flat=True)),
        "banned": list(banned_on(topic).values_list("key", flat=True)),
        "cleared": list(cleared_on(topic).values_list("key", flat=True)),
        "fake": list(banned_on(topic).filter(marked=Marked.FAKE).values_list("key", flat=True)),
        "traits": trait_table(sources, propositions),
        "identifiers": identifier_table(sources),
    }


def _named(topic: Topic) -> tuple[dict[int, str], dict[int, str]]:
    """The keys of its voters and authors, and of its propositions, by id."""
    voters = Opinion.objects.filter(proposition__topic=topic).values("source")
    sources = Source.objects.filter(Q(pk__in=voters) | Q(pk__in=topic.propositions.values("author")))
    return dict(sources.values_list("id", "key")), dict(topic.propositions.values_list("id", "key"))


def _keys(model: type[Model], ids: "Ints") -> Any:
    import numpy as np

    keys = dict(bulk.lookup(model, {"id": ids.tolist()}, ["id", "key"]))
    return np.array([keys.get(each, "") for each in ids.tolist()], object)
