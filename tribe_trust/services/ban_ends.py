"""Lifts the bans whose time is up."""

import time

from django.db.models import QuerySet

from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.jobs.queue import marks
from tribe_trust.jobs import BAN_END
from tribe_trust.models import Source
from tribe_trust.services.audit import Audit
from tribe_trust.services.standing import changing_standing, set_standing

AT_ONCE = 1000


def _due() -> QuerySet[Source]:
    return Source.objects.using(alias()).filter(banned_until__lte=time.time(), banned=True)


def schedule_ban_ends() -> None:
    if ids := list(
        _due().exclude(pk__in=marks(BAN_END).values("target")).values_list("pk", flat=True)[:AT_ONCE]
    ):
        jobs.mark(BAN_END, ids)


@writer
def end_bans(source_ids: list[int]) -> None:
    audit = Audit(None, "The ban has reached its end.")
    with changing_standing(source_ids, audit):
        # Asked again under the lock, since a moderator may just have made the ban longer.
        due = list(_due().filter(pk__in=source_ids).values_list("pk", flat=True))
        set_standing(due, "banned", False, audit)
        # Not logged, so that undoing this gives a ban that does not end again at once.
        Source.objects.filter(pk__in=due).update(banned_until=None)
