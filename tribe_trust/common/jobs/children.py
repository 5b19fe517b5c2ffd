"""Gives large runs to a child process, whose memory and interpreter are its own.

The child loads the site's settings afresh, takes its work from the marks like any worker, and ends when
there is none. It outlives a server's worker that is recycled. A site has one child at a time for each job.
"""

import hashlib
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from django.conf import settings as site_settings
from django.db import connections
from django.utils.module_loading import import_string

from tribe_trust import signals
from tribe_trust.common.db.locks import hold
from tribe_trust.common.db.transactions import connection
from tribe_trust.common.jobs import queue
from tribe_trust.common.jobs.queue import Job

logger = logging.getLogger(__name__)

# A run with fewer rows takes a fraction of the second that a child needs to start.
LARGE_ROWS = 20_000
# A child waits this long for its parent to pass the lock on, and at the end for more work.
LINGER_SECONDS = 1.0

# In a child, the processor time that it took to start. Routine work counts that as part of its cost.
startup_seconds = 0.0


class Children:
    """The parent's side. `on_exit` is called whenever a child has ended."""

    def __init__(self, on_exit: Callable[[], object]) -> None:
        self.on_exit = on_exit
        self.supervisors: dict[str, threading.Thread] = {}
        self.can_start = True

    def take(self, job: Job, targets: Sequence[int]) -> bool:
        """Whether this batch is left to a child, which is started if need be."""
        if not (self.can_start and job.size and _is_large(job.size, targets)):
            return False
        if not (job.name in self.supervisors and self.supervisors[job.name].is_alive()):
            thread = threading.Thread(
                target=self._supervise, args=[job], name="tribe-trust-child", daemon=True
            )
            thread.start()
            self.supervisors[job.name] = thread
        return True

    def wait(self) -> None:
        for thread in list(self.supervisors.values()):
            thread.join()

    def _supervise(self, job: Job) -> None:
        try:
            # The lock is held while the child starts, or each of the site's processes would start one.
            with hold(_lock_name(job), 0) as held:
                connections.close_all()
                if not held:
                    return
                child, ready = self._start(job)
        except Exception:
            logger.exception("A child process for the %s job could not be started", job.name)
            return
        finally:
            connections.close_all()
        # A child that a signal ended says nothing about the next.
        if child and child.wait() >= 0 and not ready:
            self._give_up(f"it ended with status {child.returncode}")
        self.on_exit()

    def _start(self, job: Job) -> "tuple[subprocess.Popen[bytes] | None, bool]":
        """The process, and whether it has said that it is ready."""
        module = site_settings.SETTINGS_MODULE or os.environ.get("DJANGO_SETTINGS_MODULE")
        if not module:
            self._give_up("the site has no settings module")
            return None, False
        path = os.pathsep.join(os.path.abspath(each) for each in sys.path)
        listened = [name for name in signals.STORED if signals.is_heard(name)]
        try:
            child = subprocess.Popen(
                [_interpreter(), "-P", "-m", "tribe_trust.child", job.name, _site_digest(job), *listened],
                env={**os.environ, "DJANGO_SETTINGS_MODULE": module, "PYTHONPATH": path},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
            )
        except OSError as error:
            self._give_up(repr(error))
            return None, False
        assert child.stdout
        with child.stdout:
            return child, b"ready\n" in child.stdout

    def _give_up(self, cause: str) -> None:
        self.can_start = False
        logger.warning("Large refits will run in this process, since a child could not start: %s", cause)


def serve(name: str, digest: str, listened: Sequence[str], say_ready: Callable[[], object]) -> None:
    """The child's side. `listened` names the signals that have receivers in its parent."""
    global startup_seconds
    job, parent = queue.JOBS[name], os.getppid()
    if _site_digest(job) != digest:
        sys.exit("The settings module does not give the running site's database, options or bindings")
    signals.HEARD_BY_PARENT.update(listened)
    import_string(job.run)
    startup_seconds = time.process_time()
    say_ready()
    with hold(_lock_name(job), 0, seconds=LINGER_SECONDS) as held:
        deadline = time.monotonic() + LINGER_SECONDS
        while held and time.monotonic() < deadline:
            if queue.work(job):
                deadline = time.monotonic() + LINGER_SECONDS
            else:
                time.sleep(queue.POLL_SECONDS)
            # The parent's successor may run newer code.
            if os.getppid() != parent:
                return


def _is_large(size: str, targets: Sequence[int]) -> bool:
    try:
        return bool(import_string(size)(targets, LARGE_ROWS) >= LARGE_ROWS)
    except Exception:
        # The run itself will meet the fault, and have it counted and reported.
        logger.exception("%s failed", size)
        return False


def _lock_name(job: Job) -> str:
    return f"{job.name}-child"


def _interpreter() -> str:
    """Under uWSGI and mod_wsgi, `sys.executable` may be the server."""
    if Path(sys.executable).name.lower().startswith("python"):
        return sys.executable
    return os.path.join(sys.exec_prefix, "bin", "python{}.{}".format(*sys.version_info))


def _site_digest(job: Job) -> str:
    """Of what parent and child must agree on. A host may have changed any of it while running."""
    database = [str(connection().settings_dict[name]) for name in ("ENGINE", "NAME", "HOST", "PORT")]
    apps = sorted({each.run.partition(".")[0] for each in queue.JOBS.values()})
    options = [getattr(site_settings, app.upper(), {}) for app in apps]
    declared = import_string(job.declared)() if job.declared else None
    return hashlib.sha256(repr((database, options, declared)).encode()).hexdigest()
