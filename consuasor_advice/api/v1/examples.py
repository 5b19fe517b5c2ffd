"""Values with which the docs page's examples work for its reader."""

from consuasor_advice import tokens
from consuasor_advice.api import permissions
from consuasor_advice.models import Domain, Experience
from tribe_trust.common.api.base import ApiView


def examples(view: ApiView) -> dict[str, object]:
    """The last advice that the caller was given, since a member may list neither domains nor advisers."""
    mine = Experience.objects.filter(advisee__domain__in=Domain.objects.all(), advisee__key=view.me)
    if last := mine.last():
        ticket = tokens.ticket_of(last)
        (token,) = tokens.issue(last.domain, [ticket])
        return {"domain": last.domain.name, **ticket.offer._asdict(), "token": token, "tokens": [token]}
    domain = Domain.objects.first() if view.can(permissions.VIEW_DOMAINS) else None
    return {"domain": domain.name} if domain else {}
