import io
import time

import pytest
from django.core import checks
from django.core.management import CommandError, call_command

from tribe_trust import queries, services, tasks
from tribe_trust.common import jobs
from tribe_trust.common.jobs.queue import JOBS
from tribe_trust.common.jobs.waking import waker
from tribe_trust.models import Mark

pytestmark = pytest.mark.django_db

batches = []


def handle(targets):
    if 13 in targets:
        raise RuntimeError("unlucky")
    batches.append(targets)


@pytest.fixture
def job(monkeypatch):
    batches.clear()
    monkeypatch.setitem(JOBS, "test", jobs.Job(name="test", run=f"{__name__}.handle", batch=8))
    return "test"


def run(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def test_a_burst_on_one_target_collapses(job):
    for _ in range(300):
        jobs.mark(job, [1])
    jobs.drain()
    assert batches == [[1]]


def test_a_failing_target_is_set_aside_reported_and_retried_later(job, caplog):
    jobs.mark(job, range(20))
    jobs.drain()
    assert sorted(target for batch in batches for target in batch) == [
        each for each in range(20) if each != 13
    ]
    assert "unlucky" in caplog.text
    first = Mark.objects.get()
    Mark.objects.update(due=0)
    jobs.drain()
    second = Mark.objects.get()
    assert (second.failures, second.created) == (2, first.created)
    assert second.due > first.due
    assert queries.health()["failures"] == [
        {"job": job, "target": 13, "failures": 2, "error": "RuntimeError('unlucky')"}
    ]
    with pytest.raises(CommandError, match="failing"):
        run("trust_status")


def test_health_tells_a_backlog_from_work_that_nobody_drains(job):
    jobs.mark(job, [1, 2])
    jobs.mark(job, [3], delay=60)
    assert "Backlog: 2" in run("trust_status")
    Mark.objects.update(created=time.time() - 3600)
    assert not queries.health()["healthy"]


@pytest.mark.parametrize(
    "refit",
    [
        lambda: run("trust_revise"),
        lambda: run("trust_revise", "--topic", "t"),
        lambda: run("trust_revise", "--background") + run("trust_revise", "--pending"),
        lambda: tasks.revise("t"),
        lambda: tasks.tick(),
    ],
    ids=["all", "topic", "cron", "task", "beat"],
)
def test_each_way_to_refit(refit, crowd, same_as):
    services.create_topic("t")
    services.record_opinions("t", crowd()[0])
    refit()
    same_as("t")
    assert not waker.wanted
    assert "t: 20" in run("trust_status")


def test_an_unknown_topic_is_a_message():
    with pytest.raises(CommandError, match="no topic 'nope'"):
        run("trust_revise", "--topic", "nope")


def test_a_crowded_proposition_is_left_to_the_worker_but_its_verdict_is_not(monkeypatch):
    monkeypatch.setattr("tribe_trust.services.opinions.VOTE_OPINIONS", 1)
    services.create_topic("t", answers=["a", "b"])
    services.cast("t", "s", "p", "a")
    services.cast("t", "other", "p", "b")
    assert queries.with_staleness(queries.results("t")).values_list("stale", "opinions").get() == (True, 1)
    Mark.objects.update(due=0)
    jobs.drain()
    assert queries.result("t", "p").opinions == 2
    services.settle("t", "p", "b")
    assert queries.result("t", "p").status == "settled"


@pytest.mark.parametrize(
    ("setting", "code"),
    [
        ({"WORKER": "rq"}, "E001"),
        ({"WROKER": "cron"}, "E001"),
        ([], "E001"),
        ({"ACCESS": "os.sep"}, "E004"),
        ({"TRIBE": {"kappa": -1}}, "E002"),
    ],
)
def test_a_wrong_setting_fails_a_system_check(settings, setting, code):
    settings.TRIBE_TRUST = setting
    assert f"tribe_trust.{code}" in [message.id for message in checks.run_checks()]
