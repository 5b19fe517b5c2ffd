"""What needs a moderator's attention, from stored counts and without scanning a topic."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.base import Model
from django.utils import timezone

from tribe_trust.models import (
    Appeal,
    CaseAppeal,
    Change,
    Fit,
    Group,
    Opinion,
    Result,
    SourceScore,
    Topic,
)
from tribe_trust.queries.checking import undecided
from tribe_trust.queries.groups import with_open
from tribe_trust.storage.counts import CountOf

FLIP_DAYS = 7
LIKELY = 0.5
# Counts stop here, and are shown as "this many or more".
MOST_COUNTED = 1000


def count_of(rows: QuerySet[Model]) -> CountOf:
    return CountOf(rows.order_by().values("pk")[:MOST_COUNTED])


def recently() -> datetime:
    return timezone.now() - timedelta(days=FLIP_DAYS)


def overturned(since: datetime | None = None, path: str = "") -> Q:
    """A result's answer has changed since then, or else in the last FLIP_DAYS, and has not come back.

    `path` leads to the result.
    """
    before = F(f"{path}{'previous' if since else 'original'}_answer")
    return Q(**{f"{path}flipped_at__gte": since or recently()}) & ~Q(**{f"{path}answer": before})


def waiting_cases() -> QuerySet[Result]:
    """For a subquery on topics. The verdict is asked directly, because a result lags behind it."""
    unjudged = Q(proposition__verdict__isnull=True) | Q(reopened=True)
    return Result.objects.filter(unjudged, topic=OuterRef("pk"), topic__kind="flag")


def topics_with_attention() -> QuerySet[Topic]:
    """Adds `open_groups`, `open_appeals`, `open_case_appeals` and the counts below.

    `hidden_cases` are those that were hidden automatically, and wait for a verdict.
    `swings` are the findings that accuse nobody, and `flips` the answers that changed in the last FLIP_DAYS.
    `likely_fakes` are the undecided voters who are more likely fake than not, and in no suspect group.
    """
    # A marked fake has a risk of 1, so the index passes over those.
    risky = SourceScore.objects.filter(topic=OuterRef("pk"), risk__gt=LIKELY, risk__lt=1, voted=True)
    grouped = Group.objects.current().filter(topic=OuterRef("topic"), members=OuterRef("source"))
    groups = Group.objects.current().filter(topic=OuterRef("pk"))
    return (
        Topic.objects.select_related("fit")
        .defer("fit__state")
        .annotate(
            open_groups=count_of(with_open(groups).filter(open=True)),
            swings=count_of(groups.filter(size=0)),
            open_appeals=count_of(Appeal.objects.filter(topic=OuterRef("pk"), status=Appeal.Status.OPEN)),
            open_case_appeals=count_of(
                CaseAppeal.objects.filter(proposition__topic=OuterRef("pk"), status="open")
            ),
            hidden_cases=count_of(waiting_cases().filter(hidden=True)),
            likely_fakes=count_of(risky.filter(undecided(OuterRef("topic")), ~Exists(grouped))),
            flips=count_of(Result.objects.filter(overturned(), topic=OuterRef("pk"))),
        )
    )


@dataclass
class Totals:
    """A topic's size now: what its last refit counted, with the changes since. `fit` may be unsaved."""

    fit: Fit
    opinions: int = 0
    sources: int = 0
    statuses: Counter[str] = field(default_factory=Counter)

    @property
    def propositions(self) -> int:
        return self.statuses.total()


def totals(topics: Iterable[Topic]) -> dict[int, Totals]:
    """By id, for topics from `topics_with_attention`."""
    fits = {topic.pk: getattr(topic, "fit", None) or Fit() for topic in topics}
    found = {
        pk: Totals(fit, fit.opinions, fit.sources, Counter(fit.summary.get("statuses", {})))
        for pk, fit in fits.items()
    }
    changes = Change.objects.filter(topic__in=list(found))
    moves = changes.values_list("topic", "old_status", "new_status")
    for pk, old, new, size, opinions in moves.annotate(Count("id"), Sum("opinions")):
        found[pk].opinions += opinions
        found[pk].statuses[old] -= size
        found[pk].statuses[new] += size
    for each in found.values():
        del each.statuses[""]
    scored = SourceScore.objects.filter(
        source=OuterRef("source"), topic=OuterRef("proposition__topic"), voted=True
    )
    said = Opinion.objects.stated().filter(~Exists(scored), proposition__in=changes.values("proposition"))
    for pk, newcomers in said.values_list("proposition__topic").annotate(Count("source", distinct=True)):
        found[pk].sources += newcomers
    return found


def flipped(topics: Collection[int] | QuerySet[Topic], since: datetime | None = None) -> QuerySet[Result]:
    """Latest first."""
    found = Result.objects.filter(overturned(since), topic__in=topics)
    return found.select_related("topic").order_by("-flipped_at")
