"""Which results a ban would change."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.models import Group, Opinion, Result, SourceScore, Status, Topic
from tribe_trust.queries.explaining import preview_ban
from tribe_trust.queries.targets import members_of

QUICK_OPINIONS = 5000
THOROUGH_OPINIONS = 1_000_000
# A proposition costs about as much as this many opinions, however few it has.
OPINIONS_EACH = 10
# A score has changed once it moves by this share of its scale.
NOTICEABLE = 0.01
FEWEST_CHECKED = 3


class Change(NamedTuple):
    proposition: int
    key: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Preview:
    """`complete` is false if the group voted on more propositions than the `checked` ones."""

    changes: list[Change]
    checked: int
    complete: bool


def topics_of(group: Group) -> QuerySet[Topic]:
    """Every topic on which a member has a say, as a ban holds on all of them."""
    scores = SourceScore.objects.filter(source__in=members_of(group), voted=True)
    return Topic.objects.filter(pk__in=scores.values("topic"))


def preview_group_ban(
    group: Group, topic: Topic, source_ids: Collection[int], budget: int = QUICK_OPINIONS
) -> Preview:
    """Reads about `budget` opinions, starting where the group casts the largest share of the votes."""
    said = Opinion.objects.filter(source__in=members_of(group), proposition__topic=topic)
    votes = Counter(said.values_list("proposition", flat=True)[:budget])
    candidates = [
        proposition for proposition, _ in votes.most_common(max(budget // OPINIONS_EACH, FEWEST_CHECKED))
    ]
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
        if row["before"] != row["after"] and moved(row["before"], row["after"]) >= NOTICEABLE
    ]
    changes.sort(key=lambda change: -moved(change.before, change.after))
    return Preview(changes, len(keys), complete)
