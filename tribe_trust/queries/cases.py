"""The cases on flag topics: what was reported and why, and each author's record."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db.models import Exists, Max, OuterRef, QuerySet

from tribe_trust.common.clock import as_seconds
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.people import Person
from tribe_trust.models import CaseAppeal, Opinion, Proposition, ReportDetail, Topic
from tribe_trust.queries.people import author_key
from tribe_trust.queries.scores import banned_on, get_topic


def standing_reports(topic: Topic, cases: Sequence[int]) -> QuerySet[ReportDetail]:
    """The details of their reports that are neither withdrawn nor from a source that is banned there."""
    said = Opinion.objects.stated().filter(proposition=OuterRef("proposition"), source=OuterRef("source"))
    banned = banned_on(topic).filter(pk=OuterRef("source"))
    return ReportDetail.objects.using(alias()).filter(Exists(said), ~Exists(banned), proposition__in=cases)


def severities(topic: Topic, cases: Sequence[int]) -> dict[int, float]:
    """Of each case's gravest report. A case whose reports have no details is left out."""
    found: dict[int, float] = {}
    for chunk in bulk.chunks(cases):
        found.update(standing_reports(topic, chunk).values_list("proposition").annotate(Max("severity")))
    return found


def commonest_reasons(topic: Topic, cases: Sequence[int]) -> dict[int, str]:
    given: dict[int, Counter[str]] = defaultdict(Counter)
    rows = standing_reports(topic, cases).exclude(reason="").order_by("id")
    for case, reason in rows.values_list("proposition", "reason"):
        given[case][reason] += 1
    return {case: reasons.most_common(1)[0][0] for case, reasons in given.items()}


def cases_against(author: Person, topic: Topic | str | None = None) -> QuerySet[Proposition]:
    found = Proposition.objects.filter(author__key=author_key(author), topic__kind="flag")
    return (found if topic is None else found.filter(topic=get_topic(topic))).select_related("topic")


def upheld_cases(
    author: Person, topic: Topic | str | None = None, *, since: datetime | None = None
) -> QuerySet[Proposition]:
    """The cases against an author that moderators have upheld, latest first, each with its `verdict`.

    With `since`, those whose verdict has no time are left out.
    """
    found = cases_against(author, topic).filter(verdict__answer="yes")
    if since is not None:
        found = found.filter(verdict__timestamp__gte=as_seconds(since))
    return found.select_related("verdict").order_by("-verdict__timestamp", "-id")


def case_appeals(author: Person) -> QuerySet[CaseAppeal]:
    found = CaseAppeal.objects.filter(source__key=author_key(author))
    return found.select_related("proposition__topic").order_by("-id")


def hidden_cases(author: Person) -> QuerySet[Proposition]:
    return cases_against(author).filter(result__hidden=True).order_by("-id")
