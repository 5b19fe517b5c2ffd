"""The default worker: one thread in each process that writes or serves requests."""

import atexit
import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connections
from django.utils.module_loading import import_string

from tribe_trust.common.jobs import queue

logger = logging.getLogger(__name__)

TICK_SECONDS = 10.0
# A burst of writes is gathered into one round.
GATHER_SECONDS = 0.1
# After working, it rests this many times as long, within these bounds.
REST, SHORTEST_REST_SECONDS, LONGEST_REST_SECONDS = 4, 0.5, 2.0
# A request waits this long for the interpreter after each query, where Python's default is 5 ms.
SWITCH_SECONDS = 0.0002
# With Python's default of 700, passing rows grow old and set off full collections, which stop all requests.
YOUNG_OBJECTS = 20_000
# A process that ends does the work that would fall due within this time.
PARTING_SECONDS = 60


@contextmanager
def _yielding_to_requests() -> Iterator[None]:
    interval, (young, *older) = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(min(interval, SWITCH_SECONDS))
    gc.set_threshold(young and max(young, YOUNG_OBJECTS), *older)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.set_threshold(young, *older)


class Embedded:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.guard, self.busy = threading.Lock(), threading.RLock()
        self.woken, self.ending = threading.Event(), threading.Event()
        self.thread: threading.Thread | None = None
        # Whether this process has had a request.
        self.serving = False

    def wake(self) -> None:
        with self.guard:
            if self.thread is None:
                # Two threads that first import one package at once may each get half of it.
                for job in queue.JOBS.values():
                    import_string(job.run)
                thread = threading.Thread(target=self._run, name="tribe-trust-worker", daemon=True)
                try:
                    thread.start()
                    self.thread = thread
                    if not self.serving:
                        threading.Thread(target=self._finish_after_main, daemon=False).start()
                except RuntimeError as error:
                    logger.warning("The worker could not start, so scores wait for another: %r", error)
        self.woken.set()

    def finish(self) -> None:
        """At exit. A command or script does what is pending; a server leaves that to its successor."""
        self.ending.set()
        self.woken.set()
        if self.thread:
            self.thread.join()

    def _finish_after_main(self) -> None:
        """A child of `multiprocessing` waits for its threads, but runs nothing from `atexit`."""
        threading.main_thread().join()
        self.finish()

    def _run(self) -> None:
        tick = time.monotonic() + (0 if self.serving else TICK_SECONDS)
        while not self.ending.wait(GATHER_SECONDS):
            self.woken.clear()
            began, due, worked = time.monotonic(), TICK_SECONDS, 0
            with self._round():
                if began >= tick:
                    tick = began + TICK_SECONDS
                    queue.schedule()
                worked = queue.drain(LONGEST_REST_SECONDS, wait=False)
                # What is due even now is in another worker's hands, and that worker may die.
                due = max(queue.next_due(), 0 if worked else SHORTEST_REST_SECONDS)
            took = time.monotonic() - began
            # A drain that ran out of time has a backlog before it, and goes straight on.
            if worked and (took < LONGEST_REST_SECONDS or due):
                self.ending.wait(min(max(REST * took, SHORTEST_REST_SECONDS), LONGEST_REST_SECONDS))
            if not self.ending.is_set():
                self.woken.wait(min(due, tick - time.monotonic()))
        if not self.serving:
            with self._round():
                queue.drain(wait=False)
                queue.hurry(PARTING_SECONDS)
                queue.drain(wait=False)

    @contextmanager
    def _round(self) -> Iterator[None]:
        with self.busy, queue.postponed(), _yielding_to_requests():
            try:
                yield
            except Exception:
                logger.exception("Pending work could not be run")
            finally:
                connections.close_all()


embedded = Embedded()
atexit.register(embedded.finish)
if hasattr(os, "register_at_fork"):
    # A child that was forked in the middle of a round would inherit that round's database locks.
    os.register_at_fork(
        before=lambda: embedded.busy.acquire(),
        after_in_parent=lambda: embedded.busy.release(),
        after_in_child=embedded.reset,
    )
