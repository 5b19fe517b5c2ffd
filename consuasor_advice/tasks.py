"""Celery tasks. `tribe_trust.tasks.drain` and `tick` run this app's jobs too."""

from celery import shared_task

from consuasor_advice import services
from tribe_trust.tasks import drain


@shared_task(ignore_result=True)  # type: ignore[untyped-decorator]
def rebuild(domain: str | None = None) -> None:
    """Refit one domain, or all. Each domain is one worker's task."""
    services.request_rebuild(domain)
    drain()
