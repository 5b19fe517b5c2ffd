"""Follows each report at once, by learning that person's own effects again."""

import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet

from consuasor_advice import limits
from consuasor_advice.jobs import LEARN, REFIT
from consuasor_advice.models import Advisee, Experience, Fit, Profile
from consuasor_advice.queries.domains import domains
from consuasor_advice.queries.learned import adaptive_for, learned_in
from consuasor_advice.queries.recorded import as_table
from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, write
from tribe_trust.common.jobs.queue import marks
from tribe_trust.queries import discounted_sources

if TYPE_CHECKING:
    from consuasor_advice.core.adaptive import Adaptive, Model
    from consuasor_advice.core.experiences import Experiences

# A write of more experiences than this asks for a refit. One about more people than this leaves their own
# effects to that refit too.
FEW = 50
PROFILES_AT_ONCE = 500
# A domain rests this many times as long as its refit took, so it takes a tenth of one worker at most.
REST = 9
# A shorter rest is not worth a delay.
SHORTEST_REST_SECONDS = 2
# Single reports start a refit once they come to this share of the domain,
REPORTS_SHARE = 0.02
# or to this many,
MOST_REPORTS = 1000
# or have waited this long.
LONGEST_WAIT_SECONDS = 600
# A refit writes this many of the profiles that it moved most,
MOST_MOVED = 100
# and any other that it moved by more than this, in log-odds.
NOTICEABLE = 0.02


def experiences_changed(domain_id: int, advisee_ids: Collection[int], experiences: int) -> None:
    if experiences > FEW:
        refit_when_rested(domain_id)
    if len(advisee_ids) <= FEW:
        jobs.mark(LEARN, advisee_ids)


def refit_when_rested(domain_id: int, *, reports: int | None = None) -> None:
    """With `reports`, it also waits until enough of them have come since the last refit."""
    delay, last = 0.0, Fit.objects.using(alias()).filter(domain=domain_id)
    for started, seconds, size in last.values_list("started", "seconds", "funnel__advised"):
        delay = started + (1 + REST) * seconds - time.time()
        if reports is not None:
            # Each report since the last refit has left a mark.
            enough = min(int(REPORTS_SHARE * size), MOST_REPORTS)
            if marks(REFIT).filter(target=domain_id)[:enough].count() + reports < enough:
                delay = max(delay, LONGEST_WAIT_SECONDS)
    jobs.mark(REFIT, [domain_id], delay=delay if delay > SHORTEST_REST_SECONDS else 0)


def learn(advisee_ids: list[int]) -> None:
    from consuasor_advice.core.experiences import read_experiences

    advisees = Advisee.objects.using(alias()).filter(pk__in=advisee_ids)
    for domain in domains(alias()).filter(pk__in=advisees.values("domain")):
        ids = dict(advisees.filter(domain=domain).values_list("key", "pk"))
        now = time.time()
        adaptive = adaptive_for(domain, discounted_sources(ids))
        table = as_table(domain, _latest_of(ids.values()))
        past = read_experiences(table, adaptive.actions, adaptive.goals, literal=True)
        save_profiles(packed_effects(adaptive, learned_in(domain).model, past, now), ids, now)
        refit_when_rested(domain.pk, reports=len(ids))


def _latest_of(advisee_ids: Collection[int]) -> QuerySet[Experience]:
    """Each advisee's latest experiences, up to the number that the model takes from one person."""
    stored = Experience.objects.using(alias())
    newest_first = stored.order_by("-id").values_list("id", flat=True)
    wanted = Q(pk__in=[])
    for advisee in advisee_ids:
        too_old = newest_first.filter(advisee=advisee)[limits.PERSONAL_EXPERIENCES :].first()
        wanted |= Q(advisee=advisee, id__gt=too_old or 0)
    return stored.filter(wanted)


def packed_effects(adaptive: "Adaptive", model: "Model", past: "Experiences", now: float) -> dict[str, bytes]:
    """The own effects of each of `past.advisees`, as a `Profile` stores them."""
    import numpy as np

    effects, owner = adaptive.personal(model, past, now)
    ends = np.bincount(owner, minlength=len(past.advisees)).cumsum()
    each = np.split(effects[np.argsort(owner, kind="stable")], ends)
    return {advisee: own.tobytes() for advisee, own in zip(past.advisees, each, strict=False)}


def worth_writing(effects: dict[str, bytes], ids: dict[str, int]) -> dict[str, int]:
    """Those of `ids` whose stored profile is out of date. A refit moves everyone's a little."""
    from consuasor_advice.core.adaptive.model import movement

    moved: dict[str, float] = {}
    for chunk in bulk.chunks(list(ids), PROFILES_AT_ONCE):
        wanted: bulk.Columns = {"advisee": [ids[key] for key in chunk]}
        stored = dict(bulk.lookup(Profile, wanted, ["advisee", "effects"]))
        moved |= {key: movement(stored.get(ids[key], b""), effects.get(key, b"")) for key in chunk}
    changed = sorted((key for key in moved if moved[key]), key=moved.__getitem__, reverse=True)
    noticeable = [key for key in changed[MOST_MOVED:] if moved[key] > NOTICEABLE]
    return {key: ids[key] for key in changed[:MOST_MOVED] + noticeable}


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
