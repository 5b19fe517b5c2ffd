"""With default settings the work gets done, in real processes, with no broker, cron or further write."""

import subprocess
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from django.db import connection

from config import servers
from consuasor_advice import queries as advice
from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.models import Mark


def test_a_script_reads_its_own_writes_and_finishes_the_rest_before_it_exits(site, same_as):
    script = site.script(
        """
        import os, threading
        from tribe_trust import signals

        learners = set()
        signals.trust_changed.connect(lambda **_: learners.add(threading.current_thread()), weak=False)
        services.create_topic("t", answers=["yes", "no"])
        services.cast("t", "a", "p", "yes")
        assert queries.result("t", "p").answer == "yes"
        services.cast("t", "b", "p", "no")
        services.ban("a")
        assert queries.result("t", "p").answer == "no"
        services.settle("t", "p", "yes")
        assert queries.result("t", "p").status == "settled"
        assert threading.main_thread() not in learners

        size = range(3000)
        table = {"source": [f"s{n % 30}" for n in size], "proposition": [f"q{n // 5}" for n in size]}
        services.record_opinions("t", table | {"answer": ["yes"] * len(size)})
        advice.save_domain("d")
        offer = {name: [f"{name}{n % 99}" for n in size] for name in ("adviser", "advisee", "goal", "plan")}
        advice.record_experiences("d", offer)
        """
    )
    assert script.wait() == 0
    assert not Mark.objects.exists()
    assert (queries.results("t").count(), advice.funnel("d").advised) == (601, 3000)


def test_the_worker_imports_nothing_of_ours_beside_a_request(site):
    script = site.script(
        """
        import sys
        from tribe_trust.common.jobs.embedded import embedded

        embedded.wake()
        assert {"tribe_trust.core.methods", "consuasor_advice.core.adaptive"} <= sys.modules.keys()
        """
    )
    assert script.wait() == 0


def test_a_forked_child_has_a_worker_of_its_own(site):
    script = site.script(
        """
        import os, sys
        from django.db import connections

        services.create_topic("t", answers=["yes", "no"])
        services.cast("t", "parent", "p", "yes")
        connections.close_all()
        if not os.fork():
            services.cast("t", "child", "p", "yes")
            services.request_refit("t")
            sys.exit()
        os._exit(os.wait()[1])
        """
    )
    assert script.wait() == 0
    assert queries.source_scores("t").count() == 2


def test_a_server_takes_over_from_a_process_that_was_killed_in_a_refit(site, crowd, same_as):
    with jobs.postponed():
        services.create_topic("t")
        services.record_opinions("t", crowd()[0])
    doomed = site.script(
        """
        import time
        from tribe_trust.services import refit

        refit.load_whole = lambda *_: print("refitting", flush=True) or time.sleep(60)
        services.request_refit("t")
        """,
        stdout=subprocess.PIPE,
    )
    assert doomed.stdout.readline() == b"refitting\n"
    doomed.kill()
    address = site.server("--preload", "--workers=2")
    with pytest.raises(HTTPError):
        urlopen(f"{address}/no-such-page/")
    servers.wait_until(lambda: not Mark.objects.exists(), "the server's worker")
    same_as("t")


def test_on_sqlite_the_hosts_own_transactions_wait_for_ours_and_do_not_fail(site):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite has one lock")
    services.create_topic("t", answers=["yes", "no"])
    script = site.script(
        """
        from concurrent.futures import ThreadPoolExecutor
        from django.contrib.auth.models import Group

        def act(n):
            services.cast("t", f"s{n}", f"p{n % 5}", "yes")
            Group.objects.update_or_create(name=f"g{n}")

        list(ThreadPoolExecutor(4).map(act, range(60)))
        """
    )
    assert script.wait() == 0
    assert sum(queries.results("t").values_list("opinions", flat=True)) == 60
