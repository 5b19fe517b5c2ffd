"""A host that copies `hidden_changed` into its own table ends up with exactly what we hold."""

import os
import signal
import subprocess

import pytest
from django.contrib.auth.models import Group

from config import servers
from tribe_trust import queries, services, signals
from tribe_trust.common import jobs
from tribe_trust.models import Event, Mark

CASES = [f"case{number}" for number in range(130)]
# The host's hidden posts are rows of `Group`.
RECEIVER = """
import os, random, sys, time
from pathlib import Path
from django.contrib.auth.models import Group
from config.servers import wait_until
from tribe_trust.signals import hidden_changed

folder = Path(__file__).parent

def first_time(name):
    return not (folder / name).exists() and not (folder / name).touch()

def copy(proposition, new, **_):
    {trouble}
    if new:
        Group.objects.get_or_create(name=proposition)
    else:
        Group.objects.filter(name=proposition).delete()

hidden_changed.connect(copy)
"""
SERVER = """
import time
from django.core.signals import request_finished, request_started
request_started.send(None)
request_finished.send(None)
time.sleep(90)
"""


@pytest.fixture
def cases(site, monkeypatch):
    """This process stands for a web worker, which stores signals and leaves them to the others."""
    monkeypatch.setattr(signals, "HEARD_BY_PARENT", {"hidden_changed"})
    with jobs.postponed():
        services.ensure_topic("flags", kind="flag")
        reports = {"source": ["reporter"] * len(CASES), "proposition": CASES, "answer": ["yes"] * len(CASES)}
        services.record_opinions("flags", reports)
        services.revise("flags")


def decide(cases, answer):
    with jobs.postponed():
        services.record_verdicts("flags", {"proposition": cases, "answer": [answer] * len(cases)})
        services.revise("flags")


def copied():
    return set(Group.objects.values_list("name", flat=True))


def until_delivered():
    def delivered():
        Mark.objects.filter(due__gt=0).update(due=0)
        return not Event.objects.exists()

    servers.wait_until(delivered, "the signals")


def test_a_server_that_is_killed_in_a_receiver_loses_nothing(site, cases):
    site.app(RECEIVER.format(trouble='proposition == "case60" and first_time("kill") and os.abort()'))
    decide(CASES, "yes")
    assert site.script("import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))" + SERVER).wait()
    assert queries.health()["undelivered_signals"] >= len(CASES) - len(copied()) > 0
    site.script(SERVER)
    until_delivered()
    assert copied() == set(CASES)


def test_a_server_restarts_in_a_slow_receiver(site, cases):
    site.app(RECEIVER.format(trouble='proposition == "case60" and first_time("slow") and time.sleep(90)'))
    decide(CASES, "yes")
    leaving = SERVER.replace("time.sleep(90)", "import sys; sys.stdin.read()")
    server = site.script(leaving, stdin=subprocess.PIPE)
    servers.wait_until((site.folder / "slow").exists, "the receiver")
    server.stdin.close()
    assert server.wait(30) == 0
    site.script(SERVER)
    until_delivered()
    assert copied() == set(CASES)


@pytest.mark.parametrize("failure", ["1 / 0", "sys.exit(1)"])
def test_a_receiver_that_fails_is_reported_and_called_again(site, cases, failure):
    trouble = f'proposition.endswith("7") and not (folder / "mended").exists() and {failure}'
    site.app(RECEIVER.format(trouble=trouble))
    decide(CASES, "yes")
    decide(["case7"], "no")
    site.script(SERVER, stderr=subprocess.DEVNULL)
    others = {case for case in CASES if not case.endswith("7")}
    servers.wait_until(lambda: copied() == others and queries.health()["failing"] == 13, "the other cases")
    health = queries.health()
    assert (health["healthy"], health["undelivered_signals"]) == (False, 14)
    assert "hidden_changed on 'flags'" in health["failures"][0]["error"]
    (site.folder / "mended").touch()
    until_delivered()
    assert copied() == set(CASES) - {"case7"}


def test_a_slow_hide_is_not_overtaken_by_the_unhide(site, cases):
    slow = 'new and first_time("hiding") and wait_until((folder / "go").exists, "the test")'
    site.app(RECEIVER.format(trouble=slow))
    decide(["case0"], "yes")
    site.script(SERVER)
    servers.wait_until((site.folder / "hiding").exists, "the hide")
    decide(["case0"], "no")
    assert site.script("from tribe_trust.common import jobs; jobs.drain(wait=False)").wait() == 0
    assert Event.objects.count() == 2
    (site.folder / "go").touch()
    until_delivered()
    assert copied() == set()


def test_cron_delivers_and_hears_of_a_change_of_kind(site, cases, settings):
    settings.TRIBE_TRUST = {"WORKER": "cron"}
    site.app(RECEIVER.format(trouble="pass"))
    decide(CASES, "yes")
    assert site.python("manage.py", "trust_revise", "--pending").wait() == 0
    assert copied() == set(CASES)
    services.configure_topic("flags", kind="vote")
    assert site.python("manage.py", "trust_revise", "--pending").wait() == 0
    assert copied() == set()


def test_celery_delivers_although_a_worker_is_killed(site, broker, cases):
    site.app(RECEIVER.format(trouble='proposition == "case60" and first_time("slow") and time.sleep(90)'))
    worker = site.worker()
    decide(CASES, "yes")
    servers.wait_until((site.folder / "slow").exists, "the receiver")
    os.killpg(worker.pid, signal.SIGKILL)
    decide(CASES[:70], "no")
    site.worker()
    site.settle_down()
    assert copied() == set(CASES[70:])


def test_an_async_receiver_hears_what_a_script_does_at_exit(site, cases):
    script = site.script(
        """
        from django.contrib.auth.models import Group
        from tribe_trust import signals
        from tribe_trust.common import jobs
        from tribe_trust.common.jobs import embedded

        async def copy(proposition, **_):
            await Group.objects.acreate(name=proposition)

        signals.hidden_changed.connect(copy)
        with jobs.postponed():
            services.settle("flags", "case0", "yes")
        embedded.GATHER_SECONDS = 60
        jobs.wake()
        """
    )
    assert script.wait() == 0
    assert copied() == {"case0"}
