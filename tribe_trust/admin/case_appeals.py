"""The queue of authors' appeals against a hiding."""

from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin import links
from tribe_trust.admin.acting import history_rows
from tribe_trust.admin.any_appeal import AnyAppealAdmin
from tribe_trust.admin.filters import TopicFilter
from tribe_trust.admin.result_page import result_context
from tribe_trust.admin.subjects import Verdicts, state_of
from tribe_trust.common.permissions import SETTLE
from tribe_trust.models import CaseAppeal, Proposition
from tribe_trust.queries.versions import version_of


class CaseTopicFilter(TopicFilter):
    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(proposition__topic=value)


@admin.register(CaseAppeal)
class CaseAppealAdmin(AnyAppealAdmin):
    about = _("Authors who ask to have a hidden item shown again. The longest wait comes first.")
    when_empty = _("Nobody has appealed. Authors do so on the member pages, or by the REST API.")
    acting_permission = SETTLE
    list_display = ("item", "state", "name", "why", "created")
    list_filter = ("status", CaseTopicFilter)

    def get_queryset(self, request: HttpRequest) -> QuerySet[CaseAppeal]:
        rows = CaseAppeal.objects.select_related("proposition__topic", "source")
        return rows.annotate(version=version_of("proposition", "proposition"))

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        return [F("decided").desc(nulls_first=True), "created"]

    def detail(self, request: HttpRequest, appeal: Any) -> HttpResponse:
        form = self.reply_form(request)
        if form.is_valid() and (act := request.POST.get("act")) in ("restore", "decline"):
            Verdicts(Proposition.objects.filter(pk=appeal.proposition_id)).hold(request.POST.get("seen", ""))
            reply = form.cleaned_data["reason"]
            services.decide_case_appeal(appeal, restore=act == "restore", by=request.user, reply=reply)
            self.message_user(request, _("The appeal is decided, and the author has a notice."))
            return HttpResponseRedirect(self.url(request, CaseAppeal, "changelist"))
        return self.appeal_page(
            request,
            "tribe_trust/case_appeal",
            appeal,
            state_of({appeal.proposition_id: appeal.version}),
            form=form,
            history=history_rows(self, request, appeal.proposition.audit_entries.all()),
            **result_context(self, request, appeal.proposition) | {"appeal_url": ""},
        )

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        super().prepare(request, rows)
        titles = links.titles(row.proposition for row in rows)
        for row in rows:
            row.shown_title = titles[row.proposition_id]

    @admin.display(description=_("item"))
    def item(self, appeal: Any) -> Any:
        return appeal.shown_title
