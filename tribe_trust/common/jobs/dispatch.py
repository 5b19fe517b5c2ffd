"""Stores marks, and gets someone to drain them after the commit."""

import logging
import time
from collections.abc import Collection
from functools import partial

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import after_commit
from tribe_trust.common.jobs.queue import JOBS, Job, drain, in_request, inline_allowed, work
from tribe_trust.common.jobs.waking import waker
from tribe_trust.conf import settings
from tribe_trust.models import Mark

logger = logging.getLogger(__name__)

# A request starts no further batch after this long.
INLINE_SECONDS = 0.05


def mark(name: str, targets: Collection[int], *, delay: float = 0) -> None:
    """Say that these targets are stale. Call it inside the transaction that made them so."""
    if not targets:
        return
    job, now, distinct = JOBS[name], time.time(), sorted(set(targets))
    bulk.insert(Mark, {"target": distinct}, {"job": name, "created": now, "due": now + delay})
    worker = settings().WORKER
    if delay:
        return
    if worker == "celery":
        after_commit(partial(waker.wake, -(-len(distinct) // job.batch)))
    elif worker == "inline" and inline_allowed.get():
        after_commit(partial(_work_inline, job, distinct))


def _work_inline(job: Job, targets: list[int]) -> None:
    token = in_request.set(True)
    try:
        # Its own targets are worth waiting for, unless that means waiting for someone's heavy job.
        work(job, targets[: job.batch] if job.batch > 1 else None)
        drain(INLINE_SECONDS)
    except Exception:
        # The write is committed and its marks remain, so the caller has nothing to retry.
        logger.exception("Pending work could not be run")
    finally:
        in_request.reset(token)
