"""Celery tasks. `tribe_trust.tasks.drain` and `tick` run this app's updates and expiry too."""

from celery import shared_task

from consuasor_advice import services
from tribe_trust.tasks import drain


@shared_task(ignore_result=True)  # type: ignore[untyped-decorator]
def rebuild(domain: str | None = None) -> None:
    """Rebuild one domain's distributions, or all. Large ones are shared among the workers."""
    services.request_rebuild(domain)
    drain()
