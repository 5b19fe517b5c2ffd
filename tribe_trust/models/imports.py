"""The record of imports, and what is kept to undo them."""

from django.db import models

from tribe_trust.common import limits
from tribe_trust.common.db.imports import BaseImport, layers_column
from tribe_trust.common.db.primary import Table
from tribe_trust.models.facts import Proposition, Source, Topic


class Import(BaseImport):
    UNDOABLE = ("opinions", "verdicts", "authors", "traits", "identifiers")

    topic = models.ForeignKey(Topic, models.CASCADE, null=True, related_name="imports")
    # The answers that it added to its topic.
    new_answers = models.JSONField(default=list)


class ForgottenTrait(Table):
    """The layers of a trait that an import has emptied. An unknown trait has no row of its own for them."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="forgotten_traits")
    proposition = models.ForeignKey(Proposition, models.CASCADE, null=True, related_name="forgotten_traits")
    name = models.CharField(max_length=limits.TRAIT_NAME_LENGTH)
    imports = layers_column()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
