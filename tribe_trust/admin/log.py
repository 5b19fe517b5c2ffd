"""The moderation log: who did what and why, what it changed, and the way to undo it."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.formats import localize
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.timezone import template_localtime  # type: ignore[attr-defined]
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin import figures, links, wording
from tribe_trust.admin.acting import SHOWN, entry_url, undo_permission
from tribe_trust.admin.filters import TopicFilter, people_named
from tribe_trust.admin.subjects import state_after, subjects_of
from tribe_trust.common.admin.base import DetailAdmin, badge, may, page_of, person_names, require
from tribe_trust.common.admin.lists import ChoiceFilter
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.charts import count
from tribe_trust.common.people import person_key
from tribe_trust.common.permissions import MODERATE, SETTLE, VIEW_LOG, VIEW_OPINIONS
from tribe_trust.models import Appeal, AuditEntry, Effect, PendingEffects, Proposition
from tribe_trust.queries.overview import MOST_COUNTED, count_of
from tribe_trust.queries.shifts import NOTICEABLE

MODERATORS_LISTED = 100


class LogTopicFilter(TopicFilter):
    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        """Also an action that holds everywhere, if it was decided on this topic or reached into it."""
        here = AuditEntry.objects.filter(Q(topic=value) | Q(proposition__topic=value)).values("batch")
        return rows.filter(Q(batch__in=here) | Q(group__topic=value))


class ModeratorFilter(ChoiceFilter):
    title = _("moderator")
    parameter_name = "moderator"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        actors = model_admin.get_queryset(request).exclude(actor="").values_list("actor", flat=True)
        return sorted(person_names(actors.distinct()[:MODERATORS_LISTED]).items(), key=lambda each: each[1])

    def narrow(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(actor=value)


def _entries() -> QuerySet[AuditEntry]:
    return AuditEntry.objects.select_related("proposition__topic", "source", "topic")


@admin.register(AuditEntry)
class AuditEntryAdmin(DetailAdmin):
    about = _("Every verdict, ban, vouch, mark and decision on an appeal. Open an entry to undo it.")
    when_empty = _("Nothing has been moderated yet. Start with a topic's review queue, from the dashboard.")
    list_display = ("what", "subject", "topic_name", "who", "why")
    list_filter = ("action", LogTopicFilter, ModeratorFilter)
    search_fields = ("reason",)
    search_help_text = _("A reason, a proposition's key, or a person's key, name or email")

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        """One entry for each action."""
        rows = _entries().filter(leads=True)
        return rows if may(request, VIEW_LOG) else rows.filter(actor=person_key(request.user))

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> AuditEntry | None:
        return _entries().filter(pk=object_id).first() if object_id.isdecimal() else None

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Without the permission, moderators see their own entries."""
        if may(request, VIEW_LOG):
            return True
        if obj is None:
            return may(request, SETTLE) or may(request, MODERATE)
        return bool(obj.actor == person_key(request.user))

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if not (term := search_term.strip()):
            return queryset, False
        people = people_named(term)
        about = (
            Q(proposition__key__icontains=term) | Q(source__key__icontains=term) | Q(source__key__in=people)
        )
        batches = AuditEntry.objects.filter(about).values("batch")
        return queryset.filter(Q(reason__icontains=term) | Q(actor__in=people) | Q(batch__in=batches)), False

    def detail(self, request: HttpRequest, entry: Any) -> HttpResponse:
        may_undo = may(request, undo_permission(entry))
        if request.method == "POST":
            require(may_undo)
            subjects_of(entry).hold(request.POST.get("seen") or state_after(entry))
            reason = request.POST.get("reason", "").strip() or str(_("Undo"))
            reversal = services.undo(entry, by=request.user, reason=reason)
            self.message_user(
                request,
                _("Undone. This entry records the reversal.") if reversal else _("That was undone already."),
            )
            return HttpResponseRedirect(entry_url(self, reversal or entry))
        seen = subjects_of(entry).state() if may_undo and not entry.undone else ""
        batch = _entries().filter(batch=entry.batch)
        sizes = batch.values_list("action").annotate(size=Count("id")).order_by("-size", "action")
        shown: list[Any] = list(batch.order_by("id")[:SHOWN])
        self._name(request, [entry, *shown])
        return self.page(
            request,
            "tribe_trust/entry",
            shown[0].get_action_display(),
            entry=entry,
            batch=[(each.subject_link, wording.action(each), each.topic) for each in shown],
            sizes=[(AuditEntry.Action(action).label, size) for action, size in sizes],
            more=sum(size for _action, size in sizes) - len(shown),
            seen=seen,
            may_undo=may_undo,
            appeals_url="appeal" in entry.after and self.url(request, Appeal, "changelist"),
            **(self._effects(request, entry) if entry.source_id else {}),
        )

    def _effects(self, request: HttpRequest, entry: AuditEntry) -> dict[str, Any]:
        """They show where the sources voted, and which way."""
        if not (may(request, VIEW_OPINIONS) and self.url(request, Proposition, "changelist")):
            return {}
        lead = AuditEntry.objects.filter(batch=entry.batch, leads=True).values("pk")[:1]
        effects = Effect.objects.filter(entry=lead)
        moved = effects.filter(size__gte=NOTICEABLE).select_related("proposition__topic")
        shown = page_of(request, moved.order_by("-size", "id"), SHOWN)
        titles = links.proposition_links(self, request, (each.proposition for each in shown))
        flips = [
            {
                "link": titles[each.proposition_id],
                "topic": each.proposition.topic,
                "before": figures.outcome(
                    each.proposition.topic, each.old_score if each.span else each.old_answer, each.old_points
                ),
                "after": figures.outcome(
                    each.proposition.topic, each.new_score if each.span else each.new_answer, each.new_points
                ),
            }
            for each in shown
        ]
        return {
            "sees_effects": True,
            "page": shown,
            "flips": flips,
            "pending": effects.filter(final=False).exists()
            or PendingEffects.objects.filter(entry=lead).exists(),
        }

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        self._name(request, rows)
        alike = AuditEntry.objects.filter(batch=OuterRef("batch"))
        listed = AuditEntry.objects.filter(pk__in=[row.pk for row in rows])
        sizes = dict(listed.values_list("pk", count_of(alike.filter(action=OuterRef("action")))))
        for row in rows:
            row.size = sizes.get(row.pk, 1)

    def _name(self, request: HttpRequest, rows: list[Any]) -> None:
        names = person_names(row.actor for row in rows)
        sources = source_links(self, request, (row.source for row in rows if row.source))
        propositions = links.proposition_links(
            self, request, (row.proposition for row in rows if row.proposition)
        )
        for row in rows:
            row.actor_name = names[row.actor]
            row.subject_link = sources[row.source_id] if row.source else propositions[row.proposition_id]

    @admin.display(description=_("action"))
    def what(self, entry: Any) -> Any:
        state = _("Undone") if entry.undone else _("An undo") if entry.reverses else ""
        text = wording.action(entry) if entry.size == 1 else entry.get_action_display()
        return format_html("{} {}", text, state and badge(state, "quiet"))

    @admin.display(description=_("of"))
    def subject(self, entry: Any) -> Any:
        if entry.size == 1:
            return entry.subject_link
        more = count(entry.size - 1) + "+" * (entry.size == MOST_COUNTED)
        return format_html("{} {}", entry.subject_link, _("and %(count)s more") % {"count": more})

    @admin.display(description=_("topic"))
    def topic_name(self, entry: AuditEntry) -> Any:
        return entry.proposition.topic if entry.proposition else entry.topic or _("All topics")

    @admin.display(description=_("by, and when"))
    def who(self, entry: Any) -> str:
        when = localize(template_localtime(entry.created))
        return format_html('{}<div class="tt-quiet">{}</div>', entry.actor_name, when)

    @admin.display(description=_("reason"))
    def why(self, entry: AuditEntry) -> str:
        return Truncator(entry.reason).chars(80)
