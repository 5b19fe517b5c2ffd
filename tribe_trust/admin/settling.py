"""A verdict from a proposition's page or from the review queue."""

from typing import Any

from django.http import HttpRequest

from tribe_trust import services
from tribe_trust.admin.subjects import Verdicts
from tribe_trust.models import AuditEntry, Proposition


def give_verdict(
    request: HttpRequest, proposition: Proposition, default_reason: str = ""
) -> AuditEntry | None:
    topic, posted = proposition.topic, request.POST
    Verdicts(Proposition.objects.filter(pk=proposition.pk)).hold(posted.get("seen", ""))
    how: dict[str, Any] = {"by": request.user, "reason": posted.get("reason", "").strip() or default_reason}
    if "unsettle" in posted:
        return services.unsettle(topic, proposition, **how)
    return services.settle(topic, proposition, posted.get("answer") or posted.get("rating", ""), **how)
