"""Celery tasks. All state is in the database, so each is safe to lose, repeat or kill."""

from celery import shared_task

from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.conf import settings

# A task hands over after this long, so that it never hogs a worker.
TASK_SECONDS = 20


@shared_task(ignore_result=True)  # type: ignore[untyped-decorator]
def drain() -> None:
    """Work off pending marks, of both apps."""
    if settings().WORKER != "celery":
        jobs.drain()
    elif jobs.drain(TASK_SECONDS, wait=False):
        jobs.wake()


@shared_task(ignore_result=True)  # type: ignore[untyped-decorator]
def tick() -> None:
    """For Celery beat: start due refits and syncs, and pick up work whose message was lost."""
    jobs.schedule()
    if settings().WORKER == "celery":
        jobs.wake(jobs.batches_due())
    drain()


@shared_task(ignore_result=True)  # type: ignore[untyped-decorator]
def revise(topic: str | None = None) -> None:
    """Refit one topic, or all."""
    with jobs.postponed():
        services.request_refit(topic)
    drain()
