"""How one source has behaved lately. Each read is bounded, however long its record."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.fields import VALUE_FIELDS
from tribe_trust.models import Opinion, PastOpinion, Proposition, Source, Topic
from tribe_trust.models.facts import Statement

RECENT_OPINIONS = 1000
COMPARED_PROPOSITIONS = 100
COMPARED_OPINIONS = 3000
LEAST_SHARED = 5
LEAST_AGREEMENT = 0.9
LEAST_DISSENT = 3

Side = str | float | None


class Judged(NamedTuple):
    """`hit` is None for an opinion given after the verdict, which proves nothing."""

    proposition: Proposition
    opinion: Statement
    hit: bool | None


@dataclass(frozen=True)
class LookAlike:
    """Of `shared` propositions, `same` got the same answer, `dissent` of them against the result."""

    source: Source
    shared: int
    same: int
    dissent: int


def side(
    answer: str,
    rating: float | None,
    positive: float | None = None,
    negative: float | None = None,
    belief: float | None = None,
    disbelief: float | None = None,
) -> Side:
    """The answer or rating; for evidence or beliefs, the answer that they lean to."""
    if answer or rating is not None:
        return answer or rating
    lean = (positive or belief or 0) - (negative or disbelief or 0)
    return None if lean == 0 else "yes" if lean > 0 else "no"


def _side_of(statement: Statement) -> Side:
    return side(*(getattr(statement, field) for field in VALUE_FIELDS))


def hits_and_misses(source: Source, count: int) -> list[Judged]:
    """Its latest opinions on settled propositions, as they stood when the verdict came."""
    recent = Opinion.objects.filter(source=source).order_by("-timestamp").values("pk")[:RECENT_OPINIONS]
    settled = Opinion.objects.filter(pk__in=recent, proposition__verdict__isnull=False)
    opinions = list(
        settled.select_related("proposition__verdict", "proposition__topic").order_by("-timestamp")[:count]
    )
    past = list(
        PastOpinion.objects.filter(source=source, proposition__in=[each.proposition_id for each in opinions])
    )
    judged = []
    for opinion in opinions:
        proposition, verdict = opinion.proposition, opinion.proposition.verdict
        cutoff = verdict.recorded if verdict.timestamp == UNKNOWN_TIME else verdict.timestamp
        versions: list[Statement] = [
            opinion,
            *(each for each in past if each.proposition_id == proposition.pk),
        ]
        before = max(
            (each for each in versions if each.timestamp <= cutoff),
            key=lambda each: each.timestamp,
            default=None,
        )
        said = before or opinion
        if said.value:
            hit = proposition.topic.rules.agree(_side_of(said), _side_of(verdict)) if before else None
            judged.append(Judged(proposition, said, hit))
    return judged


def look_alikes(source: Source, count: int) -> list[LookAlike]:
    """Accounts that nearly always answer as this one does, even against the result.

    Agreement alone is no sign of anything: good sources agree because they are right.
    """
    recent = Opinion.objects.stated().filter(source=source).order_by("-timestamp")
    fields = (
        "proposition",
        "proposition__topic",
        *(f"proposition__result__{name}" for name in ("opinions", "answer", "score")),
    )
    rows = list(recent.values_list(*fields, *VALUE_FIELDS)[:COMPARED_PROPOSITIONS])
    kinds = {topic.pk: topic.rules for topic in Topic.objects.filter(pk__in={row[1] for row in rows})}
    own = {}
    budget = COMPARED_OPINIONS
    for proposition, topic_id, opinions, answer, score, *value in rows:
        if opinions is not None and opinions <= budget:
            budget -= opinions
            kind, said = kinds[topic_id], side(*value)
            concluded = {"answer": answer or said, "score": score}[kind.main]
            own[proposition] = kind, said, kind.dissents(said, concluded)

    shared, same, dissent = Counter[int](), Counter[int](), Counter[int]()
    others = Opinion.objects.stated().filter(proposition__in=list(own)).exclude(source=source)
    for proposition, other, *value in others.values_list("proposition", "source", *VALUE_FIELDS):
        kind, said, dissenting = own[proposition]
        shared[other] += 1
        if kind.agree(said, side(*value)):
            same[other] += 1
            dissent[other] += dissenting
    alike = [
        other
        for other, times in dissent.most_common()
        if times >= LEAST_DISSENT
        and shared[other] >= LEAST_SHARED
        and same[other] >= LEAST_AGREEMENT * shared[other]
    ][:count]
    sources = Source.objects.in_bulk(alike)
    return [
        LookAlike(sources[each], shared[each], same[each], dissent[each]) for each in alike if each in sources
    ]
