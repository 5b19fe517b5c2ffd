"""What a refit learns about a topic and its people. It can be rebuilt from the recorded facts."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from tribe_trust.common.db.primary import Table
from tribe_trust.models.facts import Source, Topic


class Tier(models.IntegerChoices):
    """How far a source's record on a topic has come. It cannot be rushed."""

    NEW = 0, _("New")
    UNPROVEN = 1, _("Unproven")
    ESTABLISHED = 2, _("Established")
    PROVEN = 3, _("Proven")


class Fit(Table):
    """A topic's last refit."""

    topic = models.OneToOneField(Topic, models.CASCADE, primary_key=True, related_name="fit")
    version = models.BigIntegerField(default=0)
    # The method, options, answers and scale that `state` was fitted for.
    signature = models.JSONField(default=dict)
    state = models.BinaryField(default=b"")
    borrowed = models.CharField(max_length=64, blank=True)
    started = models.FloatField(default=0)
    finished_at = models.DateTimeField(_("last refit"), null=True)
    seconds = models.FloatField(default=0)
    opinions = models.BigIntegerField(default=0)
    propositions = models.BigIntegerField(default=0)
    sources = models.BigIntegerField(default=0)
    # Counts for the admin's overview, which must not scan the topic. `camps` has the camps' sizes,
    # `source_range` the first and last source's id, and
    # `risk` the fields of `core.model.RiskReport`, or None.
    summary = models.JSONField(default=dict)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.topic} {self.version}"


class Change(Table):
    """A result that was revised since its topic's last refit, and what that did to the topic's totals.

    Writers only add these, so they never wait for each other as they would for a counter.
    """

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="+")
    proposition = models.BigIntegerField()
    opinions = models.IntegerField()
    # Empty for a new result.
    old_status = models.CharField(max_length=20, blank=True)
    new_status = models.CharField(max_length=20, blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.proposition} on {self.topic}"


class SourceScore(Table):
    """How far a source is trusted on one topic. `hits` and `misses` count against verdicts."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="source_scores", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="scores", db_index=False)
    trust = models.FloatField(_("trust"))
    uncertainty = models.FloatField(_("uncertainty"))
    opinions = models.BigIntegerField(_("opinions"))
    hits = models.FloatField(_("hits"))
    misses = models.FloatField(_("misses"))
    tier = models.SmallIntegerField(_("tier"), choices=Tier, db_default=0)
    # False for an author who has given no opinion here. They have a tier and a risk all the same.
    voted = models.BooleanField(db_default=True)
    # The chance that the account is fake, and the same without what other topics know. TRIBE gives none.
    risk = models.FloatField(_("risk"), null=True)
    own_risk = models.FloatField(null=True)
    # How much a moderator's decision on the account would change or teach.
    worth_checking = models.FloatField(null=True)
    details = models.JSONField(default=dict)
    state = models.BinaryField()
    # What `state` was learned under. It says nothing of a source that was banned then.
    was_banned = models.BooleanField(db_default=False)
    charted_trust = models.FloatField()

    class Meta:
        verbose_name = _("source trust")
        verbose_name_plural = _("source trust")
        default_permissions = ("view",)
        permissions = [("view_risk", _("Can view the risk that an account is fake"))]
        indexes = [
            models.Index(name="tribe_trust_score_trust", fields=["topic", "trust"]),
            models.Index(name="tribe_trust_score_risk", fields=["topic", "risk"]),
            models.Index(name="tribe_trust_score_checking", fields=["topic", "worth_checking"]),
        ]
        constraints = [models.UniqueConstraint(name="tribe_trust_score_once", fields=["source", "topic"])]

    def __str__(self) -> str:
        return f"{self.source} on {self.topic}"


class Reputation(Table):
    """What is said of one author's propositions on a topic. With a `weight` of 0, it is only the prior."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="reputations", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="reputations", db_index=False)
    score = models.FloatField(_("score"))
    low = models.FloatField(_("low"))
    high = models.FloatField(_("high"))
    points = models.FloatField(_("points"), null=True)
    # The evidence and the prior of `core.reputation`.
    weight = models.FloatField(_("votes counted"))
    total = models.FloatField()
    squares = models.FloatField()
    prior_mean = models.FloatField()
    prior_variance = models.FloatField()
    # How far votes have moved it since the last refit: see `core.fingerprints.bounded`.
    spent = models.BinaryField(db_default=b"")
    # What members may read on a secret topic, and the opinions behind that.
    shown_score = models.FloatField(null=True)
    shown_low = models.FloatField(null=True)
    shown_high = models.FloatField(null=True)
    shown_points = models.FloatField(null=True)
    shown_voters = models.IntegerField(db_default=0)
    shown_fingerprint = models.BinaryField(db_default=b"")

    class Meta:
        verbose_name = _("reputation")
        verbose_name_plural = _("reputations")
        default_permissions = ("view",)
        indexes = [models.Index(name="tribe_trust_reputation_low", fields=["topic", "low"])]
        constraints = [
            models.UniqueConstraint(name="tribe_trust_reputation_once", fields=["source", "topic"])
        ]

    def __str__(self) -> str:
        return f"{self.source} on {self.topic}"


class TrustSnapshot(Table):
    """A source's trust at the end of a day on which it moved."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="+", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="snapshots", db_index=False)
    day = models.DateField()
    trust = models.FloatField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="tribe_trust_snapshot_once", fields=["source", "topic", "day"])
        ]

    def __str__(self) -> str:
        return f"{self.source} on {self.day}"
