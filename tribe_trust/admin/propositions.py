"""Propositions: their results, the opinions behind them, and verdicts."""

from typing import Any

from django.contrib import admin
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin import links, wording
from tribe_trust.admin.acting import history_rows
from tribe_trust.admin.displays import display
from tribe_trust.admin.filters import TopicFilter, objects_named
from tribe_trust.admin.moderated import ModeratedAdmin
from tribe_trust.admin.result_page import opinion_rows, result_context
from tribe_trust.admin.review import review_page
from tribe_trust.admin.settling import give_verdict
from tribe_trust.admin.subjects import Verdicts
from tribe_trust.common.admin.base import anchor, may, require
from tribe_trust.common.admin.conflicts import ids_in
from tribe_trust.common.admin.lists import ChoiceFilter
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.charts import percent
from tribe_trust.common.permissions import SETTLE, VIEW_OPINIONS
from tribe_trust.models import AuditEntry, Group, Opinion, Proposition, Result, Source, Status, Topic, Verdict
from tribe_trust.models.results import KIND_NUMBERS
from tribe_trust.queries.overview import overturned
from tribe_trust.queries.targets import groups_on

SHOWN_GROUPS = 5


class PropositionTopicFilter(TopicFilter):
    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(topic=value).order_by("topic_id", "key")


class StatusFilter(ChoiceFilter):
    title = _("status")
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [
            *Status.choices,
            ("flipped", _("Answer changed this week")),
            ("hidden", _("Hidden, and waiting for a verdict")),
            ("upheld", _("Hidden, as it was upheld")),
        ]

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        # Naming the result's own topic lets the database use the result's indexes.
        rows = rows.filter(result__topic=F("topic"))
        if value in ("hidden", "upheld"):
            settled = Q(result__status=Status.SETTLED)
            hidden = rows.filter(settled if value == "upheld" else ~settled, result__hidden=True)
            return hidden.order_by("result__topic_id", "result__key")
        if value != "flipped":
            return rows.filter(result__status=value).order_by("result__topic_id", "result__key")
        changed = rows.filter(overturned(path="result__"))
        return changed.order_by("-result__flipped_at")


class OrderFilter(ChoiceFilter):
    """Within one topic, where each order has an index."""

    title = _("order, highest first")
    parameter_name = "order"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        topic = Topic.objects.filter(pk__in=ids_in([request.GET.get("topic", "")])).first()
        names = [name for name in ("score", *KIND_NUMBERS) if topic and name in topic.rules.columns]
        return [(name, capfirst(Result._meta.get_field(name).verbose_name)) for name in names]  # type: ignore[union-attr]

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        ranked = rows.filter(result__topic=F("topic"), **{f"result__{value}__isnull": False})
        return ranked.order_by(f"-result__{value}", "-result__proposition_id")


@admin.register(Proposition)
class PropositionAdmin(ModeratedAdmin):
    about = _("A proposition is one thing that people vote on, such as a listing or a seller.")
    when_empty = _(
        "Propositions appear with their first opinion. Upload opinions, or connect your site's votes."
    )
    acting_permission = SETTLE
    subject_type = Verdicts
    list_display = ("name", "conclusion", "status", "votes", "topic_name")
    list_filter = (PropositionTopicFilter, StatusFilter, OrderFilter)
    search_fields = ("key",)
    search_help_text = _("A key, or whatever finds the object in its own list in this admin")
    actions = ("unsettle",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Proposition]:
        return super().get_queryset(request).select_related("topic", "result", "verdict", "author")

    def get_list_display(self, request: HttpRequest) -> Any:
        if request.GET.get("order") == "common_ground":
            return ("name", "common_ground", "conclusion", "status", "votes")
        return self.list_display

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if not (term := search_term.strip()):
            return queryset, False
        found = Q(key__icontains=term)
        for topic in Topic.objects.exclude(bound_to=""):
            found |= Q(topic=topic, key__in=objects_named(self, request, topic, term))
        return queryset.filter(found), False

    def get_urls(self) -> list[URLPattern]:
        return [self.route("review/<int:topic_id>/", self.review, "review"), *super().get_urls()]

    def review(self, request: HttpRequest, topic_id: int) -> HttpResponse:
        return self.refusable(lambda request: review_page(self, request, topic_id), request)

    def detail(self, request: HttpRequest, proposition: Proposition) -> HttpResponse:
        topic = proposition.topic
        if request.method == "POST":
            require(self.has_act_permission(request))
            entry = give_verdict(request, proposition)
            self.message_user(request, _("Saved in the moderation log.") if entry else _("Nothing changed."))
            return HttpResponseRedirect(request.get_full_path())
        context = result_context(self, request, proposition)
        if "weighed" in context and may(request, VIEW_OPINIONS):
            context |= opinion_rows(self, request, topic, context["weighed"])
        return self.page(
            request,
            "tribe_trust/proposition",
            context["name"],
            links.topic_crumbs(self, request, topic),
            **context,
            seen=self.seen(proposition),
            groups=self._groups(request, proposition),
            swings=self._swings(request, proposition),
            may_act=self.has_act_permission(request) and (display(topic).reviewed or context["verdict"]),
            author=self._author(request, proposition),
            history=history_rows(self, request, proposition.audit_entries.all()),
            review_url=display(topic).reviewed and self.url(request, Proposition, "review", topic.pk),
            opinions_url=self.url(request, Opinion, "changelist", proposition=proposition.pk),
        )

    def _author(self, request: HttpRequest, proposition: Proposition) -> str:
        if not (proposition.author and self.url(request, Source, "changelist")):
            return ""
        return source_links(self, request, [proposition.author])[proposition.author.pk]

    def _groups(self, request: HttpRequest, proposition: Proposition) -> list[tuple[str, int]]:
        if not (may(request, VIEW_OPINIONS) and self.url(request, Group, "changelist")):
            return []
        found = groups_on(proposition)[:SHOWN_GROUPS]
        return [(anchor(self.url(request, Group, "change", each.pk), each), each.present) for each in found]

    def _swings(self, request: HttpRequest, proposition: Proposition) -> list[tuple[str, Any]]:
        """They name nobody, so whoever sees the result sees them."""
        return [
            (anchor(self.url(request, Group, "change", each.pk), each), _(each.wording.about))
            for each in proposition.groups.current().filter(size=0)[:SHOWN_GROUPS]
        ]

    def names(self, rows: list[Any]) -> list[str]:
        titles = links.titles(rows)
        return [f"{titles[row.pk]}: {wording.verdict(row.topic, row.verdict)}" for row in rows]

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
        return wording.status(row.result) if hasattr(row, "result") else ""

    @admin.display(description=_("common ground"))
    def common_ground(self, row: Proposition) -> str:
        return percent(row.result.common_ground) if hasattr(row, "result") else ""

    @admin.display(description=_("opinions"))
    def votes(self, row: Proposition) -> int | None:
        return row.result.opinions if hasattr(row, "result") else None

    @admin.display(description=_("topic"))
    def topic_name(self, row: Any) -> Any:
        return row.topic_link

    @admin.action(description=_("Remove the verdicts of selected propositions"), permissions=["act"])
    def unsettle(self, request: HttpRequest, rows: QuerySet[Proposition]) -> HttpResponse:
        return self.confirm(
            request,
            rows.filter(verdict__isnull=False),
            services.unsettle_propositions,
            title=_("Remove verdicts"),
            about=_(
                "Their results will follow the votes again, and sources will no longer be judged by them."
            ),
        )

    def deleted_too(self, rows: QuerySet[Proposition]) -> list[QuerySet[Any]]:
        return [model.objects.filter(proposition__in=rows) for model in (Opinion, Verdict, AuditEntry)]

    def remove(self, rows: QuerySet[Proposition]) -> None:
        services.delete_propositions(rows)
