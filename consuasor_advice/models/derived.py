"""What was learned. Each row can be rebuilt from the recorded facts."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from consuasor_advice.models.facts import Domain
from consuasor_advice.models.ontologies import Ontology
from tribe_trust.common.limits import KEY_LENGTH


class Neighbour(models.Model):
    """The sparse tables of an ontology: each term's most similar terms, before overrides."""

    ontology = models.ForeignKey(
        Ontology, models.CASCADE, related_name="neighbours", db_index=False, db_constraint=False
    )
    term = models.CharField(_("term"), max_length=KEY_LENGTH)
    other = models.CharField(_("other term"), max_length=KEY_LENGTH)
    similarity = models.FloatField(_("similarity"))
    empowerment = models.FloatField(_("empowerment"))

    class Meta:
        default_permissions = ()
        indexes = [models.Index(name="consuasor_neighbour_term", fields=["ontology", "term"])]

    def __str__(self) -> str:
        return f"{self.term}, {self.other}"


class Generation(models.Model):
    """One complete set of a domain's distributions. A rebuild fills a second, and then swaps the two."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="generations", db_index=False)
    live = models.BooleanField(default=False)
    # The ontologies as they were at the start, so that scores stay whole while a changed one is learned.
    actions_version = models.UUIDField(null=True)
    goals_version = models.UUIDField(null=True)
    actions = models.BinaryField()
    goals = models.BinaryField()
    half_life_days = models.FloatField(null=True)
    merging = models.BooleanField(default=False)
    finished_at = models.DateTimeField(_("last rebuild"), null=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="consuasor_generation_once", fields=["domain", "live"])]

    def __str__(self) -> str:
        return f"{self.domain} {self.pk}"


class Tuning(models.Model):
    """The adaptive method's parameters, as chosen when the domain had this many stages on record."""

    domain = models.OneToOneField(Domain, models.CASCADE, primary_key=True, related_name="tuning")
    parameters = models.JSONField()
    stages = models.BigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.domain)


class Learned(models.Model):
    generation = models.ForeignKey(
        Generation, models.CASCADE, related_name="%(class)ss", db_index=False, db_constraint=False
    )
    data = models.BinaryField()

    class Meta:
        abstract = True
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self._meta.model_name} {self.pk}"


class Cell(Learned):
    """Counts that add up, whatever the order of the experiences."""

    key = models.CharField(max_length=32)

    class Meta(Learned.Meta):
        constraints = [models.UniqueConstraint(name="consuasor_cell_key", fields=["generation", "key"])]


class Block(Learned):
    """A run of experiences as they were last counted. Updates count the difference, so they can repeat."""

    number = models.BigIntegerField()

    class Meta(Learned.Meta):
        constraints = [models.UniqueConstraint(name="consuasor_block_once", fields=["generation", "number"])]


class Delta(Learned):
    """Counts of a rebuild that wait to be added to one part of its cells."""

    part = models.IntegerField()

    class Meta(Learned.Meta):
        indexes = [models.Index(name="consuasor_delta_part", fields=["generation", "part"])]


class Share(models.Model):
    """The blocks that one task of a rebuild has to count."""

    generation = models.ForeignKey(Generation, models.CASCADE, related_name="shares")
    blocks = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"share {self.pk}"
