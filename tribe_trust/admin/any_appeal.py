"""What the two queues of appeals share: those of members, and those of hidden items."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from tribe_trust.common.admin.base import DetailAdmin, badge, name_people, person_names, require
from tribe_trust.common.admin.conflicts import State
from tribe_trust.common.admin.forms import ReasonForm

TONES = {"open": "warn", "cleared": "good", "restored": "good"}
EXCERPT_LENGTH = 80


class AnyAppealAdmin(DetailAdmin):
    def reply_form(self, request: HttpRequest) -> ReasonForm:
        form = ReasonForm(request.POST if request.method == "POST" else None)
        form.fields["reason"].help_text = _(
            "The member will read this. It is kept in the moderation log too."
        )
        if form.is_bound:
            require(self.has_act_permission(request))
        return form

    def appeal_page(
        self, request: HttpRequest, template: str, appeal: Any, seen: State, **context: Any
    ) -> HttpResponse:
        """For a template that extends `any_appeal.html`."""
        return self.page(
            request,
            template,
            _("Appeal by %(name)s") % {"name": person_names([appeal.source.key])[appeal.source.key]},
            appeal=appeal,
            state=self.state(appeal),
            seen=request.POST.get("seen") or seen,
            may_act=self.has_act_permission(request) and appeal.status == "open",
            **context,
        )

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        name_people(rows, [row.source.key for row in rows])

    @admin.display(description=_("member"))
    def name(self, appeal: Any) -> Any:
        return appeal.shown_name

    @admin.display(description=_("status"))
    def state(self, appeal: Any) -> str:
        return badge(appeal.get_status_display(), TONES.get(appeal.status, "quiet"))

    @admin.display(description=_("message"))
    def why(self, appeal: Any) -> str:
        return Truncator(appeal.message).chars(EXCERPT_LENGTH)
