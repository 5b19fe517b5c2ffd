"""What the commands of both apps share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from tribe_trust.exceptions import TrustError


class TrustCommand(BaseCommand):
    """Reports our errors as messages, without a traceback."""

    verbosity = 1

    def run_from_argv(self, argv: list[str]) -> None:
        # Warning filters hold for a whole process, so only a command, which has its own, sets one.
        # These are about a workbook's styles and extensions, which are not read.
        warnings.filterwarnings("ignore", module="openpyxl")
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> Any:
        self.verbosity = options["verbosity"]
        try:
            return super().execute(*args, **options)
        except TrustError as error:
            raise CommandError(str(error)) from error

    @contextmanager
    def progress(self, label: str, unit: str, total: int | None = None) -> Iterator[Any]:
        """A tqdm bar on stderr. It shows only on a terminal, and only once the work has taken a second."""
        from tqdm import tqdm

        hidden = None if self.verbosity else True
        with tqdm(desc=label, unit=f" {unit}", total=total, delay=1, leave=False, disable=hidden) as bar:
            yield bar
