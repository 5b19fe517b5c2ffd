"""Claims marks and runs their jobs.

A claim deletes its marks in the transaction that writes the results. If the worker dies, both roll back.
"""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from django.db.models import Max, Min, QuerySet
from django.utils.module_loading import import_string

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, lock, write
from tribe_trust.models import Mark

logger = logging.getLogger(__name__)

# How far a worker looks past what other workers hold, in batches.
LOOK_AHEAD = 32
LONGEST_RETRY_SECONDS = 3600


@dataclass(frozen=True, kw_only=True)
class Job:
    """`run` and `schedule` are dotted paths, so that their heavy imports wait until there is work.

    `run(targets)` gets up to `batch` ids, inside a transaction, and no one else holds those ids
    meanwhile. A target may have been deleted. `schedule()` marks what time alone has made due.
    A job with a batch of 1 is heavy: it runs after the others.
    """

    name: str
    run: str
    batch: int = 1
    schedule: str | None = None


JOBS: dict[str, Job] = {}
inline_allowed = ContextVar("inline_allowed", default=True)
# True while a writer waits for the work, which must then come in small steps.
in_request = ContextVar("in_request", default=False)


def register(job: Job) -> None:
    JOBS[job.name] = job


@contextmanager
def postponed() -> Iterator[None]:
    """Writes in this block leave their marks to a worker or a later drain, and run nothing inline."""
    token = inline_allowed.set(False)
    try:
        yield
    finally:
        inline_allowed.reset(token)


def schedule() -> None:
    with postponed():
        for job in JOBS.values():
            if job.schedule:
                import_string(job.schedule)()


def marks(job: str) -> QuerySet[Mark]:
    return Mark.objects.using(alias()).filter(job=job)


def failing(job: str) -> list[int]:
    return list(marks(job).filter(failures__gt=0).values_list("target", flat=True))


def due_jobs() -> list[Job]:
    """Light jobs first."""
    now = time.time()
    probe = f"SELECT id, job FROM {Mark._meta.db_table} WHERE job = %s AND due <= %s LIMIT 1"
    probes = " UNION ALL ".join([f"SELECT * FROM ({probe}) AS probe"] * len(JOBS))
    found = Mark.objects.using(alias()).raw(probes, [value for name in JOBS for value in (name, now)])
    return sorted((JOBS[mark.job] for mark in found), key=lambda job: job.batch == 1)


def batches_due(most: int = 8) -> int:
    """About how many workers could be kept busy, up to `most` for each job."""
    now = time.time()
    return sum(
        -(-marks(job.name).filter(due__lte=now)[: most * job.batch].count() // job.batch)
        for job in due_jobs()
    )


def drain(seconds: float = math.inf) -> int:
    """Work until nothing due is free, starting no batch after `seconds`. Returns the targets handled."""
    deadline = time.monotonic() + seconds
    handled = 0
    while time.monotonic() < deadline:
        count = sum(work(job) for job in due_jobs() if time.monotonic() < deadline)
        if not count:
            break
        handled += count
    return handled


def work(job: Job, targets: Sequence[int] | None = None) -> int:
    """Run one batch: these targets once they are free, or else the oldest that are free now."""
    claimed: list[int] = []
    try:
        with postponed(), write():
            claimed = _claim(job, targets)
            if claimed:
                import_string(job.run)(claimed)
    except Exception as error:
        if not claimed:
            raise
        if len(claimed) == 1:
            _back_off(job, claimed[0], error)
        else:
            # Halving isolates a target that always fails, so that the rest still get done.
            for half in bulk.chunks(claimed, (len(claimed) + 1) // 2):
                work(job, half)
    return len(claimed)


def _claim(job: Job, targets: Sequence[int] | None) -> list[int]:
    if targets is None:
        due = marks(job.name).filter(due__lte=time.time()).order_by("due").values_list("target", flat=True)
        oldest = list(dict.fromkeys(due[: max(job.batch, 32) * LOOK_AHEAD]))
        held = lock(job.name, oldest, most=job.batch)
    else:
        held = lock(job.name, targets)
    # Read again under the lock: another worker may just have finished these.
    claimed = sorted(set(marks(job.name).filter(target__in=held).values_list("target", flat=True)))
    marks(job.name).filter(target__in=claimed).delete()
    return claimed


def _back_off(job: Job, target: int, error: Exception) -> None:
    logger.error("The %s job failed on target %s", job.name, target, exc_info=error)
    with write():
        lock(job.name, [target])
        pending = marks(job.name).filter(target=target)
        past = pending.aggregate(failures=Max("failures"), created=Min("created"))
        if past["created"] is None:
            return
        pending.delete()
        Mark.objects.create(
            job=job.name,
            target=target,
            created=past["created"],
            due=time.time() + min(2 ** min(past["failures"], 20), LONGEST_RETRY_SECONDS),
            failures=past["failures"] + 1,
            error=repr(error)[:1000],
        )


def discard(ids: Sequence[int]) -> None:
    """Drop marks whose work was done another way. Those that a worker holds are left to it."""
    for chunk in bulk.chunks(ids):
        with write():
            free = Mark.objects.filter(id__in=chunk).select_for_update(skip_locked=True)
            Mark.objects.filter(id__in=list(free.values_list("id", flat=True))).delete()
