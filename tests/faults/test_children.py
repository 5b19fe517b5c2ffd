"""A large refit runs in a child process, so the host's memory, forks and exits never wait for it."""

import os
import signal
import subprocess
import textwrap
from urllib.request import urlopen

import pytest
from django.contrib.auth.models import Group, User
from django.db import connection

from config import servers
from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.models import Fit, Mark, Opinion
from tribe_trust.queries import sizes

SERVER = """
import os, sys, time
from django.core.signals import request_finished, request_started
from config.servers import wait_until
from tribe_trust.common.jobs import children
from tribe_trust.models import Mark

children.LARGE_ROWS = 100
request_started.send(None)
request_finished.send(None)
"""


@pytest.fixture
def pending(site, crowd):
    """A topic "t" that waits for its first refit."""
    with jobs.postponed():
        services.create_topic("t")
        services.record_opinions("t", crowd()[0])
        services.request_refit("t")
    Mark.objects.exclude(job="refit").delete()


@pytest.fixture
def slow_fits(site):
    """Each refit, in whichever process, notes that process's id and then waits until it is released."""
    site.app(
        f"""
        import os
        from config.servers import wait_until
        from tribe_trust.services import refit

        def load_whole(*arguments, load=refit.load_whole):
            with open("{site.folder}/fitting", "a") as file:
                print(os.getpid(), file=file)
            wait_until(lambda: os.path.exists("{site.folder}/released"), "the test")
            return load(*arguments)

        refit.load_whole = load_whole
        """
    )

    class Fits:
        def processes(self, count=1):
            servers.wait_until(lambda: len(site.lines("fitting")) >= count, "a refit")
            return list(map(int, site.lines("fitting")))

        def release(self):
            (site.folder / "released").touch()

    yield Fits()
    Fits().release()


def serve(site, code, **options):
    return site.script(SERVER + textwrap.dedent(code), **options)


def test_a_topics_size_counts_opinions_and_silent_propositions_up_to_the_limit(db):
    topic = services.create_topic("t", answers=["a", "b"])
    services.record_opinions("t", {"source": list("xyz"), "proposition": ["p"] * 3, "answer": ["a"] * 3})
    services.add_propositions("t", ["silent"])
    assert [sizes.of_topics([topic.pk], most) for most in (2, 100)] == [2, 4]


def test_a_refit_outlives_the_server_that_started_it(site, pending, slow_fits, same_as):
    server = serve(site, "sys.stdin.read()", stdin=subprocess.PIPE)
    assert slow_fits.processes() != [server.pid]
    server.stdin.close()
    assert server.wait(30) == 0
    slow_fits.release()
    servers.wait_until(lambda: not Mark.objects.exists(), "the child")
    same_as("t")


@pytest.mark.parametrize("worker", ["sync", "gevent"])
def test_gunicorn_recycles_its_worker_during_a_refit(site, pending, slow_fits, same_as, worker):
    if worker == "gevent":
        pytest.importorskip("gevent")
    with (site.folder / "host_code.py").open("a") as code:
        code.write("from tribe_trust.common.jobs import children\nchildren.LARGE_ROWS = 100\n")
    address = site.server("--max-requests=3", f"--worker-class={worker}")
    for turn in range(7):
        assert urlopen(f"{address}/admin/login/", timeout=25).status == 200
        if turn == 0:
            slow_fits.processes()
    slow_fits.release()
    servers.wait_until(lambda: not Mark.objects.exists(), "the child")
    assert len(slow_fits.processes()) == 1
    same_as("t")


def test_a_child_syncs_a_large_bound_table(site):
    site.app(
        """
        from django.db.models import Value
        from tribe_trust.binding import bind

        bind("auth.User", topic="b", kind="vote", source="pk", subject="last_name", answer=Value("yes"))
        """
    )
    User.objects.bulk_create(User(username=number, last_name=number % 7) for number in range(150))
    waiting = """
        from tribe_trust.common.jobs.embedded import embedded
        from tribe_trust.models import Sync

        wait_until(Sync.objects.filter(finished_at__isnull=False).exists, "the sync")
        assert "sync" in embedded.children.supervisors and embedded.children.can_start
        """
    assert site.script('queries.get_topic("b")').wait() == 0
    assert serve(site, waiting).wait() == 0
    assert Opinion.objects.count() == 150


def test_a_child_that_is_killed_is_replaced(site, pending, slow_fits, same_as):
    serve(site, "time.sleep(90)")
    os.kill(slow_fits.processes()[0], signal.SIGKILL)
    assert len(set(slow_fits.processes(2))) == 2
    assert queries.health()["healthy"]
    slow_fits.release()
    servers.wait_until(lambda: not Mark.objects.exists(), "the second child")
    same_as("t")


def test_the_server_refits_by_itself_if_a_child_would_have_other_settings(site, pending, slow_fits):
    slow_fits.release()
    changed = "from django.conf import settings; settings.TRIBE_TRUST = {'REFIT_SECONDS': 5}\n"
    server = site.script(
        changed + SERVER + "wait_until(lambda: not Mark.objects.exists(), 'the refit')",
        stderr=subprocess.PIPE,
    )
    assert b"a child could not start" in server.communicate()[1]
    assert slow_fits.processes() == [server.pid]


def test_a_script_waits_for_its_child_and_hears_what_that_found(site, pending):
    script = site.script(
        """
        import atexit, threading
        from config.servers import wait_until
        from tribe_trust import signals
        from tribe_trust.common.jobs import children
        from tribe_trust.common.jobs.embedded import embedded

        children.LARGE_ROWS, heard = 100, set()
        signals.trust_changed.connect(lambda source, **_: heard.add(source), weak=False)
        atexit.register(lambda: print(len(heard), embedded.children.can_start))
        services.request_refit("t")
        wait_until(lambda: embedded.children.supervisors, "a child")
        """,
        stdout=subprocess.PIPE,
    )
    assert script.communicate()[0].split() == [b"12", b"True"]
    assert not Mark.objects.exists()


def test_a_fork_inside_a_transaction_does_not_wait_for_the_worker(site, pending, slow_fits):
    script = site.script(
        """
        import os, sys
        from django.db import transaction

        services.request_refit("t")
        sys.stdin.readline()
        with transaction.atomic():
            services.cast("t", "parent", "p1", "a")
            if not os.fork():
                os._exit(0)
            print(os.wait()[1], flush=True)
        """,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    assert slow_fits.processes() == [script.pid]
    script.stdin.close()
    assert script.stdout.readline() == b"0\n"
    slow_fits.release()
    assert script.wait() == 0


def test_a_child_that_is_forked_while_the_worker_writes_can_write(site, pending):
    script = site.script(
        """
        import os, time
        from django.contrib.auth.models import Group
        from django.db import connections
        from config.servers import wait_until
        from tribe_trust.common.db import forks
        from tribe_trust.common.db.transactions import write
        from tribe_trust.services import refit

        forks.FORK_WAIT_SECONDS, steps = 60, []

        def write_until_told(topic_ids):
            while "stop" not in steps:
                with write():
                    steps.append(time.sleep(0.02))
                time.sleep(0.02)

        refit.refit_topics = write_until_told
        services.request_refit("t")
        wait_until(lambda: steps, "the worker")
        for number in range(5):
            connections.close_all()
            if not os.fork():
                Group.objects.create(name=number)
                os._exit(0)
            os.wait()
            time.sleep(0.025)
        steps.append("stop")
        """
    )
    assert script.wait(80) == 0
    assert Group.objects.count() == 5


def test_a_forked_child_does_not_keep_the_lock_of_a_parent_that_died(site, pending, slow_fits):
    script = site.script(
        """
        import os, sys

        services.request_refit("t")
        sys.stdin.readline()
        if not os.fork():
            sys.stdin.read()
        os._exit(0)
        """,
        stdin=subprocess.PIPE,
    )
    slow_fits.processes()
    with script.stdin:
        os.write(script.stdin.fileno(), b"\n")
        script.wait()
        servers.wait_until(lambda: jobs.drain(wait=False) and not Mark.objects.exists(), "the lock", 20)
    assert Fit.objects.get().version == 1


def test_the_worker_leaves_the_interpreter_as_it_is(site, pending, slow_fits):
    state = "print(gc.get_threshold(), sys.getswitchinterval(), len(warnings.filters), flush=True)"
    server = serve(
        site,
        f"import gc, warnings\n{state}\nsys.stdin.read()\n{state}",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    slow_fits.processes()
    server.stdin.close()
    assert server.stdout.readline() == server.stdout.readline()


@pytest.mark.parametrize("options", ["", "parallel=2"])
def test_a_test_run_that_needs_no_database_starts_no_worker_on_the_real_one(site, pending, options):
    case = """
        import threading
        from django.test import SimpleTestCase

        class Page(SimpleTestCase):
            def test_page(self):
                self.client.get("/admin/login/nowhere")
                assert "tribe-trust-worker" not in [each.name for each in threading.enumerate()]

        class Other(Page):
            pass
        """
    (site.folder / "host_cases.py").write_text(textwrap.dedent(case))
    run = f"from django.core.management import call_command; call_command('test', 'host_cases', {options})"
    assert site.script(run).wait() == 0
    assert Mark.objects.exists()


def test_a_sqlite_database_may_be_named_by_a_uri(site, pending):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite has URIs")
    site.configure("DATABASES['default']['NAME'] = f\"file:{DATABASES['default']['NAME']}?mode=rw\"")
    assert serve(site, "wait_until(lambda: not Mark.objects.exists(), 'the refit', 30)").wait() == 0
    assert Fit.objects.get().version == 1


def test_a_refit_needs_only_one_of_the_pools_connections(site, pending):
    pytest.importorskip("psycopg_pool")
    if connection.vendor != "postgresql":
        pytest.skip("only PostgreSQL has a pool")
    pool = {"pool": {"min_size": 1, "max_size": 1, "timeout": 5}}
    site.configure(f"DATABASES['default'].update(CONN_MAX_AGE=0, OPTIONS={pool})")
    assert site.script("services.revise('t')").wait() == 0


def test_under_gevent_a_wait_for_a_lock_lets_its_holder_go_on(site, pending):
    pytest.importorskip("gevent")
    code = """
        from gevent import monkey; monkey.patch_all()
        import django, gevent; django.setup()
        from tribe_trust import services
        from tribe_trust.common.jobs.queue import JOBS
        from tribe_trust.models import Topic

        with JOBS["refit"].hold(Topic.objects.get().pk, wait=True):
            other = gevent.spawn(services.revise, "t")
            gevent.sleep(2)
            assert not other.ready()
        other.get()
        """
    assert site.python("-c", textwrap.dedent(code)).wait(60) == 0
