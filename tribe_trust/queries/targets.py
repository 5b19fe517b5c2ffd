"""Where a group voted, and when. Each read is bounded, however busy the proposition."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from tribe_trust.common.clock import UNKNOWN_TIME
from tribe_trust.fields import VALUE_FIELDS
from tribe_trust.models import Group, Opinion, Proposition, Source
from tribe_trust.queries.conduct import Side, side

READ_OPINIONS = 1000
TARGETS = 3
STEPS = 24
SHORTEST_SECONDS = 8 * 60


class Footprint(NamedTuple):
    """The propositions on which most members voted together, and the authors on whom they voted most."""

    targets: list[Proposition]
    authors: list[tuple[Source, int]]


class Step(NamedTuple):
    """What the group and the others said, from `start` in seconds until the next step."""

    start: float
    group: Counter[Side]
    others: Counter[Side]


@dataclass(frozen=True)
class Timeline:
    """`whole` has all the opinions that were read. `steps` is empty if the group's have no times."""

    whole: Step
    steps: list[Step]
    end: float
    complete: bool


def members_of(group: Group) -> QuerySet[Any, Any]:
    return Group.members.through.objects.filter(group=group).values("source")


def footprint(group: Group) -> Footprint:
    said = Opinion.objects.stated().filter(source__in=members_of(group), proposition__topic=group.topic_id)
    if group.wording.among_members:
        said = said.filter(proposition__author__in=members_of(group))
    else:
        named = Group.propositions.through.objects.filter(group=group)
        said = said.filter(Exists(named.filter(proposition=OuterRef("proposition"))) | ~Exists(named))
    columns = ("proposition", "proposition__key", "proposition__author", "proposition__author__key")
    rows = list(said.values_list(*columns)[:READ_OPINIONS])
    targets = Counter(row[:2] for row in rows).most_common(TARGETS)
    authors = Counter(row[2:] for row in rows if row[2]).most_common(TARGETS)
    return Footprint(
        [Proposition(pk=pk, topic=group.topic, key=key) for (pk, key), votes in targets if votes > 1],
        [(Source(pk=pk, key=key), votes) for (pk, key), votes in authors],
    )


def groups_on(proposition: Proposition) -> QuerySet[Any]:
    """Those of which several members voted on it. `present` is how many."""
    voted = Opinion.objects.stated().filter(proposition=proposition, source=OuterRef("members"))
    groups: QuerySet[Any] = Group.objects.current().filter(topic=proposition.topic_id)
    groups = groups.annotate(present=Count("members", filter=Exists(voted)))
    return groups.filter(present__gt=1).order_by("-present", "id")


def timeline(group: Group, proposition_id: int) -> Timeline:
    """It spans the group's votes, and as long again on each side."""
    said = Opinion.objects.stated().filter(proposition=proposition_id).values_list("timestamp", *VALUE_FIELDS)
    members = Q(source__in=members_of(group))
    ours, theirs = (list(said.filter(who)[:READ_OPINIONS]) for who in (members, ~members))
    times = [row[0] for row in ours if row[0] != UNKNOWN_TIME]
    span = max(max(times) - min(times), SHORTEST_SECONDS) if times else 0
    start, length = max(min(times, default=0) - span, 0), 3 * span / STEPS
    whole = Step(start, Counter(), Counter())
    steps = [Step(start + index * length, Counter(), Counter()) for index in range(STEPS if times else 0)]
    for name, rows in (("group", ours), ("others", theirs)):
        for time, *value in rows:
            inside = steps and 0 <= (index := int((time - start) // length)) < STEPS
            for step in (whole, steps[index]) if inside else (whole,):
                getattr(step, name)[side(*value)] += 1
    return Timeline(whole, steps, start + 3 * span, max(len(ours), len(theirs)) < READ_OPINIONS)
