"""The default worker: one thread in each process that writes or serves requests.

It delivers signals and does the small runs. It gives large ones to `children`.
"""

import atexit
import concurrent.futures.thread  # noqa: F401  (see `_before_exit`)
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.utils.module_loading import import_string

from tribe_trust.common.db.forks import gate
from tribe_trust.common.jobs import queue
from tribe_trust.common.jobs.children import Children

logger = logging.getLogger(__name__)

TICK_SECONDS = 10.0
# A burst of writes is gathered into one round.
GATHER_SECONDS = 0.1
# After working, it rests this many times as long, within these bounds.
REST, SHORTEST_REST_SECONDS, LONGEST_REST_SECONDS = 4, 0.5, 2.0
# A script that ends does the work that would fall due within this time.
PARTING_SECONDS = 60
# A server that ends waits this long for the run in hand, and otherwise leaves it to its successor.
EXIT_WAIT_SECONDS = 0.1


class Embedded:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.guard = threading.Lock()
        self.woken, self.ending = threading.Event(), threading.Event()
        self.thread: threading.Thread | None = None
        self.children = Children(on_exit=self.woken.set)
        # Whether this process has had a request.
        self.serving = False

    def wake(self) -> None:
        if self.ending.is_set():
            # Another of the script's threads has outlived ours.
            if not self.serving:
                queue.drain(wait=False)
            return
        if self.thread is None:
            self._start()
        self.woken.set()

    def _start(self) -> None:
        # Two threads that first import one package at once may each get half of it.
        for job in queue.JOBS.values():
            import_string(job.run)
        with self.guard:
            if self.thread:
                return
            self.thread = threading.Thread(target=self._run, name="tribe-trust-worker", daemon=True)
        try:
            self.thread.start()
        except RuntimeError as error:
            self.thread = None
            logger.warning("The worker could not start, so scores wait for another: %r", error)

    def finish(self) -> None:
        """At exit. A command or script does what is pending; a server leaves that to its successor."""
        self.ending.set()
        self.woken.set()
        if self.thread and self.thread.is_alive():
            self.thread.join(EXIT_WAIT_SECONDS if self.serving else None)

    def _run(self) -> None:
        tick = time.monotonic() + (0 if self.serving else TICK_SECONDS)
        patience = GATHER_SECONDS
        while not self.ending.wait(GATHER_SECONDS):
            self.woken.clear()
            began, due, worked, left = time.monotonic(), TICK_SECONDS, 0, False
            with _round():
                if began >= tick:
                    tick = began + TICK_SECONDS
                    queue.schedule()
                since = time.time()
                worked = queue.drain(LONGEST_REST_SECONDS, wait=False, hand_over=self.children.take)
                due, left = queue.next_due(since), bool(queue.due_jobs())
            took = time.monotonic() - began
            # A drain that ran out of time has a backlog before it, and goes straight on.
            if worked and left and took >= LONGEST_REST_SECONDS:
                continue
            if worked:
                self.ending.wait(min(max(REST * took, SHORTEST_REST_SECONDS), LONGEST_REST_SECONDS))
            # What is left is in the hands of another worker, which may die. We look ever less often.
            patience = min(REST * patience, TICK_SECONDS) if left and not worked else GATHER_SECONDS
            if not self.ending.is_set():
                self.woken.wait(min(due, patience if left else TICK_SECONDS, tick - time.monotonic()))
        if not self.serving:
            self.children.wait()
            with _round():
                queue.drain(wait=False)
                queue.hurry(PARTING_SECONDS)
                queue.drain(wait=False)


@contextmanager
def _round() -> Iterator[None]:
    try:
        with gate.working(), queue.postponed():
            yield
    # Nothing else would start the thread again, so not even SystemExit may end it.
    except (Exception, SystemExit):
        logger.exception("Pending work could not be run")


def _before_exit(function: Callable[[], object]) -> None:
    """Have it run while executors still take work, which async receivers need.

    `atexit` is too late for that, and a child of `multiprocessing` skips it. The hook that executors use
    themselves runs its functions last first, and theirs is registered by the import above.
    """
    with suppress(RuntimeError):
        getattr(threading, "_register_atexit", atexit.register)(function)


embedded = Embedded()
_before_exit(embedded.finish)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=embedded.reset)
