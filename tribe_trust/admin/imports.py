"""The files that were imported into topics."""

from django.contrib import admin

from tribe_trust import services
from tribe_trust.admin.topic_files import UPLOADS
from tribe_trust.common.admin.imports import BaseImportAdmin
from tribe_trust.models import Import, Topic


@admin.register(Import)
class ImportAdmin(BaseImportAdmin):
    target_model, target_field, uploads = Topic, "topic", UPLOADS
    undo = staticmethod(services.undo_import)
