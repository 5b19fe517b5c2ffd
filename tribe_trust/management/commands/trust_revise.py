from argparse import ArgumentParser
from typing import Any

from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.common.commands.base import TrustCommand


class Command(TrustCommand):
    help = "Learn source trust again from all recorded facts, and store every result."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--topic", help="only this topic")
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument(
            "--pending", action="store_true", help="do only the work that is due, in both apps: for cron"
        )
        mode.add_argument("--background", action="store_true", help="leave the refit to the workers")

    def handle(self, *args: Any, topic: str | None, pending: bool, background: bool, **options: Any) -> None:
        if pending:
            jobs.schedule()
            lines = [f"Handled {jobs.drain():,} pending items."]
        elif background:
            with jobs.postponed():
                services.request_refit(topic)
            lines = ["Queued."]
        else:
            with self.progress("Revising", "opinions") as bar:
                fits = services.revise(topic, progress=bar.update)
            lines = [
                f"{fit.topic}: {fit.propositions:,} propositions from {fit.opinions:,} opinions "
                f"by {fit.sources:,} sources, in {fit.seconds:.1f} s."
                for fit in fits
            ]
        if self.verbosity:
            self.stdout.write("\n".join(lines) or "There are no topics yet. Create one with trust_import.")
