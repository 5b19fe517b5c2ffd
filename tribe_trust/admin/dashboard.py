"""The moderator's starting point, and each topic's overview."""

from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from tribe_trust import queries, services
from tribe_trust.admin import links, wording
from tribe_trust.admin.displays import display
from tribe_trust.admin.topics import files_url
from tribe_trust.common import charts
from tribe_trust.common.admin.base import DetailAdmin, anchor, may, page_of, require
from tribe_trust.common.charts import Bar, count, percent
from tribe_trust.common.permissions import (
    ADD_TOPIC,
    CHANGE_TOPIC,
    MODERATE,
    SETTLE,
    VIEW_RISK,
    VIEW_TOPICS,
    WRITE_FOR_OTHERS,
)
from tribe_trust.models import (
    Appeal,
    CaseAppeal,
    Dashboard,
    Group,
    Proposition,
    Reputation,
    Result,
    Source,
    Status,
    Topic,
)
from tribe_trust.queries import overview
from tribe_trust.queries.hiding import past_hiding

SHOWN_FLIPS = 8
SHOWN_LEADERS = 5
TOPICS_A_PAGE = 24
# Whoever may act starts here too.
ADMITTING = (VIEW_TOPICS, CHANGE_TOPIC, SETTLE, MODERATE, WRITE_FOR_OTHERS)


class Notice(NamedTuple):
    text: str
    tone: str
    action: str


class Leading:
    """For a kind's template, which asks only for what it shows: `leading.points` has the top results."""

    def __init__(self, page: DetailAdmin, request: HttpRequest, topic: Topic) -> None:
        self.page, self.request, self.topic = page, request, topic

    def __getitem__(self, column: str) -> list[tuple[str, Result]]:
        if not self.page.url(self.request, Proposition, "changelist"):
            return []
        ranked = self.topic.results.filter(opinions__gt=0, **{f"{column}__isnull": False})
        rows = list(ranked.order_by(f"-{column}", "-pk")[:SHOWN_LEADERS])
        titles = links.proposition_links(self.page, self.request, rows)
        return [(titles[each.pk], each) for each in rows]


@admin.register(Dashboard)
class DashboardAdmin(DetailAdmin):
    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return any(may(request, each) for each in ADMITTING)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return overview.topics_with_attention()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        require(self.has_view_permission(request))
        topics = page_of(
            request,
            self.get_queryset(request).order_by("-open_appeals", "-open_groups", "name"),
            TOPICS_A_PAGE,
        )
        totals = overview.totals(topics)
        return self.page(
            request,
            "tribe_trust/dashboard",
            _("Dashboard"),
            [],
            page=topics,
            cards=[self._card(request, topic, totals[topic.pk]) for topic in topics],
            health=_health(),
            add_url=may(request, ADD_TOPIC) and self.url(request, Topic, "add"),
            files_url=files_url(self, request),
        )

    def detail(self, request: HttpRequest, topic: Topic) -> HttpResponse:
        may_refit = may(request, CHANGE_TOPIC) or may(request, SETTLE)
        if request.method == "POST":
            require(may_refit)
            services.request_refit(topic)
            self.message_user(request, _("Trust and results are being recalculated."))
            return HttpResponseRedirect(request.path)
        totals = overview.totals([topic])[topic.pk]
        summary = totals.fit.summary
        flips_url = self.url(request, Proposition, "changelist", topic=topic.pk, status="flipped")
        flips = overview.flipped([topic.pk])[:SHOWN_FLIPS] if flips_url else []
        return self.page(
            request,
            "tribe_trust/overview",
            topic.name,
            **self._card(request, topic, totals),
            health=_health(),
            statuses=self._statuses(request, topic, totals),
            spread=_spread(summary.get("trust_histogram", [])),
            newcomers=summary.get("newcomer_opinions", 0) / max(totals.fit.opinions, 1),
            flips=links.flip_rows(self, request, flips),
            flips_url=flips_url,
            may_refit=may_refit,
            leading=Leading(self, request, topic),
            past_hiding=partial(past_hiding, topic),
            hidden_url=self.url(request, Proposition, "changelist", topic=topic.pk, status="hidden"),
            authors_url=topic.reputations.exists()
            and self.url(request, Reputation, "changelist", topic=topic.pk),
            propositions_url=self.url(request, Proposition, "changelist", topic=topic.pk),
            sources_url=self.url(request, Source, "changelist", topic=topic.pk),
            risk_url=self._risk_url(request, topic, totals, "risk"),
            settings_url=self.url(request, Topic, "change", topic.pk),
            files_url=files_url(self, request, topic),
        )

    def _card(self, request: HttpRequest, topic: Any, totals: overview.Totals) -> dict[str, Any]:
        review_url = display(topic).reviewed and self.url(request, Proposition, "review", topic.pk)
        contested = totals.statuses[Status.CONTESTED] if display(topic).reviewed else 0
        notices = []

        def notice(size: int, text: str, tone: str, url: str, action: str) -> None:
            if size:
                shown = count(size) + "+" * (size == overview.MOST_COUNTED and tone != "warn")
                notices.append(Notice(text % {"count": shown}, tone, url and anchor(url, action)))

        notice(
            topic.open_groups,
            ngettext(
                "%(count)s suspect group needs a look.",
                "%(count)s suspect groups need a look.",
                topic.open_groups,
            ),
            "bad",
            self.url(request, Group, "changelist", topic__id__exact=topic.pk, status="open"),
            _("Look into it"),
        )
        notice(
            topic.swings,
            ngettext(
                "Opinion has swung suddenly on %(count)s proposition.",
                "Opinion has swung suddenly on %(count)s propositions.",
                topic.swings,
            ),
            "",
            self.url(request, Group, "changelist", topic__id__exact=topic.pk, status="swings"),
            _("See which"),
        )
        notice(
            topic.open_appeals,
            ngettext("%(count)s appeal is waiting.", "%(count)s appeals are waiting.", topic.open_appeals),
            "bad",
            self.url(request, Appeal, "changelist", topic=topic.pk, status__exact=Appeal.Status.OPEN),
            _("Decide"),
        )
        notice(
            topic.open_case_appeals,
            ngettext(
                "%(count)s hidden item has been appealed.",
                "%(count)s hidden items have been appealed.",
                topic.open_case_appeals,
            ),
            "bad",
            self.url(request, CaseAppeal, "changelist", topic=topic.pk, status__exact=CaseAppeal.Status.OPEN),
            _("Decide"),
        )
        notice(
            topic.hidden_cases,
            ngettext(
                "%(count)s item is hidden until it has a verdict.",
                "%(count)s items are hidden until they have a verdict.",
                topic.hidden_cases,
            ),
            "bad",
            self.url(request, Proposition, "changelist", topic=topic.pk, status="hidden"),
            _("See which"),
        )
        notice(
            contested,
            ngettext(
                "%(count)s proposition is contested.", "%(count)s propositions are contested.", contested
            ),
            "warn",
            self.url(request, Proposition, "changelist", topic=topic.pk, status=Status.CONTESTED),
            _("See which"),
        )
        notice(
            topic.flips if topic.rules.main == "answer" else 0,
            ngettext(
                "%(count)s answer changed this week.", "%(count)s answers changed this week.", topic.flips
            ),
            "",
            self.url(request, Proposition, "changelist", topic=topic.pk, status="flipped"),
            _("See which"),
        )
        check_url = self._risk_url(request, topic, totals, "check")
        notice(
            topic.likely_fakes if check_url else 0,
            ngettext(
                "%(count)s account is likely to be fake.",
                "%(count)s accounts are likely to be fake.",
                topic.likely_fakes,
            ),
            "bad",
            check_url,
            _("Check"),
        )
        return {
            "topic": topic,
            "totals": totals,
            "url": self.url(request, Dashboard, "change", topic.pk),
            "notices": notices,
            "review_url": review_url,
            "check_url": check_url,
        }

    def _risk_url(self, request: HttpRequest, topic: Topic, totals: overview.Totals, view: str) -> str:
        has_risk = totals.fit.summary.get("risk") and may(request, VIEW_RISK)
        return self.url(request, Source, view, topic.pk) if has_risk else ""

    def _statuses(self, request: HttpRequest, topic: Topic, totals: overview.Totals) -> str:
        sizes = totals.statuses
        rows = [
            Bar(
                anchor(
                    self.url(request, Proposition, "changelist", topic=topic.pk, status=status), status.label
                ),
                sizes.get(status, 0) / max(totals.propositions, 1),
                count(sizes.get(status, 0)),
                wording.STATUS_TONES[status],
            )
            for status in Status
        ]
        return charts.bars(_("Propositions by status"), rows)


def _spread(histogram: list[int]) -> str:
    step, tallest = 1 / max(len(histogram), 1), max([1, *histogram])
    rows = [
        Bar(
            f"{percent(index * step)} – {percent(round((index + 1) * step, 6))}",
            size / tallest,
            count(size),
            wording.trust_level((index + 0.5) * step)[1],
        )
        for index, size in enumerate(histogram)
    ]
    return charts.columns(
        _("Number of sources at each level of trust"), rows, (_("No trust"), _("Full trust"))
    )


def _health() -> dict[str, Any]:
    health = queries.health()
    age = health["oldest_stale_seconds"]
    return {**health, "oldest": timezone.now() - timedelta(seconds=age or 0)}
