"""The queue of members' appeals."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin.acting import act_on, history_rows
from tribe_trust.admin.any_appeal import AnyAppealAdmin
from tribe_trust.admin.filters import TopicFilter
from tribe_trust.admin.records import group_links, records
from tribe_trust.admin.subjects import Accounts, state_of
from tribe_trust.common.permissions import MODERATE
from tribe_trust.models import Appeal, Source
from tribe_trust.queries.versions import version_of

DECISIONS: dict[str, Any] = {
    "unban": partial(services.accept_appeal, unban=True),
    "accept": services.accept_appeal,
    "decline": services.decline_appeal,
}


@admin.register(Appeal)
class AppealAdmin(AnyAppealAdmin):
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
        form, source = self.reply_form(request), appeal.source
        if form.is_valid() and (decide := DECISIONS.get(request.POST.get("act", ""))):
            member = Accounts(Source.objects.filter(pk=source.pk))
            return act_on(self, request, member, lambda: decide(appeal, by=request.user, **form.arguments()))
        # A ban holds everywhere, so their whole record bears on it.
        scope = {} if source.banned else {"topic": appeal.topic}
        source_url = self.url(request, Source, "change", source.pk)
        return self.appeal_page(
            request,
            "tribe_trust/appeal",
            appeal,
            state_of({source.pk: appeal.version}),
            topic=appeal.topic,
            source=source,
            source_url=source_url,
            form=form,
            topics=records(self, request, source, **scope) if source_url else [],
            groups=group_links(self, request, source, **scope),
            history=history_rows(self, request, source.audit_entries.all()),
        )
