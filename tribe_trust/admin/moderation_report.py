"""The report on what moderation did in a period."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from tribe_trust import queries
from tribe_trust.common.admin.base import DetailAdmin, may, require
from tribe_trust.common.admin.forms import refuse
from tribe_trust.common.permissions import VIEW_LOG
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import ModerationReport
from tribe_trust.queries.moderation_report import has_many_reports


class DayInput(forms.DateInput):
    input_type = "date"


class PeriodForm(forms.Form):
    since = forms.DateField(label=_("First day"), required=False, widget=DayInput)
    until = forms.DateField(label=_("Last day"), required=False, widget=DayInput)


@admin.register(ModerationReport)
class ModerationReportAdmin(DetailAdmin):
    when_empty = _("Nothing was reported or decided in this period.")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, VIEW_LOG)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        require(self.has_view_permission(request))
        form, report = PeriodForm(request.GET), None
        count_reports = "count" in request.GET or not has_many_reports()
        if form.is_valid():
            try:
                report = queries.moderation_report(**form.cleaned_data, count_reports=count_reports)
            except InvalidInput as error:
                refuse(form, error)
        return self.page(
            request,
            "tribe_trust/moderation_report",
            _("Moderation report"),
            [],
            form=form,
            report=report,
            when_empty=self.when_empty,
        )

    def detail(self, request: HttpRequest, obj: Any) -> HttpResponse:
        raise Http404
