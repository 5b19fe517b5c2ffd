"""The queue of members' appeals."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin.acting import act_on, history_rows
from tribe_trust.admin.filters import TopicFilter
from tribe_trust.admin.records import group_links, records
from tribe_trust.admin.subjects import Accounts, state_of
from tribe_trust.common.admin.base import DetailAdmin, badge, name_people, person_names, require
from tribe_trust.common.admin.forms import ReasonForm
from tribe_trust.common.permissions import MODERATE
from tribe_trust.models import Appeal, Source
from tribe_trust.queries.versions import version_of

DECISIONS: dict[str, Any] = {
    "unban": partial(services.accept_appeal, unban=True),
    "accept": services.accept_appeal,
    "decline": services.decline_appeal,
}
TONES = {"open": "warn", "cleared": "good", "declined": "quiet", "moot": "quiet", "ended": "quiet"}


@admin.register(Appeal)
class AppealAdmin(DetailAdmin):
    about = _("Members who appeal a ban, or ask to count in full on a topic. The longest wait comes first.")
    when_empty = _("Nobody has appealed. Members do so on the member pages, or by the REST API.")
    acting_permission = MODERATE
    list_display = ("name", "state", "topic", "why", "created")
    list_filter = ("status", TopicFilter)
    # "open" sorts after the other statuses.
    ordering = ("-status", "created")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Appeal]:
        return Appeal.objects.select_related("topic", "source").annotate(
            version=version_of("source", "source")
        )

    def detail(self, request: HttpRequest, appeal: Any) -> HttpResponse:
        form, source = ReasonForm(request.POST if request.method == "POST" else None), appeal.source
        form.fields["reason"].help_text = _(
            "The member will read this. It is kept in the moderation log too."
        )
        if form.is_bound:
            require(self.has_act_permission(request))
        if form.is_valid() and (decide := DECISIONS.get(request.POST.get("act", ""))):
            member = Accounts(Source.objects.filter(pk=source.pk))
            return act_on(self, request, member, lambda: decide(appeal, by=request.user, **form.arguments()))
        # A ban holds everywhere, so their whole record bears on it.
        scope = {} if source.banned else {"topic": appeal.topic}
        source_url = self.url(request, Source, "change", source.pk)
        return self.page(
            request,
            "tribe_trust/appeal",
            _("Appeal by %(name)s") % {"name": person_names([source.key])[source.key]},
            appeal=appeal,
            topic=appeal.topic,
            state=self.state(appeal),
            source=source,
            source_url=source_url,
            form=form,
            seen=request.POST.get("seen") or state_of({source.pk: appeal.version}),
            may_act=self.has_act_permission(request) and appeal.status == Appeal.Status.OPEN,
            topics=records(self, request, source, **scope) if source_url else [],
            groups=group_links(self, request, source, **scope),
            history=history_rows(self, request, source.audit_entries.all()),
        )

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        name_people(rows, [row.source.key for row in rows])

    @admin.display(description=_("member"))
    def name(self, appeal: Any) -> Any:
        return appeal.shown_name

    @admin.display(description=_("status"))
    def state(self, appeal: Appeal) -> str:
        return badge(appeal.get_status_display(), TONES[appeal.status])

    @admin.display(description=_("message"))
    def why(self, appeal: Appeal) -> str:
        return Truncator(appeal.message).chars(80)
