"""Whether scores are keeping up with the facts."""

import time
from datetime import datetime
from typing import TypedDict

from django.db.models import Count, Min, Q

from tribe_trust.conf import settings
from tribe_trust.jobs import REFIT, SIGNAL
from tribe_trust.models import Event, Fit, Mark, Sync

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
    undelivered_signals: int
    oldest_undelivered_seconds: float | None
    failing: int
    failures: list[Failure]
    bindings: list[BindingHealth]
    topics: list[TopicHealth]


def health() -> Health:
    """Backlog, the oldest stale result, undelivered signals, last refits and failures, for both apps."""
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
    events = Event.objects.aggregate(count=Count("id"), created=Min("created"))
    undelivered_for = max(now - events["created"], 0) if events["count"] else None
    waits = [undelivered_for or 0, *(now - max(job["due"], job["created"]) for job in jobs)]
    overdue = max(waits) > OVERDUE_SECONDS
    stale = [job for job in jobs if job["job"] != SIGNAL]
    fits = Fit.objects.order_by("topic__name").values_list(
        "topic__name", "finished_at", "seconds", "opinions", "topic"
    )
    refitting = set(Mark.objects.filter(job=REFIT).values_list("target", flat=True))
    return {
        "healthy": not (failures or overdue or any(sync["fault"] for sync in syncs)),
        "worker": settings().WORKER,
        "backlog": sum(job["targets"] for job in jobs),
        "backlog_by_job": {job["job"]: job["targets"] for job in jobs},
        "oldest_stale_seconds": max((max(now - job["created"], 0) for job in stale), default=None),
        "undelivered_signals": events["count"],
        "oldest_undelivered_seconds": undelivered_for,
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
