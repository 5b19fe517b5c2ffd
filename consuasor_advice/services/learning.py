"""Follows each report at once, by learning that person's own effects again."""

import time
from collections.abc import Collection
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from django.db.models import Q

from consuasor_advice import limits
from consuasor_advice.jobs import LEARN, REFIT
from consuasor_advice.models import Advisee, Experience, Fit, Profile
from consuasor_advice.queries.domains import domains
from consuasor_advice.queries.learned import adaptive_for, learned_in
from consuasor_advice.queries.recorded import as_table
from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, write
from tribe_trust.queries import discounted_sources

if TYPE_CHECKING:
    from consuasor_advice.core.adaptive import Adaptive, Model
    from consuasor_advice.core.experiences import Experiences

# A write about more people than this is left to a refit.
FEW_PEOPLE = 50
PROFILES_AT_ONCE = 500
# A domain rests this many times as long as its refit took, so it takes a tenth of one worker at most.
REST = 9
# A shorter rest is not worth a delay.
SHORTEST_REST_SECONDS = 2


def experiences_changed(domain_id: int, advisee_ids: Collection[int]) -> None:
    if len(advisee_ids) > FEW_PEOPLE:
        refit_when_rested(domain_id)
    else:
        jobs.mark(LEARN, advisee_ids)


def refit_when_rested(domain_id: int) -> None:
    last = bulk.lookup(Fit, {"domain": [domain_id]}, ["started", "seconds"])
    delay = sum(started + (1 + REST) * seconds - time.time() for started, seconds in last)
    jobs.mark(REFIT, [domain_id], delay=delay if delay > SHORTEST_REST_SECONDS else 0)


def learn(advisee_ids: list[int]) -> None:
    from consuasor_advice.core.experiences import read_experiences

    advisees = Advisee.objects.using(alias()).filter(pk__in=advisee_ids)
    for domain in domains(alias()).filter(pk__in=advisees.values("domain")):
        ids = dict(advisees.filter(domain=domain).values_list("key", "pk"))
        now, stored = time.time(), Experience.objects.using(alias())
        latest = stored.order_by("-id").values_list("id", flat=True)
        oldest = [
            (pk, latest.filter(advisee=pk)[limits.PERSONAL_EXPERIENCES :].first()) for pk in ids.values()
        ]
        own = reduce(or_, (Q(advisee=pk, id__gt=before or 0) for pk, before in oldest), Q(pk__in=[]))
        past = read_experiences(as_table(domain, stored.filter(own)))
        adaptive = adaptive_for(domain, discounted_sources(ids))
        save_profiles(packed_effects(adaptive, learned_in(domain).model, past, now), ids, now)
        refit_when_rested(domain.pk)


def packed_effects(adaptive: "Adaptive", model: "Model", past: "Experiences", now: float) -> dict[str, bytes]:
    """For each of `past.advisees`."""
    import numpy as np

    effects, owner = adaptive.personal(model, past, now)
    ends = np.bincount(owner, minlength=len(past.advisees)).cumsum()
    each = np.split(effects[np.argsort(owner, kind="stable")], ends)
    return {advisee: own.tobytes() for advisee, own in zip(past.advisees, each, strict=False)}


def save_profiles(effects: dict[str, bytes], ids: dict[str, int], as_of: float) -> None:
    """In short transactions. It passes over whoever has been deleted, or learned again since `as_of`."""
    for chunk in bulk.chunks(sorted(ids, key=ids.__getitem__), PROFILES_AT_ONCE):
        with write():
            present = Advisee.objects.using(alias()).filter(pk__in=[ids[key] for key in chunk])
            due = present.exclude(profile__as_of__gt=as_of).order_by("pk").values_list("pk", "key")
            columns = bulk.as_columns(
                ("advisee", "effects"), ((pk, effects.get(key, b"")) for pk, key in due)
            )
            bulk.insert(Profile, columns, {"as_of": as_of}, unique=["advisee"], update=True)
