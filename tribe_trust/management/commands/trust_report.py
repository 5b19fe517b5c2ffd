import json
from argparse import ArgumentParser
from dataclasses import asdict
from datetime import date
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from tribe_trust import queries
from tribe_trust.common.commands.base import TrustCommand


class Command(TrustCommand):
    help = "Print what moderation did in a period: by default, the last 30 days."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--since", type=date.fromisoformat, help="the first day, such as 2026-01-01")
        parser.add_argument("--until", type=date.fromisoformat, help="the last day")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, since: date | None, until: date | None, **options: Any) -> None:
        report = queries.moderation_report(since, until)
        if options["json"]:
            self.stdout.write(json.dumps(asdict(report), cls=DjangoJSONEncoder, indent=2))
            return
        for label, value in report.labelled():
            self.stdout.write(f"{label}: {'none' if value is None else value}")
