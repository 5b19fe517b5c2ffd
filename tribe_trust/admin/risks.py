"""How well risk predicts on a topic, which evidence matters, and whether it lowers weights yet."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from tribe_trust import queries
from tribe_trust.admin import links
from tribe_trust.common import charts
from tribe_trust.common.admin.base import ServiceAdmin, may, require
from tribe_trust.common.permissions import VIEW_RISK
from tribe_trust.models import Source, Topic
from tribe_trust.queries.risk_reports import Sign

SHOWN_SIGNS = 12


def risk_topic(page: ServiceAdmin, request: HttpRequest, topic_id: int) -> Topic:
    """With its fit, for a moderator who may see sources and their risk."""
    require(page.has_view_permission(request) and may(request, VIEW_RISK))
    return get_object_or_404(Topic.objects.select_related("fit").defer("fit__state"), pk=topic_id)


def risk_page(page: ServiceAdmin, request: HttpRequest, topic_id: int) -> HttpResponse:
    topic = risk_topic(page, request, topic_id)
    report = queries.risk_report(topic)
    signs = [each for each in report.signs if each.importance] if report else []
    return page.page(
        request,
        "tribe_trust/risk",
        _("How well risk predicts"),
        links.topic_crumbs(page, request, topic),
        topic=topic,
        report=report,
        in_order=report and report.misordered is not None and 1 - report.misordered,
        signs=signs and _shares(signs),
        more_signs=max(len(signs) - SHOWN_SIGNS, 0),
        check_url=page.url(request, Source, "check", topic.pk),
    )


def _shares(signs: list[Sign]) -> str:
    total, most = sum(each.importance for each in signs), signs[0].importance
    rows = [
        charts.Bar(each.description, each.importance / most, charts.percent(each.importance / total))
        for each in signs[:SHOWN_SIGNS]
    ]
    return charts.bars(_("How much each sign moves risk"), rows)
