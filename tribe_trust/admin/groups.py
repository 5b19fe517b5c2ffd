"""Accounts that act together: the evidence, what a ban would change, and the ban or the dismissal."""

import hashlib
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin import evidence, figures, links, wording
from tribe_trust.admin.acting import outcome, repeated
from tribe_trust.admin.displays import display
from tribe_trust.admin.timelines import target_charts
from tribe_trust.common.admin.base import PAGE_ROWS, DetailAdmin, badge, may, require
from tribe_trust.common.admin.forms import ReasonForm
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.permissions import MODERATE, VIEW_OPINIONS
from tribe_trust.exceptions import Conflict
from tribe_trust.models import Group, Proposition
from tribe_trust.queries import previews
from tribe_trust.queries.overview import with_open

SHOWN_CHANGES = 15


def _digest(ids: list[int]) -> str:
    return hashlib.sha256(str(sorted(ids)).encode()).hexdigest()


@admin.register(Group)
class GroupAdmin(DetailAdmin):
    about = _(
        "Accounts that vote in step, arrive in a rush, trade votes or hound an author. "
        "They count for less already; a ban makes them count for nothing."
    )
    when_empty = _(
        "None found. They are looked for at each recalculation, and more verdicts make rings easier to find."
    )
    when_gone = _("That group is no longer reported. The latest recalculation did not find it.")
    acting_permission = MODERATE
    list_display = ("__str__", "state", "how_strong", "topic", "found_at")
    list_filter = ("topic", "kind")
    ordering = ("-size",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        return with_open(Group.objects.select_related("topic"))

    @admin.display(description=_("status"))
    def state(self, group: Any) -> str:
        return badge(_("Needs a look"), "bad") if group.open else badge(_("Nothing to decide"), "quiet")

    @admin.display(description=_("evidence"))
    def how_strong(self, group: Group) -> Any:
        return evidence.strength(group)[0]

    def gone(self, request: HttpRequest) -> HttpResponse:
        return repeated(self, request) or super().gone(request)

    def detail(self, request: HttpRequest, group: Group) -> HttpResponse:
        undecided = group.members.filter(banned=False, vouched=False).exclude(clearances__topic=group.topic)
        if group.kind == Group.Kind.OWN:
            # They have nothing to do with each other, so they are not judged together.
            undecided = undecided.none()
        ids = list(undecided.values_list("id", flat=True))
        spared = set(request.POST.getlist("spare"))
        chosen = [each for each in ids if str(each) not in spared]
        # "look" shows a page of members, and the preview, with the ticks made so far.
        acting = request.method == "POST" and "look" not in request.POST
        initial = {"reason": request.POST.get("reason") or f"{group}, {group.topic}"}
        form = ReasonForm(request.POST if acting else None, initial=initial)
        if acting:
            require(self.has_act_permission(request))
            if request.POST.get("members") != _digest(ids):
                if response := repeated(self, request):
                    return response
                raise Conflict(_("The group's members have changed, so nothing was done. Please look again."))
        if form.is_valid():
            how: dict[str, Any] = {"by": request.user, "reason": form.cleaned_data["reason"]}
            if "dismiss" in request.POST:
                return outcome(self, request, services.clear(group.topic, *undecided, **how))
            sources = [each for each in undecided if str(each.pk) not in spared]
            return outcome(self, request, services.ban(*sources, **how))
        sees_votes = may(request, VIEW_OPINIONS)
        # Where they voted, beside the results, would show what each of them said.
        sees_where = sees_votes and self.url(request, Proposition, "changelist")
        return self.page(
            request,
            "tribe_trust/group",
            str(group),
            links.topic_crumbs(self, request, group.topic),
            group=group,
            form=form,
            finding=evidence.FINDINGS.get(group.kind, ""),
            strength=evidence.strength(group),
            evidence=evidence.sentences(group, revealing=sees_votes),
            sees_votes=sees_votes,
            judged=sees_votes and display(group.topic).reviewed,
            may_act=ids and self.has_act_permission(request),
            digest=_digest(ids),
            undecided=len(ids),
            chosen=len(chosen),
            **self._members(request, group, spared, set(ids)),
            **(target_charts(self, request, group) if sees_where else {}),
            **(self._preview(request, group, chosen) if sees_where and chosen else {}),
        )

    def _members(
        self, request: HttpRequest, group: Group, spared: set[str], undecided: set[int]
    ) -> dict[str, Any]:
        """Those with the longest record come first, as a bystander is likeliest among them."""
        record = group.topic.source_scores.filter(source=OuterRef("pk")).values("opinions")
        members = group.members.order_by(Subquery(record).desc(nulls_last=True), "id")
        shown = Paginator(members, PAGE_ROWS).get_page(request.POST.get("look") or request.GET.get("page"))
        names = source_links(self, request, shown)
        scores = {each.source_id: each for each in group.topic.source_scores.filter(source__in=list(names))}
        rows = [
            {
                "source": each,
                "link": names[each.pk],
                "score": scores.get(each.pk),
                "words": each.pk in scores and wording.trust(scores[each.pk]),
                "undecided": each.pk in undecided,
                "spared": str(each.pk) in spared,
            }
            for each in shown
        ]
        return {"page": shown, "members": rows, "spared_elsewhere": sorted(spared - set(map(str, names)))}

    def _preview(self, request: HttpRequest, group: Group, ids: list[int]) -> dict[str, Any]:
        thorough = "thorough" in request.GET
        budget = previews.THOROUGH_OPINIONS if thorough else previews.QUICK_OPINIONS
        topics = {str(each.pk): each for each in previews.topics_of(group)}
        topic = topics.get(request.GET.get("topic", ""), group.topic)
        preview = previews.preview_group_ban(group, topic, ids, budget)
        shown = preview.changes[:SHOWN_CHANGES]
        named = [Proposition(pk=each[0], topic=topic, key=each[1]) for each in shown]
        titles = links.proposition_links(self, request, named)
        return {
            "preview": preview,
            "previewed": topic,
            "other_topics": [each for each in topics.values() if each != topic],
            "thorough": thorough,
            "more_changes": len(preview.changes) - len(shown),
            "flips": [
                {
                    "link": titles[each.proposition],
                    "before": figures.concluded(topic, each.before),
                    "after": figures.concluded(topic, each.after),
                }
                for each in shown
            ],
        }
