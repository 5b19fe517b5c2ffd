"""Real workers and a real broker, on the test's own database."""

import os
import shutil
import signal
import sys
import textwrap
from contextlib import ExitStack, contextmanager

import pytest
from django.db import connection, connections

from config import servers
from config.stack import CELERY
from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.common.jobs.waking import waker
from tribe_trust.models import Change, Mark


class Site:
    """Starts processes of a site that shares the test's database and `TRIBE_TRUST` setting."""

    def __init__(self, stack, settings, folder):
        self.stack, self.settings, self.folder = stack, settings, folder
        self.more_settings = ""

    def configure(self, code):
        """Adds to the settings of the processes that start from now on."""
        self.more_settings += textwrap.dedent(code) + "\n"

    def app(self, code):
        """Installs an app that runs this code in each process, as a host's `ready()` would."""
        (self.folder / "host_code.py").write_text(textwrap.dedent(code))
        (self.folder / "host_app.py").write_text(
            "from django.apps import AppConfig\n"
            "class Host(AppConfig):\n    name = 'host_app'\n    def ready(self): import host_code\n"
        )
        self.configure("INSTALLED_APPS += ['host_app.Host']")

    def lines(self, name):
        """Of a file that the site's processes write."""
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def start(self, *command, **options):
        database = connection.settings_dict
        if connection.vendor == "sqlite":
            url = "sqlite:///{NAME}".format(**database)
        else:
            url = "postgres://{USER}:{PASSWORD}@{HOST}:{PORT}/{NAME}".format(**database)
        (self.folder / "site_settings.py").write_text(
            f"from config.settings import *\nTRIBE_TRUST = {self.settings.TRIBE_TRUST!r}\n"
            "CELERY_BEAT_SCHEDULE['trust']['schedule'] = 0.3\n" + self.more_settings
        )
        env = os.environ | {
            "DATABASE_URL": url,
            "DJANGO_SETTINGS_MODULE": "site_settings",
            "C_FORCE_ROOT": "1",
            "PYTHONPATH": os.pathsep.join([str(self.folder), os.getcwd(), *sys.path]),
        }
        return self.stack.enter_context(servers.running(list(command), env=env, **options))

    def python(self, *arguments, **options):
        return self.start(sys.executable, *arguments, **options)

    def worker(self, *options):
        quick = ("--concurrency=2", "--without-mingle", "--without-gossip", "--without-heartbeat")
        return self.start(*CELERY, "worker", *quick, *options, stop=signal.SIGKILL)

    def script(self, code, **options):
        """A process of the site that runs this code, with both apps' services at hand."""
        prelude = (
            "import django; django.setup()\n"
            "from tribe_trust import queries, services\nfrom consuasor_advice import services as advice\n"
        )
        return self.python("-c", prelude + textwrap.dedent(code), **options)

    def server(self, *options):
        """The address of gunicorn, serving the site."""
        port = servers.free_port()
        self.python(
            "-m", "gunicorn", "config.wsgi", f"--bind=127.0.0.1:{port}", *options, stop=signal.SIGKILL
        )
        servers.wait_until(lambda: servers.listening(port), "gunicorn")
        return f"http://127.0.0.1:{port}"

    def beat(self):
        return self.start(*CELERY, "beat", f"--schedule={self.folder}/beat", stop=signal.SIGKILL)

    def settle_down(self):
        """Waits until the workers have nothing left, a last refit included."""

        def idle():
            jobs.schedule()
            # Neither a retry nor a broker that has come back is worth waiting for.
            Mark.objects.filter(due__gt=0).update(due=0)
            waker.quiet_until = 0
            waker.wake()
            unseen = Change.objects.all()
            pending = Mark.objects.all()
            return not any(rows.exists() for rows in (pending, unseen, pending.all()))

        servers.wait_until(idle, "the workers to catch up")


@pytest.fixture
def site(transactional_db, settings, tmp_path):
    with ExitStack() as stack:
        yield Site(stack, settings, tmp_path)


@pytest.fixture
def broker_port(request, need, site, settings, monkeypatch, crowd):
    """A Celery site with a fitted topic "t", and the port on which it expects its broker."""
    if not request.config.getoption("--postgres"):
        pytest.skip("workers are tested in the --postgres run")
    need(shutil.which("redis-server"), "Redis")
    settings.TRIBE_TRUST = {"WORKER": "cron"}
    opinions, verdicts = crowd()
    services.create_topic("t")
    services.record_opinions("t", opinions)
    services.record_verdicts("t", verdicts)
    services.revise()
    port = servers.free_port()
    monkeypatch.setenv("CELERY_BROKER_URL", servers.redis_url(port))
    settings.TRIBE_TRUST = {"WORKER": "celery", "REFIT_SECONDS": 0}
    waker.reset()
    yield port
    servers.wait_until(lambda: not waker.wanted, "the last wake-up")


@pytest.fixture
def broker(broker_port, site):
    return site.stack.enter_context(servers.redis(broker_port))


@pytest.fixture
def roadblock():
    """Locks a table against writes, so that a process can be caught half way through its transaction."""

    @contextmanager
    def block(model):
        other = connections.create_connection("default")
        try:
            with other.cursor() as cursor:
                cursor.execute(f"BEGIN; LOCK {model._meta.db_table} IN SHARE MODE")
                yield caught
        finally:
            other.close()

    def caught():
        """The database process of whoever ran into the lock."""

        def waiting():
            with connection.cursor() as cursor:
                cursor.execute("SELECT pid FROM pg_locks WHERE NOT granted AND locktype = 'relation'")
                return cursor.fetchone()

        servers.wait_until(waiting, "a process to reach the lock")
        return waiting()[0]

    return block
