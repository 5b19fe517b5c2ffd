"""Gives each moderator a different item of a queue. It saves work, and forbids no action."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.models import Reservation

# After this, an item that was left on a screen goes to the next moderator.
RESERVED_FOR = timedelta(minutes=5)


def reserved_by_others(queue: str, moderator: str) -> list[int]:
    held = Reservation.objects.using(alias()).filter(queue=queue, until__gt=timezone.now())
    return list(held.exclude(moderator=moderator).values_list("item", flat=True))


@writer
def reserve(queue: str, item: int, moderator: str) -> bool:
    """In place of their last. False if a colleague was quicker."""
    now, held = timezone.now(), Reservation.objects.filter(queue=queue)
    held.filter(Q(moderator=moderator) | Q(until__lte=now)).delete()
    mine = {"queue": queue, "moderator": moderator, "until": now + RESERVED_FOR}
    return bool(bulk.insert(Reservation, {"item": [item]}, mine, unique=["queue", "item"]))
