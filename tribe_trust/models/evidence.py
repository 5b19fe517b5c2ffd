"""What the site knows of its accounts and their opinions. These are recorded facts."""

from django.db import models
from django.db.models import Q

from tribe_trust.common import limits
from tribe_trust.common.db.imports import layers_column
from tribe_trust.common.db.primary import Table
from tribe_trust.models.facts import Proposition, Source, finite

TRAIT_FIELDS = ("flag", "number", "category")


class Trait(Table):
    """One of `TRAIT_FIELDS` holds its value. A trait that is unknown has no row."""

    name = models.CharField(max_length=limits.TRAIT_NAME_LENGTH)
    flag = models.BooleanField(null=True)
    number = models.FloatField(null=True)
    category = models.CharField(max_length=limits.KEY_LENGTH, blank=True)
    imports = layers_column()

    class Meta:
        abstract = True
        default_permissions = ()
        indexes = [models.Index(name="tribe_trust_%(class)s_name", fields=["name"])]
        constraints = [
            models.CheckConstraint(
                name="tribe_trust_%(class)s_value",
                condition=Q(flag__isnull=False, number=None, category="")
                | Q(flag=None, number__isnull=False, category="") & finite("number")
                | Q(flag=None, number=None) & ~Q(category=""),
            )
        ]

    def __str__(self) -> str:
        return self.name


class AccountTrait(Trait):
    """It holds on every topic."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="traits", db_index=False)

    class Meta(Trait.Meta):
        constraints = [
            *Trait.Meta.constraints,
            models.UniqueConstraint(name="tribe_trust_accounttrait_once", fields=["source", "name"]),
        ]


class OpinionTrait(Trait):
    """Of whatever the source says on the proposition. It may come before the opinion, as a purchase does."""

    proposition = models.ForeignKey(Proposition, models.CASCADE, related_name="traits", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="opinion_traits")

    class Meta(Trait.Meta):
        constraints = [
            *Trait.Meta.constraints,
            models.UniqueConstraint(
                name="tribe_trust_opiniontrait_once", fields=["proposition", "source", "name"]
            ),
        ]


class Identifier(Table):
    """Something that accounts can share, such as a device. It is deleted some time after it was last seen."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="identifiers", db_index=False)
    # Its type, a colon and a keyed hash. The identifier itself is never stored.
    digest = models.CharField(max_length=100)
    seen = models.FloatField()
    imports = layers_column()

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(name="tribe_trust_identifier_shared", fields=["digest"]),
            models.Index(name="tribe_trust_identifier_seen", fields=["seen"]),
        ]
        constraints = [
            models.UniqueConstraint(name="tribe_trust_identifier_once", fields=["source", "digest"])
        ]

    def __str__(self) -> str:
        return self.digest
