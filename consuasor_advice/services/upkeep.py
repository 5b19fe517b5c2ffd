"""Refits on request, and those that time, a setting or a change in trust makes due."""

import time
from hashlib import sha256
from typing import Any

from consuasor_advice.conf import settings
from consuasor_advice.jobs import LEARN, PREFIX, REFIT
from consuasor_advice.models import Advisee, Domain, Experience, Fit
from consuasor_advice.queries.domains import domains, get_domain
from consuasor_advice.services.learning import refit_when_rested
from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, is_migrated, write, writer
from tribe_trust.common.jobs.queue import marks
from tribe_trust.models import Mark
from tribe_trust.queries import discounted_sources

# Old experiences fade, and silence says more as it goes on, so even a quiet domain is refitted this often.
STALE_SECONDS = 86_400
STALE_SECONDS_WHILE_WAITING = 3600


@writer
def request_rebuild(domain: Domain | str | None = None) -> None:
    """Have one domain, or all, refitted in the background."""
    chosen = domains(alias()) if domain is None else [get_domain(domain, using=alias())]
    jobs.mark(REFIT, [each.pk for each in chosen])


def rebuild(domain: Domain | str | None = None) -> None:
    """Refit now, in this process."""
    with jobs.postponed():
        request_rebuild(domain)
    catch_up()


def catch_up() -> None:
    """Do all pending work now, in this process, and refit every domain that has changed."""
    with jobs.postponed():
        schedule()
        _hurry()
        jobs.drain()
        # That may have changed whom `tribe_trust` distrusts.
        schedule()
        _hurry()
        jobs.drain()


def schedule() -> None:
    """It runs every few seconds and reads much, so it takes no write lock unless a refit is due."""
    pending = set(marks(REFIT).values_list("target", flat=True).distinct())
    if idle := [domain for domain in domains(alias()) if domain.pk not in pending]:
        discounted = discounted_sources()
        for domain in idle:
            if _is_stale(domain, discounted):
                with write():
                    refit_when_rested(domain.pk)


def after_migration(using: str, plan: Any = None, **kwargs: Any) -> None:
    """An upgrade drops what an earlier release had learned. Its marks go too, and refits take their place."""
    if plan and using == alias() and is_migrated():
        with write():
            Mark.objects.filter(job__startswith=PREFIX).exclude(job__in=(LEARN, REFIT)).delete()
            jobs.mark(REFIT, list(Domain.objects.using(using).filter(fit=None).values_list("pk", flat=True)))


def reporters_in(domain: Domain, discounted: dict[str, float] | None = None) -> dict[str, float]:
    """The domain's advisees whose reports count for less."""
    discounted = discounted_sources() if discounted is None else discounted
    wanted: bulk.Columns = {"domain": [domain.pk] * len(discounted), "key": list(discounted)}
    return {key: discounted[key] for (key,) in bulk.lookup(Advisee, wanted, ["key"])}


def basis(domain: Domain, reporters: dict[str, float]) -> str:
    """A digest of what a fit depends on, beside the experiences. A slight change in trust is no change."""
    versions = [each and each.version for each in (domain.actions, domain.goals)]
    weights = sorted((key, round(weight, 1)) for key, weight in reporters.items())
    described = repr((versions, settings().HALF_LIFE_DAYS, domain.expiry_seconds, weights))
    return sha256(described.encode()).hexdigest()


def _is_stale(domain: Domain, discounted: dict[str, float]) -> bool:
    experiences = Experience.objects.using(alias()).filter(domain=domain)
    fit = Fit.objects.using(alias()).filter(domain=domain).defer("model").first()
    if fit is None:
        return experiences.exists()
    now = time.time()
    # Advice that was given between these two times has expired since the fit.
    expired = [max(moment - domain.expiry_seconds, 0) for moment in (fit.started, now)]
    return (
        fit.basis != basis(domain, reporters_in(domain, discounted))
        or now - fit.started > (STALE_SECONDS_WHILE_WAITING if fit.funnel["waiting"] else STALE_SECONDS)
        or experiences.filter(outcome__isnull=True, timestamp__range=expired).exists()
    )


@writer
def _hurry() -> None:
    """Makes the refits that are pending, or that pending reports will ask for, due now."""
    reported = Advisee.objects.using(alias()).filter(pk__in=marks(LEARN).values("target"))
    waiting = marks(REFIT).filter(failures=0).values_list("target", flat=True).distinct()
    jobs.mark(REFIT, {*waiting, *reported.values_list("domain", flat=True).distinct()})
