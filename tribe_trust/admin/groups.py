"""Accounts that act together: the evidence, what a ban would change, the decision and the history."""

from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import F, FilteredRelation, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin import figures, links, wording
from tribe_trust.admin.acting import act_on, entry_url
from tribe_trust.admin.ban_terms import BanForm
from tribe_trust.admin.displays import display
from tribe_trust.admin.filters import GroupKindFilter, GroupStatusFilter
from tribe_trust.admin.subjects import Members
from tribe_trust.admin.timelines import target_charts
from tribe_trust.common.admin.base import PAGE_ROWS, DetailAdmin, anchor, badge, may, person_names, require
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.people import person_key
from tribe_trust.common.permissions import MODERATE, VIEW_LOG, VIEW_OPINIONS
from tribe_trust.models import Group, Proposition
from tribe_trust.queries import previews
from tribe_trust.queries.groups import evidence_sentences, group_history, undecided_members, with_open

SHOWN_CHANGES = 15
SHOWN_PLACES = 10
STRENGTHS = (
    (9, _("Overwhelming"), _("Chance would produce this less than once in a billion times.")),
    (6, _("Very strong"), _("Chance would produce this less than once in a million times.")),
    (3, _("Strong"), _("Chance would produce this less than once in a thousand times.")),
    (2, _("Moderate"), _("Chance would produce this less than once in a hundred times.")),
    (0, _("Weak"), _("Chance could produce this, so look closely before you act.")),
)


def strength(group: Group) -> tuple[Any, Any]:
    """In a word, and in a sentence."""
    return next((word, sentence) for least, word, sentence in STRENGTHS if max(group.strength, 0) >= least)


@admin.register(Group)
class GroupAdmin(DetailAdmin):
    about = _(
        "Accounts that vote in step, arrive in a rush, trade votes or hound an author. "
        "They count for less already; a ban makes them count for nothing. "
        "Sudden swings are listed too, though they accuse nobody."
    )
    when_empty = _(
        "None found. They are looked for at each recalculation, and more verdicts make rings easier to find."
    )
    when_gone = _("That group no longer exists.")
    acting_permission = MODERATE
    list_display = ("name", "state", "how_strong", "topic", "found_at")
    list_filter = ("topic", GroupStatusFilter, GroupKindFilter)
    ordering = (F("ended_at").desc(nulls_first=True), "-size")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        return with_open(Group.objects.select_related("topic"))

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        """A finding with no members is known by its proposition."""
        named = [row for row in rows if not row.size and self.url(request, Proposition, "changelist")]
        where = Group.propositions.through.objects.filter(group__in=named).select_related(
            "proposition__topic"
        )
        places = {each.group_id: each.proposition for each in where}
        titles = links.titles(places.values())
        for row in rows:
            row.title = f"{row}: {titles[places[row.pk].pk]}" if row.pk in places else str(row)

    @admin.display(description=_("finding"))
    def name(self, group: Any) -> Any:
        return group.title

    @admin.display(description=_("status"))
    def state(self, group: Any) -> str:
        if group.ended_at:
            return badge(_("Ended"), "quiet")
        return badge(_("Needs a look"), "bad") if group.open else badge(_("Nothing to decide"), "quiet")

    @admin.display(description=_("evidence"))
    def how_strong(self, group: Group) -> Any:
        return strength(group)[0]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """A look only reads, and on SQLite a slow one must not keep the site from writing."""
        if "look" in request.POST:
            return self._detail(request, object_id)
        return super().change_view(request, object_id, *args, **kwargs)

    def detail(self, request: HttpRequest, group: Group) -> HttpResponse:
        if not group.wording.accuses:
            return self._notice(request, group)
        members = Members(group)
        # It stays as it was first seen, while the moderator turns pages and ticks.
        seen = request.POST.get("seen") or members.state()
        keys = dict(undecided_members(group).values_list("id", "key"))
        ids = list(keys)
        spared = set((request.POST or request.GET).getlist("spare"))
        chosen = [each for each in ids if str(each) not in spared]
        # "look" shows a page of members, and the preview, with the ticks made so far.
        acting = request.method == "POST" and "look" not in request.POST
        initial = request.POST.dict() | {"reason": request.POST.get("reason") or f"{group}, {group.topic}"}
        decision = next((each for each in ("dismiss", "mark_fake") if each in request.POST), "ban")
        form = BanForm(request.POST if acting else None, initial=initial, banning=decision == "ban")
        if acting:
            require(self.has_act_permission(request))
        if form.is_valid():
            how: dict[str, Any] = form.arguments() | {
                "by": request.user,
                "spare": [keys[each] for each in ids if str(each) in spared],
            }
            return act_on(self, request, members, lambda: services.decide_group(group, decision, **how))
        sees_votes = may(request, VIEW_OPINIONS)
        # Where they voted, beside the results, would show what each of them said.
        sees_where = sees_votes and self.url(request, Proposition, "changelist")
        return self.page(
            request,
            "tribe_trust/group",
            str(group),
            links.topic_crumbs(self, request, group.topic),
            **self._described(request, group),
            form=form,
            strength=strength(group),
            sees_votes=sees_votes,
            judged=sees_votes and display(group.topic).reviewed,
            may_act=ids and self.has_act_permission(request),
            seen=seen,
            undecided=len(ids),
            chosen=len(chosen),
            **self._members(request, group, spared, set(ids)),
            **(target_charts(self, request, group) if sees_where else {}),
            **(
                self._preview(request, group, chosen, set(ids) - set(chosen)) if sees_where and chosen else {}
            ),
        )

    def _notice(self, request: HttpRequest, group: Group) -> HttpResponse:
        places = group.propositions.select_related("topic").order_by("id")[:SHOWN_PLACES]
        seen = places if self.url(request, Proposition, "changelist") else []
        return self.page(
            request,
            "tribe_trust/notice",
            str(group),
            links.topic_crumbs(self, request, group.topic),
            **self._described(request, group),
            places=list(links.proposition_links(self, request, seen).values()),
        )

    def _described(self, request: HttpRequest, group: Group) -> dict[str, Any]:
        return {
            "group": group,
            "finding": group.wording.about and gettext(group.wording.about),
            "evidence": evidence_sentences(group, revealing=may(request, VIEW_OPINIONS)),
            "happenings": self._happenings(request, group),
        }

    def _happenings(self, request: HttpRequest, group: Group) -> list[dict[str, Any]]:
        """Without the permission to view the log, others' decisions come without a name or a reason."""
        history, rows = group_history(group), []
        names = person_names(each.entry.actor for each in history if each.entry)
        for each in history:
            row, entry = vars(each) | {"link": each.label}, each.entry
            if entry and (may(request, VIEW_LOG) or entry.actor == person_key(request.user)):
                link = anchor(entry_url(self, entry), each.label)
                row |= {"link": link, "who": names[entry.actor], "why": entry.reason}
            rows.append(row)
        return rows

    def _members(
        self, request: HttpRequest, group: Group, spared: set[str], undecided: set[int]
    ) -> dict[str, Any]:
        """Those with the longest record come first, as a bystander is likeliest among them."""
        here = FilteredRelation("scores", condition=Q(scores__topic=group.topic_id))
        members: Any = group.members.annotate(score=here).order_by(
            F("score__opinions").desc(nulls_last=True), "id"
        )
        pages: Any = Paginator(members.select_related("score").defer("score__state"), PAGE_ROWS)
        pages.count = group.size
        shown = pages.get_page(request.POST.get("look") or request.GET.get("page"))
        names = source_links(self, request, shown)
        scores = {each.pk: each.score for each in shown if getattr(each, "score", None)}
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

    def _preview(
        self, request: HttpRequest, group: Group, ids: list[int], spared: set[int]
    ) -> dict[str, Any]:
        thorough = "thorough" in request.GET
        budget = previews.THOROUGH_OPINIONS if thorough else previews.QUICK_OPINIONS
        topics = {str(each.pk): each for each in previews.topics_of(group)}
        topic = topics.get(request.GET.get("topic", "")) or topics.get(str(group.topic_id), group.topic)
        preview = previews.preview_group_ban(group, topic, ids, budget, spared)
        shown = preview.changes[:SHOWN_CHANGES]
        named = topic.propositions.filter(pk__in=[each.proposition for each in shown])
        titles = links.proposition_links(self, request, named)
        return {
            "preview": preview,
            "previewed": topic,
            "other_topics": [each for each in topics.values() if each != topic],
            "thorough": thorough,
            "spared": sorted(spared),
            "completable": not thorough and topic in topics.values() and previews.is_relearnable(topic),
            "more_changes": len(preview.changes) - len(shown),
            "flips": [
                {
                    "link": titles.get(each.proposition, ""),
                    "before": figures.outcome(topic, *each.before),
                    "after": figures.outcome(topic, *each.after),
                }
                for each in shown
            ],
        }
