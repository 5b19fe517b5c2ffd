"""What a moderator judges: the item itself, what its reporters said, and its author's other cases."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest
from django.utils.translation import gettext as _

from tribe_trust.admin import links, wording
from tribe_trust.common.admin.base import ServiceAdmin, may
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.permissions import VIEW_OPINIONS
from tribe_trust.models import CaseAppeal, Proposition
from tribe_trust.queries.cases import standing_reports

SHOWN_REPORTS = 10
SHOWN_CASES = 5


def case_context(page: ServiceAdmin, request: HttpRequest, case: Proposition) -> dict[str, Any]:
    """For `parts/case.html`. Only those who may see who voted what learn who reported."""
    if not case.topic.rules.hides:
        return {}
    found = standing_reports().filter(proposition=case).select_related("source")
    reports = list(found.order_by("-severity", "id")[: SHOWN_REPORTS + 1])
    reporters = [each.source for each in reports] if may(request, VIEW_OPINIONS) else []
    names = source_links(page, request, [*reporters, *filter(None, [case.author])])
    context = {
        "reports": [
            (_(each.reason), each.note, names[each.source_id] if reporters else "")
            for each in reports[:SHOWN_REPORTS]
        ],
        "more_reports": len(reports) > SHOWN_REPORTS,
    }
    if case.author_id is None:
        return context
    decided = Proposition.objects.filter(author=case.author_id, topic=case.topic, verdict__isnull=False)
    others = decided.exclude(pk=case.pk).select_related("topic", "verdict")
    latest = list(others.order_by("-verdict__timestamp", "-id")[:SHOWN_CASES])
    titles = links.proposition_links(page, request, latest)
    appeal = case.appeals.filter(status=CaseAppeal.Status.OPEN).first()
    return context | {
        "case_author": names[case.author_id],
        "record": others.aggregate(decided=Count("id"), upheld=Count("id", filter=Q(verdict__answer="yes"))),
        "past_cases": [(titles[each.pk], wording.verdict(case.topic, each.verdict)) for each in latest],
        "appeal_url": appeal and page.url(request, CaseAppeal, "change", appeal.pk),
    }
