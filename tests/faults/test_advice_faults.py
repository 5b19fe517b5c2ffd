import os
import signal

import pytest

from consuasor_advice import queries, services
from consuasor_advice.models import Fit, Record
from tests.advice.conftest import World
from tribe_trust.common.jobs.waking import waker


def test_a_worker_killed_in_an_advice_rebuild_loses_nothing(site, broker, roadblock):
    world = World()
    services.record_experiences("coach", world.table(600))
    services.catch_up()
    before, old = world.stored_trust(), Fit.objects.get().version
    services.request_rebuild("coach")

    with roadblock(Record) as caught:
        worker = site.worker()
        waker.wake(2)
        caught()
        os.killpg(worker.pid, signal.SIGKILL)
        assert world.stored_trust() == pytest.approx(before, abs=1e-5)
        services.record_experiences("coach", world.table(20, seed=1))
    site.worker()
    site.settle_down()
    assert Fit.objects.get().version != old
    assert queries.funnel("coach").advised == 620
    assert world.stored_trust() == world.trust_from_scratch()


def test_workers_keep_a_fallback_through_one_later_order_and_end_it_on_many(site, broker):
    offers = [{"plan": "hat", "prior": 0}, {"plan": "cap", "prior": 1}]
    asking = {"adviser": "site", "goal": "kept"}

    def arm():
        site.settle_down()
        return services.rerank("shop", offers, advisee="ann", **asking)[0].arm

    services.save_domain("shop", holdout=0.5)
    firsts = [services.rerank("shop", offers, advisee=person, **asking)[0] for person in range(120)]
    caps = [each.token for each in firsts if each.plan == "cap"]
    clicked = caps[: len(caps) // 3]
    for first in firsts:
        services.record_stages(first.token, committed=first.plan == "hat" or first.token in clicked)
    site.worker()
    assert arm() == "fallback"
    services.record_stages(clicked[0], executed=True)
    assert arm() == "fallback"
    for token in clicked:
        services.record_stages(token, executed=True)
    assert arm() != "fallback"
    assert queries.holdout("shop").resumed
