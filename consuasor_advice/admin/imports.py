"""The files that were imported into domains and ontologies."""

from django.contrib import admin

from consuasor_advice import services
from consuasor_advice.admin.files import DOMAIN_UPLOADS
from consuasor_advice.models import Domain, Import
from tribe_trust.common.admin.imports import BaseImportAdmin


@admin.register(Import)
class ImportAdmin(BaseImportAdmin):
    target_model, target_field, uploads = Domain, "domain", DOMAIN_UPLOADS
    undo = staticmethod(services.undo_import)
