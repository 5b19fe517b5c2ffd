"""What moderation did in a period, and what is waiting for it."""

import statistics
from collections import Counter
from dataclasses import dataclass, field, fields
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Count, F, OuterRef, Q, Subquery, Sum
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tribe_trust.common.clock import as_datetime, as_seconds
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Appeal, AuditEntry, CaseAppeal, Fit, Notice, Opinion, Verdict
from tribe_trust.queries.overview import count_of, topics_with_attention, waiting_cases

Action = AuditEntry.Action
USUAL_DAYS = 30
MANY_REPORTS = 50_000


@dataclass(frozen=True, kw_only=True)
class Activity:
    """Reports and verdicts are counted as they stand now, each at its own time.

    `reports` and `cases` are None only if the caller asked to leave them out.
    """

    since: date = field(metadata={"label": _("First day")})
    until: date = field(metadata={"label": _("Last day")})
    reports: int | None = field(metadata={"label": _("Reports")})
    cases: int | None = field(metadata={"label": _("Items reported")})
    upheld: int = field(metadata={"label": _("Cases upheld by people")})
    dismissed: int = field(metadata={"label": _("Cases dismissed by people")})
    median_hours_to_decide: float | None = field(
        metadata={"label": _("Median hours from first report to verdict")}
    )
    longest_hours_to_decide: float | None = field(
        metadata={"label": _("Most hours from first report to verdict")}
    )
    verdicts_reversed: int = field(metadata={"label": _("Verdicts changed or taken back")})
    hidden_automatically: int = field(metadata={"label": _("Items hidden by the system")})
    automatic_hidings_reversed: int = field(metadata={"label": _("Of those, dismissed by people since")})
    bans_by_people: int = field(metadata={"label": _("Bans by people")})
    bans_by_the_system: int = field(metadata={"label": _("Bans by the site's own code")})
    bans_lifted: int = field(metadata={"label": _("Bans lifted by people")})
    appeals: int = field(metadata={"label": _("Appeals made")})
    appeals_accepted: int = field(metadata={"label": _("Appeals accepted")})
    appeals_declined: int = field(metadata={"label": _("Appeals declined")})

    @property
    def is_empty(self) -> bool:
        return self.reports == 0 and not any(each for each in vars(self).values() if isinstance(each, int))

    def labelled(self) -> list[tuple[str, Any]]:
        return [(each.metadata["label"], getattr(self, each.name)) for each in fields(self)]


def has_many_reports() -> bool:
    """Whether counting a period's reports takes a while, as opinions have no index by time."""
    return (Fit.objects.filter(topic__kind="flag").aggregate(all=Sum("opinions"))["all"] or 0) > MANY_REPORTS


def moderation_report(
    since: date | None = None, until: date | None = None, *, count_reports: bool = True
) -> Activity:
    """For whole days in the site's time zone, both included. By default, the last USUAL_DAYS."""
    until = until or datetime.now(timezone.get_default_timezone()).date()
    for name, day in (("until", until), ("since", since or until)):
        if not 1971 <= day.year <= 2285:
            raise InvalidInput(f"{name} must lie between the years 1971 and 2285", name)
    since = since or until - timedelta(days=USUAL_DAYS - 1)
    if since > until:
        raise InvalidInput("since must not be later than until", "since")
    start, end = (as_seconds(datetime.combine(day, time())) for day in (since, until + timedelta(days=1)))

    def during(name: str) -> Q:
        first, last = (start, end) if name == "timestamp" else (as_datetime(start), as_datetime(end))
        return Q((f"{name}__gte", first), (f"{name}__lt", last))

    on_flags = Q(proposition__topic__kind="flag")
    reports = Opinion.objects.stated().filter(on_flags, during("timestamp"))
    counts = {"reports": Count("id"), "cases": Count("proposition", distinct=True)}
    first = Opinion.objects.filter(proposition=OuterRef("pk"), timestamp__gte=0).order_by("timestamp")
    waited = F("timestamp") - Subquery(first.values("timestamp")[:1])
    verdicts = list(Verdict.objects.filter(on_flags, during("timestamp")).values_list("answer", waited))
    hours = [seconds / 3600 for _answer, seconds in verdicts if seconds is not None and seconds >= 0]
    log = AuditEntry.objects.filter(during("created"))
    changed = log.filter(on_flags, before__has_key="answer").values_list("before", "after")
    hidden = Notice.objects.filter(during("created"), kind=Notice.Kind.HIDDEN, automatic=True)
    by_people = ~Q(actor="")
    logged = log.filter(source__isnull=False).aggregate(
        bans_by_people=Count("id", filter=by_people & Q(action=Action.BAN)),
        bans_by_the_system=Count("id", filter=~by_people & Q(action=Action.BAN)),
        bans_lifted=Count("id", filter=by_people & Q(action=Action.UNBAN)),
        appeals_accepted=Count("id", filter=Q(action=Action.ACCEPT, undone=False)),
        appeals_declined=Count("id", filter=Q(action=Action.DECLINE, undone=False)),
    )
    of_items = Counter(
        dict(CaseAppeal.objects.filter(during("decided")).values_list("status").annotate(Count("id")))
    )
    logged["appeals_accepted"] += of_items[CaseAppeal.Status.RESTORED]
    logged["appeals_declined"] += of_items[CaseAppeal.Status.DECLINED]
    return Activity(
        since=since,
        until=until,
        **(reports.aggregate(**counts) if count_reports else dict.fromkeys(counts)),
        upheld=sum(answer == "yes" for answer, _seconds in verdicts),
        dismissed=sum(answer == "no" for answer, _seconds in verdicts),
        median_hours_to_decide=round(statistics.median(hours), 1) if hours else None,
        longest_hours_to_decide=round(max(hours), 1) if hours else None,
        verdicts_reversed=sum(old["answer"] != new.get("answer") for old, new in changed),
        **hidden.aggregate(
            hidden_automatically=Count("proposition", distinct=True),
            automatic_hidings_reversed=Count(
                "proposition", distinct=True, filter=Q(proposition__verdict__answer="no")
            ),
        ),
        appeals=sum(model.objects.filter(during("created")).count() for model in (Appeal, CaseAppeal)),
        **logged,
    )


@dataclass(frozen=True, kw_only=True)
class Waiting:
    """On one topic. Each count stops at `overview.MOST_COUNTED`."""

    topic: str
    cases: int
    hidden_cases: int
    appeals: int
    groups: int


def digest() -> list[Waiting]:
    """The topics on which something waits for a moderator."""
    queued = waiting_cases().filter(priority__gt=0, priority__isnull=False)
    topics: Any = topics_with_attention().annotate(cases=count_of(queued))
    found = [
        Waiting(
            topic=each.name,
            cases=each.cases,
            hidden_cases=each.hidden_cases,
            appeals=each.open_appeals + each.open_case_appeals,
            groups=each.open_groups,
        )
        for each in topics
    ]
    return [each for each in found if each.cases or each.hidden_cases or each.appeals or each.groups]
