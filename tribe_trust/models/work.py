"""Work that is still to be done."""

from django.db import models

from tribe_trust.common import limits
from tribe_trust.common.db.primary import Table


class Mark(Table):
    """Says that a job's target is stale. Writers only add marks, so they never wait for each other."""

    job = models.CharField(max_length=50)
    target = models.BigIntegerField()
    created = models.FloatField()
    # 0 is at once.
    due = models.FloatField()
    # A worker has begun. If nobody holds the target, that worker died.
    started = models.BooleanField(db_default=False)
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


class Event(Table):
    """A signal that is still to be delivered. It is stored in the transaction of its change."""

    # Its name in `signals.STORED`.
    signal = models.CharField(max_length=50)
    # Names and not foreign keys, because it may outlive what it is about.
    topic = models.CharField(max_length=limits.KEY_LENGTH)
    # The argument that names the object, such as "proposition", and the object's key.
    subject = models.CharField(max_length=20)
    key = models.CharField(max_length=limits.KEY_LENGTH)
    # A hash of those three. The events of one stream are delivered in the order of their ids.
    stream = models.BigIntegerField(db_index=True)
    arguments = models.JSONField()
    created = models.FloatField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.signal} on {self.topic!r}"


class Sync(Table):
    """How far `trust_sync` has got with a bound topic, and what went wrong in following its host."""

    # A name and not a foreign key, because a fault may come before the topic exists.
    topic = models.CharField(max_length=limits.KEY_LENGTH, primary_key=True)
    cursor = models.JSONField(default=dict)
    finished_at = models.DateTimeField(null=True)
    seconds = models.FloatField(db_default=0)
    # Whether the host's verdicts have been read once. Those that are found later are news.
    has_past_verdicts = models.BooleanField(db_default=False, default=False)
    bad_rows = models.BigIntegerField(default=0)
    problems = models.JSONField(default=dict)
    fault = models.TextField(blank=True)
    fault_at = models.FloatField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.topic
