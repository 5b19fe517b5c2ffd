"""The authors' leaderboard, and where each one's reputation comes from."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from tribe_trust.admin import figures, links, wording
from tribe_trust.admin.filters import TopicFilter, people_named
from tribe_trust.admin.records import group_links, scores
from tribe_trust.common import charts
from tribe_trust.common.admin.base import (
    DetailAdmin,
    ServiceAdmin,
    anchor,
    may,
    name_people,
    page_of,
    person_names,
    require,
)
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.permissions import VIEW_OPINIONS
from tribe_trust.models import Proposition, Reputation, Source
from tribe_trust.queries.authorship import READ_PROPOSITIONS, Works, keenest_voters, works_of

SHOWN_WORKS = 15
SHOWN_VOTERS = 10


def reputation_links(page: ServiceAdmin, request: HttpRequest, source: Source) -> list[tuple[Any, str]]:
    if not page.url(request, Reputation, "changelist"):
        return []
    return [
        (each.topic, anchor(page.url(request, Reputation, "change", each.pk), wording.reputation(each)))
        for each in source.reputations.select_related("topic")
    ]


@admin.register(Reputation)
class ReputationAdmin(DetailAdmin):
    about = _(
        "Each topic's authors, ranked by the low end of their likely range, so that luck alone tops no list."
    )
    when_empty = _("There are no authors yet. Upload them, or have your site say who wrote each proposition.")
    list_display = ("name", "reputation", "karma", "votes", "topic")
    list_filter = (TopicFilter,)
    search_fields = ("source__key",)
    ordering = ("-topic_id", "-low")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Reputation]:
        return Reputation.objects.select_related("topic", "source")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        """An author whom nobody has rated has no rank, and is only found by a search."""
        if not (term := search_term.strip()):
            return queryset.filter(weight__gt=0), False
        return queryset.filter(Q(source__key__icontains=term) | Q(source__key__in=people_named(term))), False

    def detail(self, request: HttpRequest, row: Reputation) -> HttpResponse:
        require(request.method != "POST")
        topic, source = row.topic, row.source
        score = None if source.banned else scores().filter(topic=topic, source=source).first()
        low, high = topic.rules.bounds
        share, least, most = ((each - low) / (high - low) for each in (row.score, row.low, row.high))
        return self.page(
            request,
            "tribe_trust/author",
            person_names([source.key])[source.key],
            row=row,
            topic=topic,
            topic_link=links.topic_link(self, request, topic),
            source=source,
            source_url=self.url(request, Source, "change", source.pk),
            groups=group_links(self, request, source, topic=topic),
            tier=score and wording.tier(score),
            headline=wording.reputation(row),
            meter=charts.meter(share, least, most),
            usual=figures.concluded(topic, float(low + row.prior_mean * (high - low))),
            **(self._origins(request, row) if self.url(request, Proposition, "changelist") else {}),
        )

    def _origins(self, request: HttpRequest, row: Reputation) -> dict[str, Any]:
        works = works_of(row)
        shown = page_of(request, works.results, SHOWN_WORKS)
        titles = links.proposition_links(self, request, shown)
        total = sum(each.weight or 0 for each in works.results)
        voters = keenest_voters(works, SHOWN_VOTERS) if may(request, VIEW_OPINIONS) else []
        names = source_links(self, request, (source for source, _votes in voters))
        return {
            "page": shown,
            "works": [
                (
                    titles[each.pk],
                    wording.headline(row.topic, each),
                    each.opinions,
                    (each.weight or 0) / (total or 1),
                )
                for each in shown
            ],
            "points": None if row.points is None else self._points(row, works),
            "only_newest": not works.complete and READ_PROPOSITIONS,
            "voters": [(names[source.pk], votes) for source, votes in voters],
        }

    def _points(self, row: Reputation, works: Works) -> dict[str, Any]:
        """Karma as a sum. The difference is of the rounded figures, so that it adds up as it is shown."""
        from tribe_trust.core.constants import TIE_VOTES  # NumPy must not load with the site

        earned = charts.whole(sum(each.points or 0 for each in works.results))
        return {"earned": earned, "bounded": charts.whole(row.points or 0) - earned, "most": TIE_VOTES}

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        name_people(rows, [row.source.key for row in rows])

    @admin.display(description=_("author"))
    def name(self, row: Any) -> Any:
        return row.shown_name

    @admin.display(description=_("reputation (likely range)"))
    def reputation(self, row: Reputation) -> str:
        return wording.reputation(row)

    @admin.display(description=_("karma"))
    def karma(self, row: Reputation) -> str | None:
        return None if row.points is None else charts.count(row.points)

    @admin.display(description=_("votes counted"))
    def votes(self, row: Reputation) -> str:
        return charts.count(row.weight)
