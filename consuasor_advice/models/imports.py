"""The record of imports."""

from django.db import models

from consuasor_advice.models.facts import Domain
from tribe_trust.common.db.imports import BaseImport


class Import(BaseImport):
    UNDOABLE = ("experiences",)

    domain = models.ForeignKey(Domain, models.CASCADE, null=True, related_name="imports")
