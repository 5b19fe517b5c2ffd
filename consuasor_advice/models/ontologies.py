"""The terms that plans and goals are made of, and how alike they are."""

import uuid

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from tribe_trust.common.constraints import between
from tribe_trust.common.limits import KEY_LENGTH


class Ontology(models.Model):
    """A hierarchy of actions or of goals. With no terms, it holds a site's own tables for any keys."""

    name = models.CharField(_("name"), max_length=KEY_LENGTH, unique=True)
    # New with each change. It is random, so a change that was rolled back is never taken for a later one.
    version = models.UUIDField(default=uuid.uuid4, editable=False)
    size = models.IntegerField(_("terms"), default=0, editable=False)
    changed_at = models.DateTimeField(_("last changed"), auto_now=True)

    class Meta:
        verbose_name = _("ontology")
        verbose_name_plural = _("ontologies")
        ordering = ["name"]
        constraints = [models.CheckConstraint(name="consuasor_ontology_named", condition=~Q(name=""))]

    def __str__(self) -> str:
        return self.name


class Term(models.Model):
    ontology = models.ForeignKey(Ontology, models.CASCADE, related_name="terms", db_index=False)
    key = models.CharField(_("term"), max_length=KEY_LENGTH)
    label = models.TextField(_("label"), blank=True, db_default="")

    class Meta:
        verbose_name = _("term")
        verbose_name_plural = _("terms")
        default_permissions = ("view",)
        constraints = [
            models.UniqueConstraint(name="consuasor_term_key", fields=["ontology", "key"]),
            models.CheckConstraint(name="consuasor_term_keyed", condition=~Q(key__in=["", "-"])),
        ]

    def __str__(self) -> str:
        return self.label or self.key


class Link(models.Model):
    """One row of an ontology's table: a term and one of its parents. A root's parent is empty."""

    ontology = models.ForeignKey(Ontology, models.CASCADE, related_name="links", db_index=False)
    term = models.CharField(_("term"), max_length=KEY_LENGTH)
    parent = models.CharField(_("parent"), max_length=KEY_LENGTH, blank=True)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(name="consuasor_link_children", fields=["ontology", "parent", "term"])]
        constraints = [
            models.UniqueConstraint(name="consuasor_link_once", fields=["ontology", "term", "parent"]),
            models.CheckConstraint(name="consuasor_link_no_loop", condition=~Q(term=F("parent"))),
        ]

    def __str__(self) -> str:
        return f"{self.parent} > {self.term}"


class Override(models.Model):
    """The site's own value for a pair of terms. Similarity holds both ways, and is stored one way."""

    class Relation(models.TextChoices):
        SIMILARITY = "similarity", _("Similarity")
        EMPOWERMENT = "empowerment", _("Empowerment")

    ontology = models.ForeignKey(Ontology, models.CASCADE, related_name="overrides", db_index=False)
    kind = models.CharField(_("kind"), max_length=20, choices=Relation, default=Relation.SIMILARITY)
    term = models.CharField(_("term"), max_length=KEY_LENGTH)
    other = models.CharField(_("other term"), max_length=KEY_LENGTH)
    value = models.FloatField(_("value"))

    class Meta:
        verbose_name = _("similarity override")
        verbose_name_plural = _("similarity overrides")
        indexes = [models.Index(name="consuasor_override_other", fields=["ontology", "other"])]
        constraints = [
            models.UniqueConstraint(
                name="consuasor_override_once", fields=["ontology", "term", "other", "kind"]
            ),
            models.CheckConstraint(name="consuasor_override_value", condition=between("value", 0, 1)),
            models.CheckConstraint(name="consuasor_override_pair", condition=~Q(term=F("other"))),
        ]

    def __str__(self) -> str:
        return f"{self.term}, {self.other}"
