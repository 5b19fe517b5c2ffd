"""Single opinions, reached from a source or a proposition. They can be withdrawn, and never edited."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin import links, wording
from tribe_trust.common.admin.base import DetailAdmin, require
from tribe_trust.common.admin.sources import source_links
from tribe_trust.models import Opinion


@admin.register(Opinion)
class OpinionAdmin(DetailAdmin):
    about = _("Each source's latest word. A deleted opinion stops counting, but a miss stays on record.")
    when_empty = _("There are no opinions yet. Upload some, or connect your site's votes.")
    in_index = False
    list_display = ("who", "subject", "said", "when")
    list_display_links = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Opinion]:
        return Opinion.objects.stated().select_related("source", "proposition__topic")

    def get_ordering(self, request: HttpRequest) -> tuple[str]:
        return ("-timestamp",) if request.GET.keys() & {"source", "proposition"} else ("-id",)

    def detail(self, request: HttpRequest, opinion: Opinion) -> HttpResponse:
        require(request.method != "POST")
        return HttpResponseRedirect(self.url(request, Opinion, "changelist", id=opinion.pk))

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        sources = source_links(self, request, (row.source for row in rows))
        propositions = links.proposition_links(self, request, (row.proposition for row in rows))
        for row in rows:
            row.links = sources[row.source_id], propositions[row.proposition_id]

    @admin.display(description=_("source"))
    def who(self, opinion: Any) -> Any:
        return opinion.links[0]

    @admin.display(description=_("proposition"))
    def subject(self, opinion: Any) -> Any:
        return opinion.links[1]

    @admin.display(description=_("said"))
    def said(self, opinion: Opinion) -> str:
        return wording.said(opinion)

    @admin.display(description=_("when"))
    def when(self, opinion: Opinion) -> Any:
        return opinion.time

    def remove(self, rows: QuerySet[Opinion]) -> None:
        services.withdraw_opinions(rows)
