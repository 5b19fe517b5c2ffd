"""What a moderator's actions share: asking why, showing the outcome, and a subject's history."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from tribe_trust.admin import wording
from tribe_trust.common.admin.base import ServiceAdmin, may, person_names
from tribe_trust.common.admin.forms import ReasonForm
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
    own = AuditEntry.objects.using(alias()).filter(leads=True, actor=person_key(request.user))
    return own.select_related("proposition", "source").order_by("-id").first()


def repeated(page: ServiceAdmin, request: HttpRequest) -> HttpResponse | None:
    """A form that is sent twice leads where it did the first time. Ask once it has nothing left to do."""
    reason, last = request.POST.get("reason", "").strip(), last_action(request)
    if reason and last and last.reason == reason and timezone.now() - last.created < DOUBLE_CLICK:
        return HttpResponseRedirect(entry_url(page, last))
    return None


def outcome(page: ServiceAdmin, request: HttpRequest, entry: AuditEntry | None) -> HttpResponse:
    if entry:
        return HttpResponseRedirect(entry_url(page, entry))
    if response := repeated(page, request):
        return response
    page.message_user(request, _("Nothing changed."))
    return HttpResponseRedirect(request.get_full_path())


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


def confirm(
    page: ServiceAdmin,
    request: HttpRequest,
    rows: QuerySet[Any],
    title: Any,
    about: Any,
    act: Callable[..., AuditEntry | None],
) -> HttpResponse:
    """Asks for the reason behind a list's action, and then calls `act(by=, reason=)`."""
    form = ReasonForm(request.POST if "confirmed" in request.POST else None)
    if form.is_valid():
        return outcome(page, request, act(by=request.user, reason=form.cleaned_data["reason"]))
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
