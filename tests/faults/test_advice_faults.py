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
