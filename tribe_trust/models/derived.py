"""Scores. Each can be rebuilt from the recorded facts."""

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.models.facts import Proposition, Source, Topic


class Status(models.TextChoices):
    SETTLED = "settled", _("Settled")
    DECIDED = "decided", _("Decided")
    CONTESTED = "contested", _("Contested")
    INSUFFICIENT = "insufficient", _("Too little to go on")


class Fit(models.Model):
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
    # Counts for the admin's overview, which must not scan the topic.
    summary = models.JSONField(default=dict)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.topic} {self.version}"


class Change(models.Model):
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


class Result(models.Model):
    """The conclusion on one proposition. `topic` and `key` repeat the proposition's, to rank by one index.

    On a yes/no topic, `score` is the probability of yes, and `low` and `high` bound it.
    """

    proposition = models.OneToOneField(Proposition, models.CASCADE, primary_key=True, related_name="result")
    topic = models.ForeignKey(Topic, models.CASCADE, related_name="results", db_index=False)
    key = models.CharField(_("proposition"), max_length=limits.KEY_LENGTH)
    answer = models.CharField(_("answer"), max_length=limits.KEY_LENGTH, blank=True)
    probability = models.FloatField(_("probability"), null=True)
    uncertainty = models.FloatField(_("uncertainty"))
    status = models.CharField(_("status"), max_length=20, choices=Status)
    opinions = models.IntegerField(_("opinions"))
    # Those opinions whose source is not banned.
    voters = models.IntegerField(db_default=0)
    score = models.FloatField(_("score"), null=True)
    low = models.FloatField(_("low"), null=True)
    high = models.FloatField(_("high"), null=True)
    priority = models.FloatField(_("review priority"), db_default=0)
    revised_at = models.DateTimeField(_("as of"))
    # Each write adds one, so that what was computed from older facts never replaces it.
    revision = models.BigIntegerField(db_default=0)
    previous_answer = models.CharField(max_length=limits.KEY_LENGTH, blank=True, db_default="")
    # The answer before a run of flips, each within a week of the last.
    original_answer = models.CharField(max_length=limits.KEY_LENGTH, blank=True, db_default="")
    flipped_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("result")
        verbose_name_plural = _("results")
        default_permissions = ("view",)
        indexes = [
            models.Index(name="tribe_trust_result_key", fields=["topic", "key"]),
            models.Index(
                name="tribe_trust_result_doubtful",
                fields=["topic", "status", "key"],
                # SQLite can match OR against a query, but not IN.
                condition=Q(status="contested") | Q(status="insufficient"),
            ),
            models.Index(
                name="tribe_trust_result_low",
                fields=["topic", "low", "proposition"],
                condition=Q(low__isnull=False),
            ),
            models.Index(
                name="tribe_trust_result_score",
                fields=["topic", "score", "proposition"],
                condition=Q(score__isnull=False),
            ),
            models.Index(
                name="tribe_trust_result_priority",
                fields=["topic", "priority"],
                condition=Q(priority__isnull=False),
            ),
            models.Index(
                name="tribe_trust_result_flipped",
                fields=["topic", "flipped_at"],
                condition=Q(flipped_at__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.key


class SourceScore(models.Model):
    """How far a source is trusted on one topic. `hits` and `misses` count against verdicts."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="source_scores", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="scores", db_index=False)
    trust = models.FloatField(_("trust"))
    uncertainty = models.FloatField(_("uncertainty"))
    opinions = models.BigIntegerField(_("opinions"))
    hits = models.FloatField(_("hits"))
    misses = models.FloatField(_("misses"))
    details = models.JSONField(default=dict)
    state = models.BinaryField()
    # What `state` was learned under. It says nothing of a source that was banned then.
    was_banned = models.BooleanField(db_default=False)
    charted_trust = models.FloatField()

    class Meta:
        verbose_name = _("source trust")
        verbose_name_plural = _("source trust")
        default_permissions = ("view",)
        indexes = [models.Index(name="tribe_trust_score_trust", fields=["topic", "trust"])]
        constraints = [models.UniqueConstraint(name="tribe_trust_score_once", fields=["source", "topic"])]

    def __str__(self) -> str:
        return f"{self.source} on {self.topic}"


class TrustSnapshot(models.Model):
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


class Group(models.Model):
    """Sources that the last refit found acting together."""

    class Kind(models.TextChoices):
        RING = "ring", _("Ring")
        BURST = "burst", _("Burst")

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="groups")
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    size = models.IntegerField(_("accounts"))
    # How many times less likely it is by chance, as log10.
    strength = models.FloatField(_("strength of evidence"), default=0)
    evidence = models.JSONField(_("evidence"), default=dict)
    members = models.ManyToManyField(Source, related_name="groups")
    # The oldest member's id, by which a group keeps its own id from one refit to the next.
    anchor = models.BigIntegerField()
    found_at = models.DateTimeField(_("first found"), auto_now_add=True)

    class Meta:
        verbose_name = _("ring or burst")
        verbose_name_plural = _("rings and bursts")
        default_permissions = ("view",)

    def __str__(self) -> str:
        return _("%(kind)s of %(size)d accounts") % {"kind": self.get_kind_display(), "size": self.size}
