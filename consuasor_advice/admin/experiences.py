"""Advice that was given, and what came of it. It can be deleted, and never edited."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from consuasor_advice import services
from consuasor_advice.admin import wording
from consuasor_advice.models import Adviser, Experience, Goal, Plan
from consuasor_advice.queries.ontologies import labels
from consuasor_advice.queries.recorded import NAMED_IN, PARTS
from tribe_trust.common.admin.base import DetailAdmin, anchor, person_names, require


def _part(name: str, label: Any) -> Any:
    @admin.display(description=label)
    def column(experience: Any) -> Any:
        part = getattr(experience, name)
        if part is None and experience.expired:
            return _("never reported")
        return wording.terms(part, experience.labels[name])

    column.__name__ = f"{name}_terms"
    return column


@admin.register(Experience)
class ExperienceAdmin(DetailAdmin):
    about = _("Each piece of advice: what the person committed to, what they did, and what came of it.")
    when_empty = _("Upload past advice into a domain, or record it from your site.")
    list_display = (
        "by",
        "to",
        _part("goal", _("goal")),
        _part("plan", _("plan")),
        _part("committed", _("committed to")),
        _part("executed", _("executed")),
        _part("outcome", _("outcome")),
        "when",
    )
    list_display_links = None
    list_filter = ("domain",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Experience]:
        """The bound on `id` lets a filter by domain use its partial index."""
        return Experience.objects.filter(id__gt=0).select_related(*PARTS, "domain__actions", "domain__goals")

    def detail(self, request: HttpRequest, experience: Experience) -> HttpResponse:
        require(request.method != "POST")
        return HttpResponseRedirect(self.url(request, Experience, "changelist", id=experience.pk))

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        names = person_names(each.key for row in rows for each in (row.adviser, row.advisee))
        for domain in {row.domain for row in rows}:
            own = [row for row in rows if row.domain == domain]
            labelled: dict[str, dict[str, str]] = {}
            for model, ontology in ((Plan, domain.actions), (Goal, domain.goals)):
                sets = {str(getattr(row, part) or "") for row in own for part in NAMED_IN[model]}
                labelled |= dict.fromkeys(NAMED_IN[model], labels(ontology, sets))
            for row in own:
                row.labels = labelled
        for row in rows:
            adviser = anchor(self.url(request, Adviser, "change", row.adviser_id), names[row.adviser.key])
            row.names = adviser, names[row.advisee.key]

    @admin.display(description=_("adviser"))
    def by(self, experience: Any) -> Any:
        return experience.names[0]

    @admin.display(description=_("advisee"))
    def to(self, experience: Any) -> Any:
        return experience.names[1]

    @admin.display(description=_("when"))
    def when(self, experience: Experience) -> Any:
        return experience.time

    def remove(self, rows: QuerySet[Experience]) -> None:
        services.delete_experiences(rows)
