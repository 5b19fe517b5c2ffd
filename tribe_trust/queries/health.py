"""Whether scores are keeping up with the facts."""

import time
from datetime import datetime
from typing import TypedDict

from django.db.models import Count, Min, Q

from tribe_trust.conf import settings
from tribe_trust.jobs import REFIT
from tribe_trust.models import Fit, Mark, Sync

# Work that has been due for this long means that no worker is draining it.
OVERDUE_SECONDS = 600
SHOWN_FAILURES = 20


class Failure(TypedDict):
    job: str
    target: int
    failures: int
    error: str


class BindingHealth(TypedDict):
    topic: str
    finished_at: datetime | None
    bad_rows: int
    fault: str


class TopicHealth(TypedDict):
    name: str
    last_refit: datetime | None
    seconds: float
    opinions: int
    refitting: bool


class Health(TypedDict):
    healthy: bool
    worker: str
    backlog: int
    backlog_by_job: dict[str, int]
    oldest_stale_seconds: float | None
    failing: int
    failures: list[Failure]
    bindings: list[BindingHealth]
    topics: list[TopicHealth]


def health() -> Health:
    """Backlog, the age of the oldest stale result, each topic's last refit, and failures, for both apps."""
    now = time.time()
    waiting = Q(due__lte=now) | Q(failures__gt=0)
    jobs = list(
        Mark.objects.filter(waiting)
        .values("job")
        .annotate(targets=Count("target", distinct=True), created=Min("created"), due=Min("due"))
        .order_by("job")
    )
    failing = Mark.objects.filter(failures__gt=0).order_by("-failures")
    failures = list(failing.values("job", "target", "failures", "error")[:SHOWN_FAILURES])
    syncs = list(Sync.objects.order_by("topic").values("topic", "finished_at", "bad_rows", "fault"))
    overdue = any(now - max(job["due"], job["created"]) > OVERDUE_SECONDS for job in jobs)
    fits = Fit.objects.order_by("topic__name").values_list(
        "topic__name", "finished_at", "seconds", "opinions", "topic"
    )
    refitting = set(Mark.objects.filter(job=REFIT).values_list("target", flat=True))
    return {
        "healthy": not (failures or overdue or any(sync["fault"] for sync in syncs)),
        "worker": settings().WORKER,
        "backlog": sum(job["targets"] for job in jobs),
        "backlog_by_job": {job["job"]: job["targets"] for job in jobs},
        "oldest_stale_seconds": max((max(now - job["created"], 0) for job in jobs), default=None),
        "failing": failing.count() if len(failures) == SHOWN_FAILURES else len(failures),
        "failures": failures,
        "bindings": syncs,
        "topics": [
            {
                "name": name,
                "last_refit": at,
                "seconds": seconds,
                "opinions": size,
                "refitting": topic in refitting,
            }
            for name, at, seconds, size, topic in fits
        ],
    }
