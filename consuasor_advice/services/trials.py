"""Starts and ends trials."""

import time

from consuasor_advice.jobs import refit_now
from consuasor_advice.models import Domain, Experience, Trial
from consuasor_advice.queries.domains import get_domain
from tribe_trust.common.db.transactions import alias, lock, writer


def lock_settings() -> None:
    """Hold every domain's settings and trials until the transaction ends."""
    lock("advice-domains", [0])


@writer
def restart_trial(domain: Domain | str) -> None:
    """Measure the gain afresh from now, which ends a fallback. The trial so far is kept as a past one."""
    lock_settings()
    domain = get_domain(domain, using=alias())
    start_trial(domain)
    refit_now([domain.pk])


def start_trial(domain: Domain) -> None:
    """With the domain's saved settings. Call it under `lock_settings`."""
    now, running = round(time.time(), 6), domain.trials.using(alias()).filter(ended=None)
    latest = Experience.objects.using(alias()).latest_in(domain)
    # A trial in which nothing was shown is not worth keeping.
    if latest.filter(timestamp__gte=domain.trial_started, arm__isnull=False).exists():
        running.update(ended=now)
    else:
        running.delete()
    domain.trial_started = now
    domain.save(update_fields=["trial_started"])
    if domain.is_measured:
        domain.trials.create(started=now, **{name: getattr(domain, name) for name in Trial.SETTINGS})
