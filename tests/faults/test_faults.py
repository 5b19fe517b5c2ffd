"""After each fault, every acknowledged write is there once, and the results equal a clean rebuild."""

import os
import signal
import socket
import threading
import time

import pytest
import redis
from celery import current_app
from django.db import connection

from config import servers
from tests.faults.writers import ROUNDS, WRITERS
from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.common.jobs import waking
from tribe_trust.models import Fit, Mark, Opinion, Result, SourceScore


def vote(count, prefix="new"):
    for number in range(count):
        services.cast("t", f"{prefix}{number}", f"p{number % 7}", "a")


def votes(prefix="new"):
    return Opinion.objects.filter(source__key__startswith=prefix).count()


@pytest.mark.parametrize("table", [Result, SourceScore], ids=["live", "refit"])
def test_a_worker_is_killed_mid_task(site, broker, roadblock, same_as, table):
    worker = site.worker()
    with roadblock(table) as caught:
        vote(10)
        caught()
        assert Fit.objects.get().version == 1
        os.killpg(worker.pid, signal.SIGKILL)
    assert Mark.objects.exists()
    site.worker()
    site.beat()
    servers.wait_until(lambda: Fit.objects.get().version > 1, "beat to pick the work up")
    site.settle_down()
    assert votes() == 10
    same_as("t")


def test_the_broker_stops_and_comes_back(site, broker_port, same_as, caplog):
    with servers.redis(broker_port):
        site.worker()
        vote(3, "before")
        site.settle_down()
    vote(10)
    servers.wait_until(lambda: "could not be woken" in caplog.text, "the warning")
    assert votes() == 10
    with servers.redis(broker_port):
        site.settle_down()
    assert votes() == 10
    same_as("t")


def test_the_broker_accepts_and_never_answers(site, broker_port, same_as, caplog, monkeypatch):
    publishers, publish = [], waking.publish
    monkeypatch.setattr(waking, "QUIET_SECONDS", 600)
    monkeypatch.setattr(
        waking, "publish", lambda *given: (publishers.append(threading.current_thread()), publish(*given))
    )
    with socket.create_server(("127.0.0.1", broker_port)):
        vote(1, "first")
        servers.wait_until(lambda: "could not be woken" in caplog.text, "the publish to time out")
        vote(20)
    assert len(publishers) == 1
    assert threading.current_thread() not in publishers
    jobs.drain()
    assert votes() == 20
    same_as("t")


def test_tasks_are_delivered_twice(site, broker, same_as):
    vote(10)
    with current_app.connection_for_write() as own:
        for number, name in enumerate(["revise", "drain", "tick"]):
            for _ in range(2):
                current_app.send_task(f"tribe_trust.tasks.{name}", task_id=f"same-{number}", connection=own)
    site.worker()
    site.settle_down()
    assert votes() == 10
    same_as("t")


def test_the_database_drops_a_workers_connection(site, broker, roadblock, same_as):
    site.worker()
    with roadblock(Result) as caught, connection.cursor() as cursor:
        vote(10)
        cursor.execute("SELECT pg_terminate_backend(%s)", [caught()])
    vote(5, "after")
    site.settle_down()
    assert (votes(), votes("after")) == (10, 5)
    same_as("t")


def test_an_import_is_killed(site, broker, roadblock, same_as, tmp_path):
    file = tmp_path / "votes.csv"
    file.write_text(
        "source,proposition,answer\n" + "".join(f"new{n % 50},q{n // 50},a\n" for n in range(2000))
    )
    command = ["manage.py", "trust_import", file, "--topic", "t"]
    with roadblock(Mark) as caught:
        importer = site.python(*command)
        caught()
        importer.kill()
    assert votes() == 0
    site.worker()
    assert site.python(*command).wait() == 0
    site.settle_down()
    assert votes() == 2000
    same_as("t")


def test_one_proposition_fails_for_ever(site, broker, same_as):
    table = Result._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT poison CHECK (key <> 'p3') NOT VALID")
        try:
            before = queries.result("t", "p2").opinions
            vote(14)
            site.worker()
            site.beat()
            servers.wait_until(queries.source_scores("t", ["new2"]).exists, "a refit of the rest")
            assert queries.result("t", "p2").opinions == before + 2
            assert "poison" in queries.health()["failures"][0]["error"]
        finally:
            cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT poison")
    site.settle_down()
    assert votes() == 14
    same_as("t")


def test_a_task_that_the_time_limit_kills_is_counted_and_set_aside(site, broker, roadblock):
    site.worker("--time-limit=1.5")
    with roadblock(Fit):
        services.request_refit("t")
        servers.wait_until(lambda: waking.waker.wake() or queries.health()["failures"], "the failure to show")
        assert "time limit" in queries.health()["failures"][0]["error"]


def test_the_waker_fails_over_to_the_second_broker(broker, monkeypatch):
    dead = servers.redis_url(servers.free_port())
    monkeypatch.setenv("CELERY_BROKER_URL", f"{dead};{broker}")
    waking.publish(current_app, 2)
    assert redis.from_url(broker).llen("celery") == 2


def test_the_waker_uses_the_hosts_celery_app_from_any_thread(site, broker):
    site.configure("import os; CELERY_BROKER_URL = os.environ.pop('CELERY_BROKER_URL', None)")
    script = site.script(
        """
        import threading
        from config.celery import app
        from tribe_trust.common.jobs.waking import waker

        def wake():
            # A blank app would publish to a default broker, so that is ruled out first.
            if waker.celery_app() is app:
                services.request_refit("t")

        threading.Thread(target=wake).start()
        """
    )
    assert script.wait() == 0
    assert redis.from_url(broker).llen("celery") == 1


def check_writers():
    assert votes("w") == WRITERS * ROUNDS
    assert votes("shared") == WRITERS + 1
    assert queries.result("t", "hot").opinions == WRITERS * ROUNDS + 1


def test_sixteen_writers_during_a_refit(site, broker, same_as):
    site.worker()
    services.request_refit("t")
    writers = site.python("-m", "tests.faults.writers")
    while writers.poll() is None:
        services.revise("t")
        time.sleep(0.2)
    assert writers.returncode == 0
    site.settle_down()
    check_writers()
    same_as("t")


def test_sixteen_writers_without_workers_meet_no_locked_database(site):
    services.create_topic("t", answers=["a", "b", "c"])
    assert site.python("-m", "tests.faults.writers").wait() == 0
    check_writers()
    assert queries.health()["failures"] == []
