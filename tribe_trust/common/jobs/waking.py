"""Wakes Celery workers. A message carries no work, so losing one only delays scores."""

import logging
import os
import threading
import time
from typing import Any

logger = logging.getLogger(__name__)

GATHER_SECONDS = 0.05
TIMEOUT_SECONDS = 1.0
QUIET_SECONDS = 5.0
MOST_TASKS = 32


class Waker:
    """Publishes from a short-lived thread, so a request never waits for the broker and a burst sends once."""

    def __init__(self) -> None:
        self.app: Any = None
        self.reset()

    def reset(self) -> None:
        self.guard = threading.Lock()
        self.wanted = 0
        self.quiet_until = 0.0

    def celery_app(self) -> Any:
        """The host's. It is current only on the thread that made it: others get a blank app, "default"."""
        from celery import current_app

        current = current_app._get_current_object()
        if self.app is None or current.main != "default":
            self.app = current
        return self.app

    def is_eager(self) -> bool:
        return bool(self.celery_app().conf.task_always_eager)

    def wake(self, tasks: int = 1) -> None:
        if not tasks or time.monotonic() < self.quiet_until:
            return
        with self.guard:
            waiting, self.wanted = self.wanted, max(self.wanted, min(tasks, MOST_TASKS))
        if not waiting:
            try:
                threading.Timer(GATHER_SECONDS, self._publish, [self.celery_app()]).start()
            except RuntimeError as error:
                self.wanted = 0
                self._go_quiet(error)

    def _publish(self, app: Any) -> None:
        with self.guard:
            tasks, self.wanted = self.wanted, 0
        try:
            publish(app, tasks)
        except Exception as error:
            self._go_quiet(error)

    def _go_quiet(self, error: Exception) -> None:
        self.quiet_until = time.monotonic() + QUIET_SECONDS
        logger.warning("Celery could not be woken, so scores wait for the next tick: %r", error)


def publish(app: Any, tasks: int) -> None:
    timeouts = ("socket_timeout", "socket_connect_timeout", "read_timeout", "write_timeout")
    options = {**dict.fromkeys(timeouts, TIMEOUT_SECONDS), "max_retries": 0, "retry_on_timeout": False}
    # The app's own pool has no timeouts, and a silent broker would hold it for most of a minute.
    with app.connection_for_write(connect_timeout=TIMEOUT_SECONDS, transport_options=options) as broker:
        # Kombu moves to the next failover broker on every second try.
        broker.ensure_connection(max_retries=2 * len(broker.alt), interval_start=0, interval_step=0)
        for _ in range(tasks):
            app.send_task("tribe_trust.tasks.drain", connection=broker, retry=False, ignore_result=True)


waker = Waker()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=waker.reset)
