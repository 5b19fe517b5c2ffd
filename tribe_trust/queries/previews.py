"""Which results a ban would change."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.models import Group, Opinion, Result, SourceScore, Status, Topic
from tribe_trust.queries.explaining import preview_ban

QUICK_OPINIONS = 5000
THOROUGH_OPINIONS = 1_000_000
# A proposition costs about as much as this many opinions, however few it has.
OPINIONS_EACH = 10
# A score has changed once it moves by this share of its scale.
NOTICEABLE = 0.01
TARGETS = 3


class Change(NamedTuple):
    proposition: int
    key: str
    before: Any
    after: Any


class Target(NamedTuple):
    """A proposition on which many of the group voted."""

    proposition: int
    key: str


@dataclass(frozen=True)
class Preview:
    """`complete` is false if the group voted on more propositions than the `checked` ones."""

    changes: list[Change]
    checked: int
    complete: bool
    targets: list[Target]


def topics_of(group: Group) -> QuerySet[Topic]:
    """Every topic on which a member has a say, as a ban holds on all of them."""
    scores = SourceScore.objects.filter(source__in=_members(group))
    return Topic.objects.filter(pk__in=scores.values("topic"))


def _members(group: Group) -> QuerySet[Any, Any]:
    return Group.members.through.objects.filter(group=group).values("source")


def preview_group_ban(
    group: Group, topic: Topic, source_ids: Collection[int], budget: int = QUICK_OPINIONS
) -> Preview:
    """Reads about `budget` opinions, starting where the group casts the largest share of the votes."""
    said = Opinion.objects.filter(source__in=_members(group), proposition__topic=topic)
    votes = Counter(said.values_list("proposition", flat=True)[:budget])
    candidates = [proposition for proposition, _ in votes.most_common(max(budget // OPINIONS_EACH, TARGETS))]
    complete = votes.total() < budget and len(candidates) == len(votes)
    rows = bulk.lookup(Result, {"proposition": candidates}, ["proposition", "key", "opinions", "status"])
    keys: dict[int, str] = {}
    for proposition, key, opinions, status in sorted(rows, key=lambda row: row[2] / votes[row[0]]):
        if status == Status.SETTLED:
            continue
        if opinions > budget:
            complete = False
        else:
            budget -= opinions
            keys[proposition] = key

    moved = topic.rules.distance
    changes = [
        Change(row["id"], keys[row["id"]], row["before"], row["after"])
        for chunk in bulk.chunks(list(keys), QUICK_OPINIONS)
        for row in preview_ban(topic, source_ids, chunk)
        if moved(row["before"], row["after"]) >= NOTICEABLE
    ]
    changes.sort(key=lambda change: -moved(change.before, change.after))
    crowded = [row for row in rows if votes[row[0]] > 1]
    busiest = sorted(crowded, key=lambda row: -votes[row[0]])[:TARGETS]
    return Preview(changes, len(keys), complete, [Target(*row[:2]) for row in busiest])
