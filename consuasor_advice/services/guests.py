"""Makes a guest's history their own when they sign in."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from consuasor_advice.guests import SESSION_KEY
from consuasor_advice.jobs import note_change
from consuasor_advice.models import Advisee, Domain, Experience, Merge
from consuasor_advice.offers import Key, party_key
from consuasor_advice.services.learning import experiences_changed
from consuasor_advice.tokens import Payload
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.keys import checked_key
from tribe_trust.common.people import USER_PREFIX, person_key
from tribe_trust.exceptions import InvalidInput

logger = logging.getLogger(__name__)


@writer
def merge_guest(guest: str, advisee: Key) -> int:
    """Make the guest's experiences and tokens this advisee's, in every domain. Returns how many moved."""
    guest, key = checked_key(guest, "guest"), party_key(advisee, "advisee")
    if guest.startswith(USER_PREFIX) or guest == key:
        raise InvalidInput("guest must be neither a user nor the advisee", "guest")
    Merge.objects.filter(advisee=guest).update(advisee=key)
    Merge.objects.create(guest=guest, advisee=key, timestamp=time.time())
    moved = 0
    # Naming the domains lets the index on (domain, key) be used.
    for row in Advisee.objects.using(alias()).filter(domain__in=Domain.objects.values("id"), key=guest):
        [into] = bulk.ids_for(Advisee, [key], {"domain": row.domain_id})
        count = Experience.objects.filter(advisee=row).update(advisee=into)
        row.delete()
        experiences_changed(row.domain_id, [into], count)
        note_change(row.domain_id, count)
        moved += count
    return moved


def signed_in(request: Any, user: Any, **kwargs: Any) -> None:
    if guest := getattr(request, "session", {}).pop(SESSION_KEY, None):
        try:
            merge_guest(guest, person_key(user))
        except Exception:
            logger.exception("A guest's advice could not be merged, and they are signed in without it")


def as_merged(payloads: Sequence[Payload]) -> list[Payload]:
    """Each payload with the advisee that its guest next became, if any. A shared device has many in turn."""
    wanted: bulk.Columns = {"guest": sorted({payload.offer.advisee for payload in payloads})}
    merges = sorted(bulk.lookup(Merge, wanted, ["timestamp", "guest", "advisee"]))

    def merged(payload: Payload) -> Payload:
        for moment, guest, advisee in merges:
            if guest == payload.offer.advisee and moment >= payload.time:
                return payload._replace(offer=payload.offer._replace(advisee=advisee))
        return payload

    return list(map(merged, payloads))
