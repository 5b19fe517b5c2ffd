"""Propositions: their results, the opinions behind them, and verdicts."""

from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin import links, wording
from tribe_trust.admin.findings import findings, opinion_rows
from tribe_trust.admin.log import confirm, history_rows
from tribe_trust.admin.review import given_verdict, review_page
from tribe_trust.common.admin.base import DetailAdmin, may, require
from tribe_trust.common.admin.lists import ChoiceFilter
from tribe_trust.models import AuditEntry, Opinion, Proposition, Status, Topic, Verdict
from tribe_trust.queries.overview import overturned


class TopicFilter(ChoiceFilter):
    title = _("topic")
    parameter_name = "topic"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[Any, str]]:
        return list(Topic.objects.values_list("pk", "name"))

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(topic=value).order_by("topic_id", "key")


class StatusFilter(ChoiceFilter):
    title = _("status")
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*Status.choices, ("flipped", _("Answer changed this week"))]

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        # Naming the result's own topic lets the database use the result's indexes.
        rows = rows.filter(result__topic=F("topic"))
        if value != "flipped":
            return rows.filter(result__status=value).order_by("result__topic_id", "result__key")
        changed = rows.filter(overturned(path="result__"))
        return changed.order_by("-result__flipped_at")


@admin.register(Proposition)
class PropositionAdmin(DetailAdmin):
    about = _("A proposition is one thing that people vote on, such as a listing or a seller.")
    when_empty = _(
        "Propositions appear with their first opinion. Upload opinions, or connect your site's votes."
    )
    acting_permission = "tribe_trust.settle_proposition"
    list_display = ("name", "conclusion", "status", "votes", "topic_name")
    list_filter = (TopicFilter, StatusFilter)
    search_fields = ("key",)
    actions = ("unsettle",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Proposition]:
        return Proposition.objects.select_related("topic", "result", "verdict")

    def get_urls(self) -> list[URLPattern]:
        return [self.route("review/<int:topic_id>/", self.review, "review"), *super().get_urls()]

    def review(self, request: HttpRequest, topic_id: int) -> HttpResponse:
        return self.refusable(lambda request: review_page(self, request, topic_id), request)

    def detail(self, request: HttpRequest, proposition: Proposition) -> HttpResponse:
        topic = proposition.topic
        if request.method == "POST":
            require(self.has_act_permission(request))
            how: dict[str, Any] = {"by": request.user, "reason": request.POST.get("reason", "").strip()}
            if "unsettle" in request.POST:
                entry = services.unsettle(topic, proposition, **how)
            else:
                entry = services.settle(topic, proposition, given_verdict(request), **how)
            self.message_user(request, _("Saved in the moderation log.") if entry else _("Nothing changed."))
            return HttpResponseRedirect(request.get_full_path())
        context = findings(request, proposition)
        if "weighed" in context and may(request, "tribe_trust.view_opinion"):
            context |= opinion_rows(self, request, context["weighed"])
        verdict = getattr(proposition, "verdict", None)
        return self.page(
            request,
            "tribe_trust/proposition",
            context["name"],
            links.topic_crumbs(self, request, topic),
            **context,
            verdict=verdict and wording.said(verdict),
            may_act=self.has_act_permission(request),
            history=history_rows(self, request, proposition.audit_entries.all()),
            review_url=self.url(request, Proposition, "review", topic.pk),
            opinions_url=self.url(request, Opinion, "changelist", proposition=proposition.pk),
        )

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        titles = links.titles(rows)
        for row in rows:
            row.title, row.topic_link = titles[row.pk], links.topic_link(self, request, row.topic)

    @admin.display(description=_("proposition"))
    def name(self, row: Any) -> Any:
        return row.title

    @admin.display(description=_("result"))
    def conclusion(self, row: Proposition) -> str:
        return wording.headline(row.topic, getattr(row, "result", None))

    @admin.display(description=_("status"))
    def status(self, row: Proposition) -> str:
        return wording.status(row.result.status) if hasattr(row, "result") else ""

    @admin.display(description=_("opinions"))
    def votes(self, row: Proposition) -> int | None:
        return row.result.opinions if hasattr(row, "result") else None

    @admin.display(description=_("topic"))
    def topic_name(self, row: Any) -> Any:
        return row.topic_link

    @admin.action(description=_("Remove the verdicts of selected propositions"), permissions=["act"])
    def unsettle(self, request: HttpRequest, rows: QuerySet[Proposition]) -> HttpResponse | None:
        settled = rows.filter(verdict__isnull=False)

        def act(**how: Any) -> None:
            for each in settled:
                services.unsettle(each.topic, each, **how)

        about = _("Their results will follow the votes again, and sources will no longer be judged by them.")
        return confirm(self, request, settled, _("Remove verdicts"), about, act)

    def deleted_too(self, rows: QuerySet[Proposition]) -> list[QuerySet[Any]]:
        return [model.objects.filter(proposition__in=rows) for model in (Opinion, Verdict, AuditEntry)]

    def remove(self, rows: QuerySet[Proposition]) -> None:
        services.delete_propositions(rows)
