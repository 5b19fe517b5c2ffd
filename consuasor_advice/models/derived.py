"""What was learned. Each row can be rebuilt from the recorded facts."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from consuasor_advice.models.facts import Advisee, Adviser, Domain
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


class Fit(models.Model):
    """A domain's last refit: what everyone has in common, and the domain's funnel."""

    domain = models.OneToOneField(Domain, models.CASCADE, primary_key=True, related_name="fit")
    version = models.UUIDField()
    model = models.BinaryField()
    # A digest of what it depends on, beside the experiences.
    basis = models.CharField(max_length=64)
    started = models.FloatField()
    seconds = models.FloatField()
    funnel = models.JSONField()
    # The start of the trial that has fallen back, if it has. It saves each rerank a query.
    losing_trial = models.FloatField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.domain)


class Profile(models.Model):
    """What suits one person: their own effects in the model."""

    advisee = models.OneToOneField(Advisee, models.CASCADE, primary_key=True)
    effects = models.BinaryField()
    # When the experiences behind them were read.
    as_of = models.FloatField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.advisee)


class Record(models.Model):
    """How an adviser's advice has gone, as of the last refit."""

    adviser = models.OneToOneField(Adviser, models.CASCADE, primary_key=True)
    summary = models.JSONField()
    # For each 30 days, its start, funnel and counts of outcomes.
    windows = models.JSONField()
    # For each goal, the counts of outcomes.
    outcomes = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.adviser)
