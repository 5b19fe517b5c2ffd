from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from tribe_trust import queries, services
from tribe_trust.common.commands.files import ExportCommand
from tribe_trust.common.jobs.queue import marks
from tribe_trust.conf import settings
from tribe_trust.exchange.facts import export_facts
from tribe_trust.exchange.results import TABLES, export_results
from tribe_trust.jobs import PROPOSITION, REFIT
from tribe_trust.models import Topic


class Command(ExportCommand):
    help = "Print a topic's results as CSV, or all recorded facts as JSON Lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", choices=[*TABLES, "facts"])
        parser.add_argument("--topic", metavar="NAME", help="needed, except for facts")
        super().add_arguments(parser)

    def handle(self, *args: Any, table: str, topic: str | None, form: str, **options: Any) -> None:
        if table == "facts":
            self.write_out(export_facts(topic))
        elif topic is None:
            raise CommandError("Name the topic with --topic.")
        else:
            self.catch_up(queries.get_topic(topic))
            self.write_out(export_results(table, topic, form))

    def catch_up(self, topic: Topic) -> None:
        """Right after an import, the stored results would be missing or old."""
        stale = marks(PROPOSITION).filter(target__in=topic.propositions.values("pk"))
        if not (marks(REFIT).filter(target=topic.pk).exists() or stale.exists()):
            return
        if settings().WORKER == "celery" and topic.results.exists():
            self.stderr.write("The workers have not yet revised the latest changes to this topic.")
        else:
            with self.progress("Revising", "opinions") as bar:
                services.revise(topic, progress=bar.update)
