"""Stores marks, and tells the site's worker of them after the commit."""

import logging
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import after_commit, connection
from tribe_trust.common.jobs.embedded import embedded
from tribe_trust.common.jobs.queue import JOBS, Job, drain, is_postponed, marks, work
from tribe_trust.common.jobs.waking import waker
from tribe_trust.conf import settings
from tribe_trust.models import Mark

logger = logging.getLogger(__name__)


def mark(name: str, targets: Collection[int], *, delay: float = 0) -> None:
    """Say that these targets are stale. Call it inside the transaction that made them so."""
    if not targets:
        return
    job, now, distinct = JOBS[name], time.time(), sorted(set(targets))
    delay = 0 if settings().WORKER == "eager" else delay
    # Work that is due at once has no time, so no clock can hold it back.
    due = now + delay if delay else 0
    bulk.insert(Mark, {"target": distinct}, {"job": name, "created": now, "due": due})
    if not delay and job.batch >= len(distinct) and job.batch > 1:
        _work_if_script(job, distinct)
    if not (delay and settings().WORKER == "celery"):
        wake(-(-len(distinct) // job.batch))


def resume(name: str) -> None:
    """After a `postponed` block: have a light job's due marks worked off, as if they had just been made."""
    if targets := sorted(set(marks(name).filter(due__lte=time.time()).values_list("target", flat=True))):
        _work_if_script(JOBS[name], targets)
        wake()


def _work_if_script(job: Job, targets: list[int]) -> None:
    """Nobody waits for a script but itself, and it expects to read what it has just written."""
    if works_at_once() and not embedded.serving:
        after_commit(partial(_contained, partial(work, job, targets)))


def works_at_once() -> bool:
    """Whether a write should refresh its own results, and not leave even those to a worker."""
    return settings().WORKER in ("inline", "eager") and not is_postponed.get()


def wake(tasks: int = 1) -> None:
    """Have the marks drained after the commit, by up to this many workers."""
    worker = settings().WORKER
    if worker == "celery" and not waker.is_eager():
        after_commit(partial(waker.wake, tasks))
    elif worker == "inline" and not (is_postponed.get() or _is_under_test()):
        after_commit(partial(_contained, embedded.wake))
    elif worker != "cron" and not is_postponed.get():
        after_commit(partial(_contained, drain))


def note_celery_app() -> None:
    """On the thread that loads the site, which is where the host has made its Celery app."""
    with suppress(ImproperlyConfigured):  # The system checks report that.
        if settings().WORKER == "celery":
            waker.celery_app()


def request_started(**kwargs: Any) -> None:
    if not embedded.serving and settings().WORKER == "inline" and not _is_under_test():
        embedded.serving = True


def request_finished(**kwargs: Any) -> None:
    """A server picks up what was left behind, and what time makes due, without waiting for a write."""
    if embedded.serving and embedded.thread is None:
        _contained(embedded.wake)


def _is_under_test() -> bool:
    """A thread would race with the test runner, and could not see a database that lives in memory."""
    database: Any = connection()
    if database.vendor == "sqlite" and database.is_in_memory_db():
        return True
    # The database's name is no guide: a run whose tests need no database keeps the real one. Nor is the
    # mail outbox, which a live site has too if it uses that backend. This is set by `setup_test_environment`.
    return hasattr(getattr(sys.modules.get("django.test.utils"), "_TestState", None), "saved_data")


def _contained(step: Callable[[], object]) -> None:
    try:
        step()
    except Exception:
        # The write is committed and its marks remain, so the caller has nothing to retry.
        logger.exception("Pending work could not be run")
