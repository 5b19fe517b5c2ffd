"""Verdicts from a page, which a colleague may have overtaken."""

import hashlib
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from tribe_trust import services
from tribe_trust.admin import wording
from tribe_trust.exceptions import Conflict
from tribe_trust.fields import NUMBER_FIELDS
from tribe_trust.models import AuditEntry, Proposition


def verdict_seen(fields: dict[str, Any]) -> str:
    """What a form says of the verdict that its page showed. It is empty for none."""
    cells = [fields.get("answer", ""), *(fields.get(name) for name in (*NUMBER_FIELDS, "timestamp"))]
    # A number may have been logged as 3 and stored as 3.0.
    text = repr([float(cell) if isinstance(cell, int) else cell for cell in cells])
    return hashlib.sha256(text.encode()).hexdigest()[:16] if fields else ""


def give_verdict(
    request: HttpRequest, proposition: Proposition, default_reason: str = ""
) -> AuditEntry | None:
    """Call it inside `refusable`, which takes the write back if the page was stale."""
    topic, posted = proposition.topic, request.POST
    how: dict[str, Any] = {"by": request.user, "reason": posted.get("reason", "").strip() or default_reason}
    if "unsettle" in posted:
        entry = services.unsettle(topic, proposition, **how)
    else:
        entry = services.settle(topic, proposition, posted.get("answer") or posted.get("rating", ""), **how)
    if entry and entry.before and verdict_seen(entry.before) != posted.get("seen", ""):
        text = _("“%(name)s” was settled as “%(answer)s” in the meantime, so that verdict stands.")
        raise Conflict(text % {"name": proposition.key, "answer": wording.verdict(topic, entry.before)})
    return entry
