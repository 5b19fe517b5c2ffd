"""What the commands that import advice share."""

from collections.abc import Callable, Mapping
from typing import Any

from django.db.models import Q

from consuasor_advice import services
from consuasor_advice.models import Domain
from tribe_trust.common.commands.files import ImportCommand
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.files.importing import Imported
from tribe_trust.conf import settings


class AdviceImportCommand(ImportCommand):
    def run_import(
        self, importer: Callable[..., Imported], arguments: Mapping[str, Any], **extra: Any
    ) -> Imported:
        imported = super().run_import(importer, arguments, **extra)
        # An ontology that no domain uses leaves nothing to learn, and need not wait for others' work.
        ontology = extra.get("ontology")
        users = Domain.objects.using(alias()).filter(Q(actions__name=ontology) | Q(goals__name=ontology))
        if not imported.dry_run and (ontology is None or users.exists()):
            self.after_change()
        return imported

    def after_change(self) -> None:
        # With no worker, later requests would each learn only a little of a large import.
        if settings().WORKER == "inline":
            services.catch_up()
