"""What a moderator's actions share: acting on what was seen, showing the outcome, and a subject's history."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from tribe_trust.admin import wording
from tribe_trust.common.admin.base import ServiceAdmin, may, person_names
from tribe_trust.common.admin.conflicts import Overtaken, Subjects
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.people import person_key
from tribe_trust.common.permissions import MODERATE, SETTLE, VIEW_LOG
from tribe_trust.models import AuditEntry

SHOWN = 20
DOUBLE_CLICK = timedelta(seconds=10)


def entry_url(page: ServiceAdmin, entry: AuditEntry) -> str:
    return reverse("admin:tribe_trust_auditentry_change", args=[entry.pk], current_app=page.admin_site.name)


def undo_permission(entry: AuditEntry) -> str:
    return SETTLE if entry.proposition_id else MODERATE


def last_action(request: HttpRequest) -> AuditEntry | None:
    """With whether it is `alone` in its batch."""
    own = AuditEntry.objects.using(alias()).filter(leads=True, actor=person_key(request.user))
    more = AuditEntry.objects.filter(batch=OuterRef("batch")).exclude(pk=OuterRef("pk"))
    return own.select_related("proposition", "source").annotate(alone=~Exists(more)).order_by("-id").first()


def act_on(
    page: ServiceAdmin, request: HttpRequest, subjects: Subjects, action: Callable[[], AuditEntry | None]
) -> HttpResponse:
    """Acts if they are as the form saw them, and leads to the log entry."""
    try:
        subjects.hold(request.POST.get("seen", ""))
    except Overtaken as error:
        if error.deed and _is_repeated(request, error.deed.entry):
            return HttpResponseRedirect(entry_url(page, error.deed.entry))
        raise
    if entry := action():
        return HttpResponseRedirect(entry_url(page, entry))
    page.message_user(request, _("Nothing changed."))
    return HttpResponseRedirect(request.get_full_path())


def _is_repeated(request: HttpRequest, entry: AuditEntry) -> bool:
    """Whether the form was only overtaken by itself, having been sent twice."""
    same = (entry.actor, entry.reason) == (person_key(request.user), request.POST.get("reason", "").strip())
    return same and timezone.now() - entry.created < DOUBLE_CLICK


def history_rows(
    page: ServiceAdmin, request: HttpRequest, entries: QuerySet[AuditEntry]
) -> list[dict[str, Any]]:
    """Without the permission to view the log, a moderator sees only their own entries."""
    if not may(request, VIEW_LOG):
        entries = entries.filter(actor=person_key(request.user))
    shown = list(entries.select_related("topic").order_by("-id")[:SHOWN])
    names = person_names(entry.actor for entry in shown)
    return [
        {
            "entry": entry,
            "what": wording.action(entry),
            "who": names[entry.actor],
            "url": entry_url(page, entry),
            "undoable": entry == shown[0] and not entry.undone and may(request, undo_permission(entry)),
        }
        for entry in shown
    ]
