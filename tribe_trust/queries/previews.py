"""Which results a ban would change."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import F, QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.models import Group, Opinion, Result, SourceScore, Status, Topic
from tribe_trust.queries.shifts import Shift, outcomes, shifts, shifts_from_stored
from tribe_trust.queries.targets import members_of

QUICK_OPINIONS = 5000
THOROUGH_OPINIONS = 1_000_000
# The largest topic whose trust is learned again while a moderator waits.
RELEARNED_OPINIONS = 200_000
# A proposition costs about as much as this many opinions, however few it has.
OPINIONS_EACH = 10
FEWEST_CHECKED = 3


@dataclass(frozen=True, kw_only=True)
class Preview:
    """`changes` are largest first. If not `complete`, the group voted on more than the `checked` results.

    If not `relearned`, everyone else kept their trust, so results on which the group did not vote are missed.
    """

    changes: list[Shift]
    checked: int
    complete: bool
    relearned: bool = False


def topics_of(group: Group) -> QuerySet[Topic]:
    """Every topic on which a member has a say, as a ban holds on all of them."""
    scores = SourceScore.objects.filter(source__in=members_of(group), voted=True)
    return Topic.objects.filter(pk__in=scores.values("topic")).annotate(fitted_opinions=F("fit__opinions"))


def is_relearnable(topic: Any) -> bool:
    """For one of `topics_of`: whether a thorough preview would learn its trust again."""
    return (topic.fitted_opinions or 0) <= RELEARNED_OPINIONS


def preview_group_ban(
    group: Group,
    topic: Topic,
    source_ids: Collection[int],
    budget: int = QUICK_OPINIONS,
    spared: Collection[int] = (),
) -> Preview:
    """Reads about `budget` opinions. With more than a quick one, it refits a topic that is small enough."""
    from tribe_trust.queries.fitted import Fitted

    cleared = spared if topic.pk == group.topic_id else ()
    most = min(budget, RELEARNED_OPINIONS)
    opinions = Opinion.objects.filter(proposition__topic=topic)
    if budget > QUICK_OPINIONS and opinions[: most + 1].count() <= most:
        columns, _ = Fitted.relearned(topic, source_ids, cleared).conclude()
        changes = _largest_first(shifts_from_stored(topic, columns))
        return Preview(changes=changes, checked=len(outcomes(topic, columns)), complete=True, relearned=True)
    ids, complete = _most_affected(group, topic, budget)
    changes = []
    for chunk in bulk.chunks(ids, QUICK_OPINIONS):
        fitted = Fitted.stored(topic, chunk)
        before, after = (each.conclude()[0] for each in (fitted, fitted.banning(source_ids, cleared)))
        changes += shifts(topic, outcomes(topic, before), outcomes(topic, after))
    return Preview(changes=_largest_first(changes), checked=len(ids), complete=complete)


def _largest_first(changes: list[Shift]) -> list[Shift]:
    return sorted(changes, key=lambda change: -change.size)


def _most_affected(group: Group, topic: Topic, budget: int) -> tuple[list[int], bool]:
    """The propositions where the group casts the largest share of the votes, and whether they are all."""
    said = Opinion.objects.filter(source__in=members_of(group), proposition__topic=topic)
    votes = Counter(said.values_list("proposition", flat=True)[:budget])
    candidates = [
        proposition for proposition, _ in votes.most_common(max(budget // OPINIONS_EACH, FEWEST_CHECKED))
    ]
    complete = votes.total() < budget and len(candidates) == len(votes)
    rows = bulk.lookup(Result, {"proposition": candidates}, ["proposition", "opinions", "status"])
    ids = []
    for proposition, opinions, status in sorted(rows, key=lambda row: row[1] / votes[row[0]]):
        if status == Status.SETTLED:
            continue
        if opinions > budget:
            complete = False
        else:
            budget -= opinions
            ids.append(proposition)
    return ids, complete
