"""Work that is still to be done."""

from django.db import models

from tribe_trust.common import limits
from tribe_trust.models.facts import Topic


class Mark(models.Model):
    """Says that a job's target is stale. Writers only add marks, so they never wait for each other."""

    job = models.CharField(max_length=50)
    target = models.BigIntegerField()
    created = models.FloatField()
    due = models.FloatField()
    failures = models.IntegerField(db_default=0)
    error = models.TextField(blank=True, db_default="")

    class Meta:
        default_permissions = ("view",)
        indexes = [
            models.Index(name="tribe_trust_mark_target", fields=["job", "target"]),
            models.Index(
                name="tribe_trust_mark_due", fields=["job", "due"], condition=models.Q(due__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.job} {self.target}"


class Sync(models.Model):
    """How far `trust_sync` has got with a bound topic, and what went wrong in following its host."""

    # A name and not a foreign key, because a fault may come before the topic exists.
    topic = models.CharField(max_length=limits.KEY_LENGTH, primary_key=True)
    cursor = models.JSONField(default=dict)
    finished_at = models.DateTimeField(null=True)
    bad_rows = models.BigIntegerField(default=0)
    problems = models.JSONField(default=dict)
    fault = models.TextField(blank=True)
    fault_at = models.FloatField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.topic


class Refit(models.Model):
    """A refit in progress that is too large for one task. Round 0 reads the facts."""

    topic = models.OneToOneField(Topic, models.CASCADE, primary_key=True, related_name="refit")
    signature = models.JSONField()
    started = models.FloatField()
    revisions_seen = models.BigIntegerField()
    again = models.BooleanField(default=False)
    # The first proposition id that no shard covers yet, or null once all are covered.
    uncovered = models.BigIntegerField(null=True, default=0)
    round = models.IntegerField(default=0)
    last_round = models.BooleanField(default=False)
    state = models.BinaryField(default=b"")
    totals = models.BinaryField(default=b"")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.topic} round {self.round}"


class RefitShard(models.Model):
    """One task's share of a refit: the propositions with ids from `start` up to `stop`."""

    refit = models.ForeignKey(Refit, models.CASCADE, related_name="shards")
    start = models.BigIntegerField()
    stop = models.BigIntegerField(null=True)
    facts = models.BinaryField(default=b"")
    output = models.BinaryField(default=b"")
    answered = models.IntegerField(default=-1)
    merged = models.IntegerField(default=-1)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.refit} from {self.start}"
