"""Sources: how far each is trusted and why, and vouching, banning and marking."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, Q, QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from tribe_trust import services
from tribe_trust.admin import links, wording
from tribe_trust.admin.acting import act_on, history_rows
from tribe_trust.admin.authors import reputation_links
from tribe_trust.admin.ban_terms import BanForm
from tribe_trust.admin.checking import check_page
from tribe_trust.admin.filters import TopicFilter, people_named
from tribe_trust.admin.moderated import ModeratedAdmin
from tribe_trust.admin.records import group_links, records, scores
from tribe_trust.admin.risks import risk_page
from tribe_trust.admin.subjects import Accounts
from tribe_trust.common.admin.base import may, name_people, person_names, require
from tribe_trust.common.admin.lists import ChoiceFilter
from tribe_trust.common.admin.sources import source_links, standing_badge
from tribe_trust.common.charts import count
from tribe_trust.common.permissions import ERASE_PERSON, MODERATE, VIEW_OPINIONS
from tribe_trust.exceptions import Conflict
from tribe_trust.models import AuditEntry, Clearance, Marked, Opinion, Source
from tribe_trust.queries import conduct
from tribe_trust.queries.people import with_standing
from tribe_trust.services.marks import STANDING_ACTIONS

SHOWN = 10


class LeastTrustedFilter(TopicFilter):
    title = _("topic, least trusted first")

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(scores__topic=value, scores__voted=True).order_by("scores__trust")


class StandingFilter(ChoiceFilter):
    title = _("standing")
    parameter_name = "standing"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("banned", _("Banned")), ("vouched", _("Vouched for")), *Marked.choices]

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(with_standing(value))


def _clearings_lost(rows: QuerySet[Source]) -> str:
    size = Clearance.objects.filter(source__in=rows.values("pk")).count()
    text = ngettext(
        "This also ends %(count)s clearing that a moderator gave.",
        "This also ends %(count)s clearings that moderators gave.",
        size,
    )
    return text % {"count": count(size)} if size else ""


def _action(name: str, title: Any, about: Any, **more: Any) -> Any:
    def act(rows: QuerySet[Source], **how: Any) -> AuditEntry | None:
        return STANDING_ACTIONS[name](*rows.values_list("key", flat=True), **how)

    def action(page: "SourceAdmin", request: HttpRequest, rows: QuerySet[Source]) -> HttpResponse:
        return page.confirm(request, rows, act, title=title, about=about, **more)

    action.__name__ = name
    return admin.action(action, description=title, permissions=["act"])


@admin.register(Source)
class SourceAdmin(ModeratedAdmin):
    about = _("A source is anyone who gives opinions. Trust is earned on each topic, by being right.")
    when_empty = _("Sources appear with their first opinion. Upload opinions, or connect your site's votes.")
    acting_permission = MODERATE
    subject_type = Accounts
    list_display = ("name", "standing", "trust")
    list_filter = (LeastTrustedFilter, StandingFilter)
    search_fields = ("key",)
    search_help_text = _("A key, a login, a name or an email address")
    actions = (
        _action(
            "ban",
            _("Ban selected sources"),
            _("Their opinions will count for nothing, on every topic."),
            warning=_clearings_lost,
            form_class=BanForm,
        ),
        _action("unban", _("Unban selected sources"), _("Their opinions will count again.")),
        _action(
            "vouch", _("Vouch for selected sources"), _("They will be taken for honest, on every topic.")
        ),
        _action(
            "unvouch",
            _("Stop vouching for selected sources"),
            _("They will be judged by their record alone."),
        ),
        _action(
            "mark_fake",
            _("Mark selected sources as fake"),
            _("They will be banned, and will help to find other accounts like them."),
            warning=_clearings_lost,
        ),
        _action(
            "mark_genuine",
            _("Mark selected sources as genuine"),
            _("They will no longer be suspected, on any topic. A ban for their conduct stays."),
        ),
        _action(
            "unmark",
            _("Remove the marks of selected sources"),
            _("Nothing more will be learned from them. A ban that came with a mark is lifted."),
        ),
    )

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Deleting a source erases the person, from both apps."""
        return super().has_delete_permission(request, obj) and may(request, ERASE_PERSON)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Source], search_term: str) -> Any:
        if not (term := search_term.strip()):
            return queryset, False
        return queryset.filter(Q(key__icontains=term) | Q(key__in=people_named(term))), False

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("check/<int:topic_id>/", self.check_accounts, "check"),
            self.route("risk/<int:topic_id>/", self.risk_report, "risk"),
            *super().get_urls(),
        ]

    def check_accounts(self, request: HttpRequest, topic_id: int) -> HttpResponse:
        return self.refusable(lambda request: check_page(self, request, topic_id), request)

    def risk_report(self, request: HttpRequest, topic_id: int) -> HttpResponse:
        return risk_page(self, request, topic_id)

    def detail(self, request: HttpRequest, source: Source) -> HttpResponse:
        form = BanForm(
            request.POST if request.method == "POST" else None, banning=request.POST.get("act") == "ban"
        )
        if form.is_bound:
            require(self.has_act_permission(request))
        if form.is_valid():
            how = form.arguments() | {"by": request.user}
            act: Any = STANDING_ACTIONS.get(request.POST.get("act", ""))
            if "unclear" in request.POST:
                act = partial(services.unclear, request.POST["unclear"])
            if act:
                return act_on(self, request, self.subjects(source.pk), lambda: act(source, **how))
        return self.page(
            request,
            "tribe_trust/source",
            person_names([source.key])[source.key],
            source=source,
            form=form,
            seen=request.POST.get("seen") or self.seen(source),
            may_act=self.has_act_permission(request),
            topics=records(self, request, source),
            groups=group_links(self, request, source),
            reputations=reputation_links(self, request, source),
            history=history_rows(self, request, source.audit_entries.all()),
            **(self._conduct(request, source) if may(request, VIEW_OPINIONS) else {}),
        )

    def _conduct(self, request: HttpRequest, source: Source) -> dict[str, Any]:
        judged, alike = conduct.hits_and_misses(source, SHOWN), conduct.look_alikes(source, SHOWN)
        titles = links.proposition_links(self, request, (each.proposition for each in judged))
        names = source_links(self, request, (each.source for each in alike))
        return {
            "opinions_url": self.url(request, Opinion, "changelist", source=source.pk),
            "judged": [
                (
                    titles[each.proposition.pk],
                    wording.said(each.opinion),
                    wording.verdict(each.proposition.topic, each.proposition.verdict),
                    each.hit,
                )
                for each in judged
            ],
            "alike": [(names[each.source.pk], each) for each in alike],
        }

    def names(self, rows: list[Any]) -> list[str]:
        name_people(rows, [row.key for row in rows])
        return [format_html("{} {}", row.shown_name, standing_badge(row)) for row in rows]

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        name_people(rows, [row.key for row in rows])
        prefetch_related_objects(rows, Prefetch("scores", scores(), to_attr="shown_scores"))
        for row in rows:
            chosen = [each for each in row.shown_scores if str(each.topic_id) == request.GET.get("topic")]
            row.shown_scores = chosen or row.shown_scores[:3]

    @admin.display(description=_("source"))
    def name(self, source: Any) -> Any:
        return source.shown_name

    @admin.display(description=_("standing"))
    def standing(self, source: Source) -> str:
        return standing_badge(source)

    @admin.display(description=_("trust"))
    def trust(self, source: Any) -> str:
        rows = ((wording.trust(each), each.topic) for each in source.shown_scores)
        return format_html_join("", '<div class="tt-line">{} <span class="tt-quiet">{}</span></div>', rows)

    def deleted_too(self, rows: QuerySet[Source]) -> list[QuerySet[Any]]:
        return [model.objects.filter(source__in=rows) for model in (Opinion, AuditEntry)]

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Source]) -> None:
        if not self.has_act_permission(request) and queryset.filter(banned=True).exists():
            raise Conflict(
                _("Deleting a banned source lifts the ban, which needs the permission to moderate.")
            )
        super().delete_queryset(request, queryset)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        """Django's own log must not keep the key of someone who was erased."""
        nameless: Any = [Source(pk=each.pk, key=str(_("(erased)"))) for each in queryset]
        return super().log_deletions(request, nameless)

    def remove(self, rows: QuerySet[Source]) -> None:
        for key in list(rows.values_list("key", flat=True)):
            services.erase_person(key)
