"""Advice that was given, and what came of it. It can be deleted, and never edited."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from consuasor_advice import services
from consuasor_advice.admin import wording
from consuasor_advice.models import Adviser, Experience
from consuasor_advice.queries.recorded import PARTS
from tribe_trust.common.admin.base import DetailAdmin, anchor, person_names, require


def _part(name: str, label: Any) -> Any:
    @admin.display(description=label)
    def column(experience: Experience) -> Any:
        part = getattr(experience, name)
        return _("never reported") if part is None and experience.expired else wording.terms(part)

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
        return Experience.objects.filter(id__gt=0).select_related(*PARTS)

    def detail(self, request: HttpRequest, experience: Experience) -> HttpResponse:
        require(request.method != "POST")
        return HttpResponseRedirect(self.url(request, Experience, "changelist", id=experience.pk))

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        names = person_names(each.key for row in rows for each in (row.adviser, row.advisee))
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
