"""The queue of authors' appeals against a hiding."""

from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin import links
from tribe_trust.admin.acting import history_rows
from tribe_trust.admin.result_page import result_context
from tribe_trust.admin.subjects import Verdicts, state_of
from tribe_trust.common.admin.base import DetailAdmin, badge, name_people, person_names, require
from tribe_trust.common.admin.forms import ReasonForm
from tribe_trust.common.permissions import SETTLE
from tribe_trust.models import CaseAppeal, Proposition
from tribe_trust.queries.versions import version_of

TONES = {"open": "warn", "restored": "good", "declined": "quiet"}


@admin.register(CaseAppeal)
class CaseAppealAdmin(DetailAdmin):
    about = _("Authors who ask to have a hidden item shown again. The longest wait comes first.")
    when_empty = _("Nobody has appealed. Authors do so on the member pages, or by the REST API.")
    acting_permission = SETTLE
    list_display = ("item", "state", "name", "why", "created")
    list_filter = ("status",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[CaseAppeal]:
        rows = CaseAppeal.objects.select_related("proposition__topic", "source")
        return rows.annotate(version=version_of("proposition", "proposition"))

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        return [F("decided").desc(nulls_first=True), "created"]

    def detail(self, request: HttpRequest, appeal: Any) -> HttpResponse:
        form = ReasonForm(request.POST if request.method == "POST" else None)
        form.fields["reason"].help_text = _("The author will read this.")
        if form.is_bound:
            require(self.has_act_permission(request))
        if form.is_valid() and (act := request.POST.get("act")) in ("restore", "decline"):
            Verdicts(Proposition.objects.filter(pk=appeal.proposition_id)).hold(request.POST.get("seen", ""))
            reply = form.cleaned_data["reason"]
            services.decide_case_appeal(appeal, restore=act == "restore", by=request.user, reply=reply)
            self.message_user(request, _("The appeal is decided, and the author has a notice."))
            return HttpResponseRedirect(self.url(request, CaseAppeal, "changelist"))
        context: dict[str, Any] = result_context(self, request, appeal.proposition) | {
            "appeal": appeal,
            "appeal_url": "",
            "state": self.state(appeal),
            "form": form,
            "seen": request.POST.get("seen") or state_of({appeal.proposition_id: appeal.version}),
            "may_act": self.has_act_permission(request) and appeal.status == CaseAppeal.Status.OPEN,
            "history": history_rows(self, request, appeal.proposition.audit_entries.all()),
        }
        title = _("Appeal by %(name)s") % {"name": person_names([appeal.source.key])[appeal.source.key]}
        return self.page(request, "tribe_trust/case_appeal", title, **context)

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        name_people(rows, [row.source.key for row in rows])
        titles = links.titles(row.proposition for row in rows)
        for row in rows:
            row.shown_title = titles[row.proposition_id]

    @admin.display(description=_("item"))
    def item(self, appeal: Any) -> Any:
        return appeal.shown_title

    @admin.display(description=_("author"))
    def name(self, appeal: Any) -> Any:
        return appeal.shown_name

    @admin.display(description=_("status"))
    def state(self, appeal: CaseAppeal) -> str:
        return badge(appeal.get_status_display(), TONES[appeal.status])

    @admin.display(description=_("message"))
    def why(self, appeal: CaseAppeal) -> str:
        return Truncator(appeal.message).chars(80)
