"""Rings and bursts: the evidence, what a ban would change, and the ban."""

import hashlib
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin import evidence, links, wording
from tribe_trust.admin.log import entry_url
from tribe_trust.common.admin.base import PAGE_ROWS, DetailAdmin, badge, require
from tribe_trust.common.admin.forms import ReasonForm
from tribe_trust.common.admin.sources import source_links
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
        "A ring votes in step, mistakes included. A burst is a rush of unproven accounts. "
        "Both count for less already; a ban makes them count for nothing."
    )
    when_empty = _(
        "None found. They are looked for at each recalculation, and more verdicts make rings easier to find."
    )
    when_gone = _("That group is no longer reported. The latest recalculation did not find it.")
    acting_permission = "tribe_trust.moderate_source"
    list_display = ("__str__", "state", "topic", "found_at")
    list_filter = ("topic", "kind")
    ordering = ("-size",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        return with_open(Group.objects.select_related("topic"))

    @admin.display(description=_("status"))
    def state(self, group: Any) -> str:
        return badge(_("Needs a look"), "bad") if group.open else badge(_("Dealt with"), "quiet")

    def detail(self, request: HttpRequest, group: Group) -> HttpResponse:
        bannable = group.members.filter(banned=False, vouched=False)
        ids = list(bannable.values_list("id", flat=True))
        spared = set(request.POST.getlist("spare"))
        chosen = [each for each in ids if str(each) not in spared]
        # "look" shows a page of members, and the preview, with the ticks made so far.
        banning = request.method == "POST" and "look" not in request.POST
        initial = {"reason": request.POST.get("reason") or f"{group}, {group.topic}"}
        form = ReasonForm(request.POST if banning else None, initial=initial)
        if banning:
            require(self.has_act_permission(request))
            if request.POST.get("members") != _digest(ids):
                raise Conflict(
                    _("The group's members have changed, so nobody was banned. Please look again.")
                )
        if form.is_valid():
            sources = [each for each in bannable if str(each.pk) not in spared]
            entry = services.ban(*sources, by=request.user, reason=form.cleaned_data["reason"])
            return HttpResponseRedirect(entry_url(self, entry) if entry else request.path)
        return self.page(
            request,
            "tribe_trust/group",
            str(group),
            links.topic_crumbs(self, request, group.topic),
            group=group,
            form=form,
            evidence=evidence.sentences(group),
            may_act=self.has_act_permission(request),
            digest=_digest(ids),
            bannable=len(ids),
            chosen=len(chosen),
            **self._members(request, group, spared),
            **self._preview(request, group, chosen),
        )

    def _members(self, request: HttpRequest, group: Group, spared: set[str]) -> dict[str, Any]:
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
                "spared": str(each.pk) in spared,
            }
            for each in shown
        ]
        return {"page": shown, "members": rows, "spared_elsewhere": sorted(spared - set(map(str, names)))}

    def _preview(self, request: HttpRequest, group: Group, ids: list[int]) -> dict[str, Any]:
        if not (ids and self.url(request, Proposition, "changelist")):
            return {}
        thorough = "thorough" in request.GET
        budget = previews.THOROUGH_OPINIONS if thorough else previews.QUICK_OPINIONS
        topics = {str(each.pk): each for each in previews.topics_of(group)}
        topic = topics.get(request.GET.get("topic", ""), group.topic)
        preview = previews.preview_group_ban(group, topic, ids, budget)
        shown = preview.changes[:SHOWN_CHANGES]
        named = [Proposition(pk=each[0], topic=topic, key=each[1]) for each in (*shown, *preview.targets)]
        titles = links.proposition_links(self, request, named)
        return {
            "preview": preview,
            "previewed": topic,
            "targets": [titles[each.proposition] for each in preview.targets],
            "other_topics": [each for each in topics.values() if each != topic],
            "thorough": thorough,
            "more_changes": len(preview.changes) - len(shown),
            "flips": [
                {
                    "link": titles[each.proposition],
                    "before": wording.answer(each.before),
                    "after": wording.answer(each.after),
                }
                for each in shown
            ],
        }
