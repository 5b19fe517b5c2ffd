"""Lists and pages of the rows that moderators act on. Each carries the versions that it shows."""

from collections.abc import Callable
from typing import Any

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from tribe_trust.admin.acting import SHOWN, act_on
from tribe_trust.admin.subjects import Logged, posted_versions, state_of
from tribe_trust.common.admin.base import DetailAdmin, ticked
from tribe_trust.common.admin.conflicts import State
from tribe_trust.common.admin.forms import ReasonForm
from tribe_trust.models import AuditEntry
from tribe_trust.queries.versions import version_of


class ModeratedAdmin(DetailAdmin):
    subject_type: type[Logged]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model.objects.annotate(version=version_of(self.subject_type.field))
        return rows

    def subjects(self, *ids: int) -> Logged:
        return self.subject_type(self.model.objects.filter(pk__in=ids))

    def seen(self, row: Any) -> State:
        return state_of({row.pk: row.version})

    def names(self, rows: list[Any]) -> list[str]:
        """For the page that confirms an action: each row, with what moderators have decided on it."""
        raise NotImplementedError

    def action_checkbox(self, obj: Any) -> Any:
        carried = '{}<input type="hidden" name="seen-{}" value="{}">'
        return format_html(carried, super().action_checkbox(obj), obj.pk, obj.version)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """An action that was chosen from a stale list gets no further."""
        listed = [pk for pk in ticked(request) if f"seen-{pk}" in request.POST]
        self.subjects(*listed).hold(state_of(posted_versions(request, listed)))
        return super().response_action(request, *args, **kwargs)

    def confirm(
        self,
        request: HttpRequest,
        rows: QuerySet[Any],
        act: Callable[..., AuditEntry | None],
        *,
        title: Any,
        about: Any,
        warning: Callable[[QuerySet[Any]], str] = lambda rows: "",
        form_class: type[ReasonForm] = ReasonForm,
    ) -> HttpResponse:
        """Asks for the reason behind a list's action, and then calls `act(rows, by=, reason=, ...)`."""
        # A ticked row counts even if a colleague's action has taken it out of the list.
        across = request.POST.get("select_across") == "1"
        subjects = self.subject_type(rows) if across else self.subjects(*ticked(request))
        form = form_class(request.POST if "confirmed" in request.POST else None)
        if form.is_valid():
            return act_on(self, request, subjects, lambda: act(rows, by=request.user, **form.arguments()))
        seen = request.POST.get("seen") or subjects.state()
        shown = list(rows[:SHOWN])
        carried = [
            (name, value)
            for name in (ACTION_CHECKBOX_NAME, "action", "select_across")
            for value in request.POST.getlist(name)
        ]
        return self.page(
            request,
            "tribe_trust/confirm",
            title,
            about=about,
            warning=warning(rows),
            form=form,
            seen=seen,
            names=self.names(shown),
            more=rows.count() - len(shown),
            carried=carried,
        )
