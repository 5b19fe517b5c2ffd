"""Runs the jobs that marks ask for.

A worker holds a lock, notes on the marks that it has started, runs the job, and deletes those marks. If it
dies, the lock ends with it, and the next worker finds the note and starts again.
"""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass

from django.db.models import Max, Min, QuerySet
from django.utils.module_loading import import_string

from tribe_trust.common.db import bulk
from tribe_trust.common.db.locks import hold
from tribe_trust.common.db.marks import jobs_due
from tribe_trust.common.db.primary import on_primary
from tribe_trust.common.db.transactions import alias, connection, write
from tribe_trust.models import Mark

logger = logging.getLogger(__name__)

# The targets of a light job are dealt into this many lanes. A worker holds one, so it needs one lock.
LANES = 16
# How many marks a worker looks past, for each place in a batch, to find a lane that is free.
LOOK_AHEAD = 64
LONGEST_RETRY_SECONDS = 3600
POLL_SECONDS = 0.05
# How far the clocks of a site's machines may differ.
SKEW_SECONDS = 60
INTERRUPTED = "The worker died, or was stopped by a time limit"


@dataclass(frozen=True, kw_only=True)
class Job:
    """Its functions are given as dotted paths, so that their heavy imports wait until there is work.

    `run(targets)` gets up to `batch` ids, which no other worker has meanwhile. A target may have been
    deleted, and may come twice. If it raises, its targets are tried again; it may instead return an error's
    text for each target that failed. An `atomic` job runs in one transaction, which locks nothing until its
    first write; any other opens its own.

    `schedule()` marks what time alone has made due, on each tick; `check()` marks what writes have added up
    to, during each drain. `size(targets, most)` counts the rows that a run would read, up to `most`, and lets
    the default worker give a large run to a child process. `declared()` gives what the host's code has
    declared for the job, which that child must know too.

    A job with a batch of 1 is heavy: it runs after the others. A `routine` one does not mean that scores
    are behind.
    """

    name: str
    run: str
    batch: int = 1
    schedule: str | None = None
    check: str | None = None
    size: str | None = None
    declared: str | None = None
    atomic: bool = True
    routine: bool = False

    def lane(self, target: int) -> int:
        if self.batch == 1:
            return target
        return 0 if connection().vendor == "sqlite" else target // self.batch % LANES

    def hold(self, lane: int, *, wait: bool) -> AbstractContextManager[bool]:
        return hold(self.name, lane, seconds=math.inf if wait else 0)


# Takes a batch off a worker's hands, and says whether it did.
HandOver = Callable[[Job, Sequence[int]], bool]

JOBS: dict[str, Job] = {}
is_postponed = ContextVar("is_postponed", default=False)
is_working = ContextVar("is_working", default=False)


def register(job: Job) -> None:
    JOBS[job.name] = job


@contextmanager
def _flagged(flag: ContextVar[bool]) -> Iterator[None]:
    token = flag.set(True)
    try:
        yield
    finally:
        flag.reset(token)


def postponed() -> AbstractContextManager[None]:
    """Writes in this block only leave their marks, for Celery or a later drain."""
    return _flagged(is_postponed)


def schedule() -> None:
    """Mark what time alone has made due."""
    now = time.time()
    ahead = Mark.objects.using(alias()).filter(created__gt=now + SKEW_SECONDS)
    if ahead.exists():
        ahead.update(created=now, due=0)
    _call_each(job.schedule for job in JOBS.values())


def _call_each(paths: Iterable[str | None]) -> None:
    for path in filter(None, paths):
        try:
            with postponed(), on_primary():
                import_string(path)()
        except Exception:
            logger.exception("%s failed, and the other jobs go on", path)


def marks(job: str) -> QuerySet[Mark]:
    return Mark.objects.using(alias()).filter(job=job)


def failing(job: str) -> list[int]:
    return list(marks(job).filter(failures__gt=0).values_list("target", flat=True))


def is_behind(app: str, *, only_heavy: bool = False) -> bool:
    """Whether some of this app's scores are waiting for a job."""
    own = [job for job in JOBS.values() if job.run.startswith(f"{app}.") and not job.routine]
    return Mark.objects.filter(job__in=[job.name for job in own if job.batch == 1 or not only_heavy]).exists()


def due_jobs() -> list[Job]:
    """Light jobs first."""
    return sorted((JOBS[name] for name in jobs_due(JOBS, time.time())), key=lambda job: job.batch == 1)


def next_due(since: float) -> float:
    """Seconds until the first mark that was not yet due at that time."""
    later = Mark.objects.using(alias()).filter(job__in=list(JOBS), due__gt=since)
    first: float | None = later.aggregate(due=Min("due"))["due"]
    return math.inf if first is None else max(first - time.time(), 0)


def hurry(seconds: float) -> None:
    """Make due now what would be within this time, unless it is waiting after a failure."""
    now = time.time()
    near = Mark.objects.using(alias()).filter(due__range=(now, now + seconds), failures=0)
    if near.exists():
        near.update(due=0)


def batches_due(most: int = 8) -> int:
    """About how many workers could be kept busy, up to `most` for each job."""
    now = time.time()
    return sum(
        -(-marks(job.name).filter(due__lte=now)[: most * job.batch].count() // job.batch)
        for job in due_jobs()
    )


def drain(seconds: float = math.inf, *, wait: bool = True, hand_over: HandOver | None = None) -> int:
    """Work until nothing is due, starting no batch after `seconds`. Returns the targets handled.

    With `wait`, that includes waiting for what other workers have in hand.
    """
    deadline, handled = time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        _call_each(job.check for job in JOBS.values())
        if not (due := due_jobs()):
            break
        count = sum(work(job, hand_over=hand_over) for job in due if time.monotonic() < deadline)
        handled += count
        if not count:
            if not wait or is_working.get():
                break
            time.sleep(POLL_SECONDS)
    return handled


def work(job: Job, targets: Sequence[int] | None = None, *, hand_over: HandOver | None = None) -> int:
    """Run these targets, once they are free. Without any, run one batch of the oldest that are free now."""
    lanes = defaultdict(list)
    for target in _oldest(job) if targets is None else targets:
        lanes[job.lane(target)].append(target)
    handled = 0
    for lane, members in lanes.items():
        with job.hold(lane, wait=targets is not None and not is_working.get()) as held:
            if not held:
                continue
            if targets is not None:
                handled += sum(_attempt(job, batch) for batch in bulk.chunks(members, job.batch))
            elif hand_over and hand_over(job, members[: job.batch]):
                continue
            elif count := _attempt(job, members[: job.batch], only_due=True):
                return count
    return handled


def _oldest(job: Job) -> list[int]:
    due = marks(job.name).filter(due__lte=time.time())
    if job.batch == 1:
        return [row[0] for row in due.values_list("target").annotate(first=Min("id")).order_by("first")]
    return list(dict.fromkeys(due.order_by("id").values_list("target", flat=True)[: job.batch * LOOK_AHEAD]))


def _attempt(job: Job, targets: Sequence[int], *, only_due: bool = False) -> int:
    # Read again under the lock: another worker may just have finished these.
    found = list(
        marks(job.name).filter(target__in=targets).values_list("target", "due", "started", "failures")
    )
    now = time.time()
    wanted = {target for target, due, *_ in found if due <= now or not only_due}
    interrupted = {target for target, _, started, _ in found if started} & wanted
    suspects = {target for target, *_, failures in found if failures} & wanted
    for target in sorted(interrupted):
        logger.warning("The %s job did not finish target %s", job.name, target)
        _back_off(job, target, INTERRUPTED)
    # What has failed before runs alone, so that it cannot take others down with it again.
    for batch in [sorted(wanted - suspects - interrupted), *([each] for each in suspects - interrupted)]:
        if batch:
            _run(job, batch)
    return len(wanted)


def _run(job: Job, targets: Sequence[int]) -> None:
    pending = marks(job.name).filter(target__in=targets)
    with write():
        pending.update(started=True)
    try:
        with (
            postponed(),
            _flagged(is_working),
            on_primary(),
            write(lazily=True) if job.atomic else nullcontext(),
        ):
            for target, text in (import_string(job.run)(list(targets)) or {}).items():
                _back_off(job, target, text)
            pending.filter(started=True).delete()
    except Exception as error:
        if len(targets) == 1:
            logger.exception("The %s job failed on target %s", job.name, targets[0])
            _back_off(job, targets[0], repr(error))
        else:
            # Halving isolates a target that always fails, so that the rest still get done.
            for half in bulk.chunks(targets, (len(targets) + 1) // 2):
                _run(job, half)


def _back_off(job: Job, target: int, error: str) -> None:
    with write():
        tried = marks(job.name).filter(target=target, started=True)
        past = tried.aggregate(failures=Max("failures"), created=Min("created"), error=Max("error"))
        if past["created"] is None:
            return
        tried.delete()
        # A server that restarts leaves its work unfinished. That is a failure only if it happens again.
        excused = error == INTERRUPTED and not past["error"]
        wait = min(2 ** min(past["failures"], 20), LONGEST_RETRY_SECONDS)
        Mark.objects.create(
            job=job.name,
            target=target,
            created=past["created"],
            due=0 if excused else time.time() + wait,
            failures=0 if excused else past["failures"] + 1,
            error=error[:1000],
        )


def discard(ids: Sequence[int]) -> None:
    """Drop marks whose work was done another way."""
    for chunk in bulk.chunks(ids):
        with write():
            Mark.objects.filter(id__in=chunk).delete()
