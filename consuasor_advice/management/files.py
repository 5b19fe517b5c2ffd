"""What the commands that import advice share."""

from collections.abc import Callable, Mapping
from typing import Any

from consuasor_advice import services
from tribe_trust.common.commands.files import ImportCommand
from tribe_trust.common.files.importing import Imported
from tribe_trust.conf import settings


class AdviceImportCommand(ImportCommand):
    def run_import(
        self, importer: Callable[..., Imported], arguments: Mapping[str, Any], **extra: Any
    ) -> Imported:
        imported = super().run_import(importer, arguments, **extra)
        # With no worker, later requests would each learn only a little of a large import.
        if not imported.dry_run and settings().WORKER == "inline":
            services.catch_up()
        return imported
