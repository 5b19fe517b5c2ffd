"""Verdicts from a page, which a colleague may have overtaken."""

import hashlib
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from tribe_trust import services
from tribe_trust.admin import wording
from tribe_trust.exceptions import Conflict
from tribe_trust.fields import VALUE_FIELDS
from tribe_trust.models import AuditEntry, Proposition
from tribe_trust.models.facts import stated_value


def verdict_seen(value: dict[str, Any]) -> str:
    """What a form says of the verdict that its page showed. It is empty for none."""
    cells = [(name, cell if isinstance(cell, str) else float(cell)) for name, cell in sorted(value.items())]
    return hashlib.sha256(repr(cells).encode()).hexdigest()[:16] if cells else ""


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
    before = stated_value([entry.before.get(name) for name in VALUE_FIELDS]) if entry else {}
    if before and verdict_seen(before) != posted.get("seen", ""):
        text = _("“%(name)s” was settled as “%(answer)s” in the meantime, so that verdict stands.")
        raise Conflict(text % {"name": proposition.key, "answer": wording.said(before)})
    return entry
