from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from tribe_trust import services
from tribe_trust.binding import Binding, binding_for, bindings
from tribe_trust.binding.sync.full_sync import Synced, sync
from tribe_trust.common.commands.base import TrustCommand
from tribe_trust.exceptions import SHOWN_PROBLEMS, TrustError


class Command(TrustCommand):
    help = "Bring bound topics in line with the host's tables. An interrupted sync goes on where it stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--topic", help="only this topic")
        parser.add_argument("--restart", action="store_true", help="start over instead of resuming")
        parser.add_argument("--dry-run", action="store_true", help="count the differences and write nothing")
        parser.add_argument(
            "--adopt", action="store_true", help="replace data that the topic holds from elsewhere"
        )

    def handle(self, *args: Any, topic: str | None, **options: Any) -> None:
        chosen = [binding_for(topic)] if topic else list(bindings())
        if not chosen or not chosen[0]:
            known = ", ".join(each.topic for each in bindings()) or "none"
            raise CommandError(
                f"No binding is declared{f' for {topic!r}' if topic else ''}. Bound topics: {known}. "
                "bind() belongs in a models.py, or in a module that AppConfig.ready() imports."
            )
        if options["adopt"] and not topic:
            raise CommandError("--adopt discards data, so name the topic with --topic.")
        failures = []
        for binding in filter(None, chosen):
            try:
                self.sync(binding, **{name: options[name] for name in ("restart", "adopt", "dry_run")})
            except TrustError as error:
                failures.append(f"{binding.topic}: {error}")
        if failures:
            raise CommandError("\n".join(failures))

    def sync(self, binding: Binding, *, restart: bool, adopt: bool, dry_run: bool) -> None:
        field_map = binding.field_map
        with self.progress(f"Syncing {binding.topic}", "rows", field_map.counted().count()) as bar:
            synced = sync(field_map, restart=restart, adopt=adopt, dry_run=dry_run, progress=bar.update)
        if self.verbosity:
            ending = " Nothing was written." if dry_run else ""
            self.stdout.write(f"{binding.topic}: {summary(synced)}{ending}")
            shown = list(synced.problems.items())[: SHOWN_PROBLEMS if self.verbosity == 1 else None]
            for pk, cause in shown:
                self.stderr.write(f"  {field_map.model._meta.label} {pk!r}: {cause}")
            if synced.bad_rows > len(shown):
                self.stderr.write(f"  and {synced.bad_rows - len(shown):,} more")
        if not dry_run:
            with self.progress(f"Revising {binding.topic}", "opinions") as bar:
                services.revise(binding.topic, progress=bar.update)


def summary(synced: Synced) -> str:
    opening = "resumed; " if synced.resumed else ""
    return (
        f"{opening}{synced.rows:,} rows read, {synced.bad_rows:,} bad. "
        f"Opinions: {synced.new:,} new, {synced.changed:,} changed, {synced.withdrawn:,} withdrawn. "
        f"Propositions deleted: {synced.deleted:,}."
    )
