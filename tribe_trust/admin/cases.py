"""What a moderator judges: the item itself, what its reporters said, and its author's other cases."""

from typing import Any

from django.db.models import QuerySet, Subquery
from django.http import HttpRequest
from django.utils.translation import gettext as _

from tribe_trust.common.admin.base import ServiceAdmin, may
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.permissions import VIEW_OPINIONS
from tribe_trust.models import CaseAppeal, Proposition, Source
from tribe_trust.queries.cases import standing_reports
from tribe_trust.queries.overview import count_of

SHOWN_REPORTS = 10
SHOWN_CASES = 5


def case_context(page: ServiceAdmin, request: HttpRequest, case: Proposition) -> dict[str, Any]:
    """For `parts/case.html`. Only those who may see who voted what learn who reported."""
    if not case.topic.rules.hides:
        return {}
    found = standing_reports(case.topic, [case.pk]).select_related("source")
    reports = list(found.order_by("-severity", "id")[: SHOWN_REPORTS + 1])
    reporters = [each.source for each in reports] if may(request, VIEW_OPINIONS) else []
    author = _author(case)
    names = source_links(page, request, [*reporters, *filter(None, [author])])
    context = {
        "reports": [
            (each.reason and _(each.reason), each.note, names[each.source_id] if reporters else "")
            for each in reports[:SHOWN_REPORTS]
        ],
        "more_reports": len(reports) > SHOWN_REPORTS,
    }
    if author is None:
        return context
    return context | {
        "case_author": names[author.pk],
        "record": author,
        "appeal_url": author.appeal and page.url(request, CaseAppeal, "change", author.appeal),
    }


def past_cases(case: Proposition) -> list[Proposition]:
    """The latest of its author's other cases that were decided."""
    if not (case.topic.rules.hides and case.author_id):
        return []
    return list(_decided_others(case).select_related("verdict").order_by("-verdict__timestamp")[:SHOWN_CASES])


def _decided_others(case: Proposition) -> QuerySet[Proposition]:
    return case.topic.propositions.filter(author=case.author_id, verdict__isnull=False).exclude(pk=case.pk)


def _author(case: Proposition) -> Any:
    """With how many of their other cases were `decided` and `upheld`, and the id of their open `appeal`."""
    if case.author_id is None:
        return None
    others = _decided_others(case)
    appeal = CaseAppeal.objects.filter(proposition=case, status=CaseAppeal.Status.OPEN).values("pk")
    return (
        Source.objects.filter(pk=case.author_id)
        .annotate(decided=count_of(others), upheld=count_of(others.filter(verdict__answer="yes")))
        .annotate(appeal=Subquery(appeal))
        .first()
    )
