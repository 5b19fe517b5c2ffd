import json
from argparse import ArgumentParser
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from tribe_trust import services
from tribe_trust.common.commands.base import TrustCommand


class Command(TrustCommand):
    help = "Print as JSON, or erase, all that both apps hold about a person."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("key", help="a source or advisee key; for a user, user:PK")
        parser.add_argument(
            "--erase", action="store_true", help="erase it for good, and recompute the scores"
        )

    def handle(self, *args: Any, key: str, erase: bool, **options: Any) -> None:
        if erase:
            services.erase_person(key)
            self.stdout.write(f"Nothing is held about {key!r} any more.")
        else:
            self.stdout.write(json.dumps(services.export_person(key), cls=DjangoJSONEncoder, indent=2))
