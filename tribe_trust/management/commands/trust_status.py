import json
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError
from django.core.serializers.json import DjangoJSONEncoder

from tribe_trust import queries
from tribe_trust.common.commands.base import TrustCommand
from tribe_trust.queries.health import Health


class Command(TrustCommand):
    help = "Report backlog, the oldest stale result, last refits and failures. Exits with 1 when unhealthy."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", dest="as_json", help="print JSON")

    def handle(self, *args: Any, as_json: bool, **options: Any) -> None:
        health = queries.health()
        self.stdout.write(
            json.dumps(health, cls=DjangoJSONEncoder) if as_json else "\n".join(describe(health))
        )
        if not health["healthy"]:
            raise CommandError(
                "Work is failing or overdue. Check the workers, or run trust_revise --pending."
            )


def describe(health: Health) -> list[str]:
    oldest, undelivered = health["oldest_stale_seconds"], health["oldest_undelivered_seconds"]
    lines = [
        f"Worker: {health['worker']}",
        f"Backlog: {health['backlog']:,}",
        *(f"  {job}: {count:,}" for job, count in health["backlog_by_job"].items()),
        f"Oldest stale result: {'none' if oldest is None else f'{oldest:,.0f} s'}",
        f"Undelivered signals: {health['undelivered_signals']:,}"
        + ("" if undelivered is None else f", the oldest for {undelivered:,.0f} s"),
        f"Failures: {health['failing']:,}",
        *("  {job} {target}, {failures} times: {error}".format(**failure) for failure in health["failures"]),
        "Last refit:" if health["topics"] else "Last refit: there are no topics",
    ]
    last = "{last_refit:%Y-%m-%d %H:%M:%S %Z}, {opinions:,} opinions in {seconds:.1f} s"
    for topic in health["topics"]:
        state = last.format(**topic) if topic["last_refit"] else "never"
        lines.append(f"  {topic['name']}: {state}{' (refitting now)' if topic['refitting'] else ''}")
    for sync in health["bindings"]:
        fault = f"; it needs a sync, because of {sync['fault']}" if sync["fault"] else ""
        lines.append(f"Binding of {sync['topic']}: {sync['bad_rows']:,} bad rows{fault}")
    return lines
