"""Celery's tasks, which run the same jobs as the default worker."""

import time
from functools import partial

from benchmarks.interfaces.cases import Cases, Work, for_kinds, new
from benchmarks.interfaces.site import DOMAINS, Site, run_job
from consuasor_advice import services as advice
from consuasor_advice.tasks import rebuild
from tribe_trust import queries, services, signals
from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import write
from tribe_trust.jobs import EXPIRY
from tribe_trust.models import Event, Identifier
from tribe_trust.services import events
from tribe_trust.services.identifiers import schedule_expiry
from tribe_trust.tasks import drain, revise, tick


def when_idle(task, *arguments: object) -> Work:
    """So that what earlier cases left to do is not counted."""
    jobs.drain()
    return partial(task, *arguments)


def receiver(**arguments: object) -> None:
    """It does nothing, so that only the delivery is timed."""


def cases(site: Site) -> Cases:
    def delivering(signal) -> Work:
        def work() -> None:
            drain()
            signal.disconnect(receiver)
            assert not Event.objects.exists()

        return work

    def deliver_signals(objects: int) -> Work:
        topic = queries.get_topic(site.topic("vote").name)
        jobs.drain()
        signals.trust_changed.connect(receiver)
        changes = [(f"s{number % objects}", 0.5, 0.6) for number in range(site.size // 100)]
        with jobs.postponed(), write():
            events.record_changes("trust_changed", topic, "source", changes)
        return delivering(signals.trust_changed)

    def deliver_notices() -> Work:
        site.topic("flag")
        jobs.drain()
        signals.notice_created.connect(receiver)
        with jobs.postponed():
            services.ban(*(new() for _ in range(site.size // 100)), message="Spam")
        return delivering(signals.notice_created)

    def expire_identifiers() -> Work:
        seen = round(time.time()) - 1
        sources = [new() for _ in range(site.size // 20)]
        with jobs.postponed():
            services.record_identifiers(
                site.inputs.identifiers(sources) | {"time": [seen] * 2 * len(sources)}
            )
            Identifier.objects.filter(seen=seen).update(seen=0)
            schedule_expiry()
        return partial(run_job, EXPIRY, [0])

    def learn_a_report() -> Work:
        token = site.new_token()
        jobs.drain()
        with jobs.postponed():
            advice.record_stages(token, outcome=True)
        return drain

    def refit_domain(domain: str) -> Work:
        return when_idle(rebuild, site.domain(domain))

    return {
        **for_kinds(site, {"revise": lambda topic: when_idle(revise, topic.name)}),
        **{f"rebuild, {domain}": partial(refit_domain, domain) for domain in DOMAINS},
        "learn one report": learn_a_report,
        "deliver a hundredth as many signals": partial(deliver_signals, site.size),
        "the same, all about ten sources": partial(deliver_signals, 10),
        "deliver a hundredth as many notices": deliver_notices,
        "expire a tenth as many identifiers": expire_identifiers,
        "tick, idle": partial(when_idle, tick),
    }
