"""How one source has behaved lately. Each read is bounded, however long its record."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.models import Opinion, PastOpinion, Proposition, Source, Topic
from tribe_trust.models.facts import VALUE_FIELDS, Statement

RECENT_OPINIONS = 1000
COMPARED_PROPOSITIONS = 100
COMPARED_OPINIONS = 3000
# Two ratings are the same answer within this share of the scale.
SAME_RATING = 0.2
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


def agree(topic: Topic, one: Side, two: Side) -> bool:
    if topic.scale and isinstance(one, float) and isinstance(two, float):
        return abs(one - two) <= SAME_RATING * (topic.scale[1] - topic.scale[0])
    return one is not None and one == two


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
            hit = agree(proposition.topic, _side_of(said), _side_of(verdict)) if before else None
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
    topics = Topic.objects.in_bulk({row[1] for row in rows})
    own: dict[int, tuple[Topic, Side, bool]] = {}
    budget = COMPARED_OPINIONS
    for proposition, topic_id, opinions, answer, score, *value in rows:
        if opinions is not None and opinions <= budget:
            budget -= opinions
            topic, said = topics[topic_id], side(*value)
            own[proposition] = topic, said, not agree(topic, said, score if topic.scale else answer or said)

    shared, same, dissent = Counter[int](), Counter[int](), Counter[int]()
    others = Opinion.objects.stated().filter(proposition__in=list(own)).exclude(source=source)
    for proposition, other, *value in others.values_list("proposition", "source", *VALUE_FIELDS):
        topic, said, dissenting = own[proposition]
        shared[other] += 1
        if agree(topic, said, side(*value)):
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
