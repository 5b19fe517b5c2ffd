from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from consuasor_advice import queries, services
from consuasor_advice.jobs import REFIT
from consuasor_advice.queries.domains import domains
from tribe_trust.common.commands.base import TrustCommand
from tribe_trust.common.jobs import postponed
from tribe_trust.common.jobs.queue import marks


class Command(TrustCommand):
    help = "Refit the model from the experiences. Scores stay available meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--domain", help="Only this domain.")
        parser.add_argument("--background", action="store_true", help="Leave the work to the workers.")

    def handle(self, *args: Any, domain: str | None, background: bool, **options: Any) -> None:
        if background:
            with postponed():
                services.request_rebuild(domain)
            self._say("The rebuild is queued.")
            return
        services.rebuild(domain)
        rebuilt = list(domains()) if domain is None else [queries.get_domain(domain)]
        if failed := marks(REFIT).filter(target__in=[each.pk for each in rebuilt], failures__gt=0).first():
            raise CommandError(f"The job {failed.job} failed and will be tried again: {failed.error}")
        for each in rebuilt:
            self._say(f"{each}: rebuilt from {queries.funnel(each).advised:,} experiences.")

    def _say(self, message: str) -> None:
        if self.verbosity:
            self.stdout.write(message)
