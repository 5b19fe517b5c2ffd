"""The moderation log: who did what and why, and the way to undo it."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from tribe_trust import queries, services
from tribe_trust.admin import links, wording
from tribe_trust.common.admin.base import DetailAdmin, ServiceAdmin, badge, may, person_names, require
from tribe_trust.common.admin.forms import ReasonForm
from tribe_trust.common.admin.sources import source_links
from tribe_trust.common.people import person_key
from tribe_trust.models import AuditEntry, Proposition, Topic
from tribe_trust.queries.overview import flipped

SHOWN = 20


def entry_url(page: ServiceAdmin, entry: AuditEntry) -> str:
    return reverse("admin:tribe_trust_auditentry_change", args=[entry.pk], current_app=page.admin_site.name)


def _what(entry: AuditEntry) -> str:
    if entry.action == AuditEntry.Action.SETTLE:
        return _("Settled as “%(answer)s”") % {"answer": wording.said(entry.after)}
    return entry.get_action_display()


def _undo_permission(entry: AuditEntry) -> str:
    return "tribe_trust.settle_proposition" if entry.proposition_id else "tribe_trust.moderate_source"


def history_rows(
    page: ServiceAdmin, request: HttpRequest, entries: QuerySet[AuditEntry]
) -> list[dict[str, Any]]:
    """Without the permission to view the log, a moderator sees only their own entries."""
    if not may(request, "tribe_trust.view_auditentry"):
        entries = entries.filter(actor=person_key(request.user))
    shown = list(entries.order_by("-id")[:SHOWN])
    names = person_names(entry.actor for entry in shown)
    return [
        {
            "entry": entry,
            "what": _what(entry),
            "who": names[entry.actor],
            "url": entry_url(page, entry),
            "undoable": entry == shown[0] and not entry.undone and may(request, _undo_permission(entry)),
        }
        for entry in shown
    ]


def confirm(
    page: ServiceAdmin,
    request: HttpRequest,
    rows: QuerySet[Any],
    title: Any,
    about: Any,
    act: Callable[..., Any],
) -> HttpResponse | None:
    """Asks for the reason behind a list's action, and then calls `act(by=, reason=)`."""
    form = ReasonForm(request.POST if "confirmed" in request.POST else None)
    if form.is_valid():
        if entry := act(by=request.user, reason=form.cleaned_data["reason"]):
            return HttpResponseRedirect(entry_url(page, entry))
        page.message_user(request, _("Done. Any changes are in the moderation log."))
        return None
    keys = list(rows.values_list("key", flat=True)[:SHOWN])
    names = person_names(keys)
    carried = [
        (name, value)
        for name in (ACTION_CHECKBOX_NAME, "action", "select_across")
        for value in request.POST.getlist(name)
    ]
    return page.page(
        request,
        "tribe_trust/confirm",
        title,
        about=about,
        form=form,
        names=[names[key] for key in keys],
        more=rows.count() - len(keys),
        carried=carried,
    )


@admin.register(AuditEntry)
class AuditEntryAdmin(DetailAdmin):
    about = _("Every verdict, ban and vouch. Open an entry to undo it.")
    when_empty = _("Nothing has been moderated yet. Start with a topic's review queue, from the dashboard.")
    list_display = ("what", "subject", "who", "created", "why", "state")
    list_filter = ("action",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        return AuditEntry.objects.select_related("proposition__topic", "source")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        own = obj is not None and obj.actor == person_key(request.user)
        return own or super().has_view_permission(request, obj)

    def detail(self, request: HttpRequest, entry: Any) -> HttpResponse:
        may_undo = may(request, _undo_permission(entry))
        if request.method == "POST":
            require(may_undo)
            reason = request.POST.get("reason", "").strip() or str(_("Undo"))
            reversal = services.undo(entry, by=request.user, reason=reason)
            self.message_user(
                request,
                _("Undone. This entry records the reversal.") if reversal else _("That was undone already."),
            )
            return HttpResponseRedirect(entry_url(self, reversal or entry))
        batch = self.get_queryset(request).filter(batch=entry.batch)
        shown: list[Any] = list(batch[:SHOWN])
        self.prepare(request, [entry, *shown])
        topics = [entry.proposition.topic_id] if entry.proposition else Topic.objects.all()
        sees_results = bool(self.url(request, Proposition, "changelist"))
        return self.page(
            request,
            "tribe_trust/entry",
            entry.get_action_display(),
            entry=entry,
            batch=[(each.subject_link, each.proposition_id and _what(each)) for each in shown],
            more=batch.count() - len(shown),
            may_undo=may_undo,
            sees_results=sees_results,
            flips=links.flip_rows(
                self, request, flipped(topics, entry.created)[:SHOWN] if sees_results else []
            ),
            backlog=queries.health()["backlog"],
        )

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        names = person_names(row.actor for row in rows)
        sources = source_links(self, request, (row.source for row in rows if row.source))
        propositions = links.proposition_links(
            self, request, (row.proposition for row in rows if row.proposition)
        )
        for row in rows:
            row.actor_name = names[row.actor]
            row.subject_link = sources[row.source_id] if row.source else propositions[row.proposition_id]

    @admin.display(description=_("action"))
    def what(self, entry: AuditEntry) -> str:
        return _what(entry)

    @admin.display(description=_("of"))
    def subject(self, entry: Any) -> Any:
        return entry.subject_link

    @admin.display(description=_("by"))
    def who(self, entry: Any) -> Any:
        return entry.actor_name or None

    @admin.display(description=_("reason"))
    def why(self, entry: AuditEntry) -> str:
        return Truncator(entry.reason).chars(80)

    @admin.display(description="")
    def state(self, entry: AuditEntry) -> str:
        return badge(_("Undone"), "quiet") if entry.undone else mark_safe("&nbsp;")
