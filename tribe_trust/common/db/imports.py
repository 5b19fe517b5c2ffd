"""The table in which each app records its imports, and the column in which a fact names them."""

from typing import ClassVar

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.common.db.primary import Table


def layers_column() -> "models.TextField[str | None, str | None]":
    """`common.imports.layers` says what it holds."""
    return models.TextField(null=True, blank=True, editable=False)


class BaseImport(Table):
    """One file that was imported. Its primary key is the number by which users know it."""

    # The kinds of file that can be undone and replaced. Backups and ontologies are only listed.
    UNDOABLE: ClassVar[tuple[str, ...]]

    # What the file held, such as "opinions", and the name of its topic, domain or ontology.
    what = models.CharField(max_length=20)
    into = models.CharField(_("into"), max_length=limits.KEY_LENGTH, blank=True)
    created = models.DateTimeField(_("when"), default=timezone.now)
    # A key and not a foreign key, because a router may keep users in another database.
    actor = models.CharField(_("by"), max_length=limits.KEY_LENGTH, blank=True, db_index=True)
    file_name = models.CharField(_("file"), max_length=limits.KEY_LENGTH, blank=True)
    # The SHA-256 of the file, and that of the options with which it was read.
    digest = models.CharField(max_length=64)
    reading = models.CharField(max_length=64, blank=True)
    # See `common.imports.fingerprints`.
    fingerprints = models.JSONField(default=list)
    rows = models.BigIntegerField(default=0)
    new = models.BigIntegerField(default=0)
    changed = models.BigIntegerField(default=0)
    # How many facts it stated. Several rows may state one, and a row of traits states several.
    facts = models.BigIntegerField(default=0)
    # By model, the first and last id of the rows that it created for its keys, such as propositions.
    created_ids = models.JSONField(default=dict)
    # An import that was replaced has been undone too.
    undone = models.DateTimeField(null=True)
    undone_by = models.CharField(max_length=limits.KEY_LENGTH, blank=True, db_index=True)
    replaced_by = models.BigIntegerField(null=True)

    class Meta:
        abstract = True
        verbose_name = _("import")
        verbose_name_plural = _("imports")
        default_permissions = ("view",)

    def __str__(self) -> str:
        return f"import {self.pk} ({self.file_name})" if self.file_name else f"import {self.pk}"
