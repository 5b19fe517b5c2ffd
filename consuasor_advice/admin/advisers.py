"""One adviser: their record, its three factors, its outcomes and its drift."""

import time
from collections import defaultdict
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from consuasor_advice import queries, services
from consuasor_advice.admin import wording
from consuasor_advice.admin.scoring import score_url
from consuasor_advice.models import Adviser, Domain, Experience
from consuasor_advice.queries.advisers import Window
from consuasor_advice.queries.ontologies import labels
from tribe_trust.common import charts
from tribe_trust.common.admin.base import DetailAdmin, anchor, may, name_people, person_names, require
from tribe_trust.common.admin.conflicts import Stored
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.limits import KEY_LENGTH

# A period with fewer outcomes than this would chart luck as drift.
CHARTED_OUTCOMES = 5
LATELY_DAYS = 90


class SourceForm(forms.Form):
    source = forms.CharField(
        label=_("Source key"),
        required=False,
        max_length=KEY_LENGTH,
        help_text=_("Leave it empty for no link."),
    )


@admin.register(Adviser)
class AdviserAdmin(DetailAdmin):
    about = _("An adviser is a person or a recommender. Each domain's page ranks its advisers.")
    when_empty = _("Advisers appear with their first advice. Upload past advice into a domain.")
    list_display = ("name", "domain")
    list_filter = ("domain",)
    search_fields = ("key",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Adviser]:
        return Adviser.objects.select_related("domain__actions", "domain__goals", "source")

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        name_people(rows, [row.key for row in rows])

    @admin.display(description=_("adviser"))
    def name(self, adviser: Any) -> Any:
        return adviser.shown_name

    def detail(self, request: HttpRequest, adviser: Adviser) -> HttpResponse:
        domain, may_link = adviser.domain, may(request, "consuasor_advice.change_adviser")
        form = SourceForm(
            request.POST if request.method == "POST" else None, initial={"source": adviser.source}
        )
        if form.is_bound:
            require(may_link)
        stored = Stored(Adviser, [adviser.pk])
        if form.is_valid():
            stored.hold(request.POST.get("seen", ""))
            services.link_adviser(domain, adviser.key, form.cleaned_data["source"] or None)
            self.log_change(request, adviser, [{"changed": {"fields": ["source"]}}])
            self.message_user(request, _("The link was saved."))
            return HttpResponseRedirect(request.path)
        [record] = queries.leaderboard(domain, [adviser.key])
        windows = queries.drift(domain, adviser.key)
        promises = queries.promises(domain, adviser.key)
        named = labels(domain.goals, (each.goal for each in promises))
        return self.page(
            request,
            "consuasor_advice/adviser",
            person_names([adviser.key])[adviser.key],
            [anchor(self.url(request, Domain, "overview", domain.pk), domain.name)],
            record=record,
            funnel=record.funnel,
            funnel_chart=wording.funnel_chart(record.funnel),
            factors=wording.factors_chart(record),
            outcomes=wording.outcomes_chart(_lately(windows), domain.goals),
            **_drift(windows if record.causality is not None else []),
            promises=[(wording.terms(each.goal, named), each) for each in promises],
            source=adviser.source and source_links(self, request, [adviser.source])[adviser.source.pk],
            seen=stored.state_of([adviser]),
            form=may_link and form,
            score_url=score_url(self, request, domain, adviser=adviser.key),
            experiences_url=self.url(request, Experience, "changelist", adviser=adviser.pk),
        )

    def deleted_too(self, rows: QuerySet[Adviser]) -> list[QuerySet[Any]]:
        return [Experience.objects.filter(adviser__in=rows)]

    def remove(self, rows: QuerySet[Adviser]) -> None:
        services.delete_advisers(rows)


def _finished(window: Window) -> int:
    return window.funnel.advised - window.funnel.waiting


def _lately(windows: list[Window]) -> dict[str, float]:
    """The outcomes in the windows that began within LATELY_DAYS."""
    windows = [
        each for each in windows if each.start and each.start.timestamp() > time.time() - LATELY_DAYS * 86_400
    ]
    total, shares = sum(map(_finished, windows)) or 1, defaultdict[str, float](float)
    for window in windows:
        for outcome, share in window.outcomes.items():
            shares[outcome] += share * _finished(window) / total
    return shares


def _drift(windows: list[Window]) -> dict[str, Any]:
    success = [
        (each.start.date(), each.funnel.achieved / _finished(each))
        for each in windows
        if each.start and _finished(each) >= CHARTED_OUTCOMES
    ]
    title = str(_("Share of advice that achieved its goal"))
    return {
        "success": charts.line(title, success) if len(success) > 1 else "",
        "compared": [each for each in windows if each.distance is not None],
    }
