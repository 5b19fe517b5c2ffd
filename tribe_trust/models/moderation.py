"""What moderators decided about people, what members asked of them, and the log of every decision."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.common.db.primary import Table
from tribe_trust.models.facts import Proposition, Source, Topic
from tribe_trust.models.groups import Group


class Clearance(Table):
    """A moderator found no fault with a source on one topic. There, it is neither suspected nor banned."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="clearances")
    source = models.ForeignKey(Source, models.CASCADE, related_name="clearances", db_index=False)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="tribe_trust_clearance_once", fields=["source", "topic"])]

    def __str__(self) -> str:
        return f"{self.source} on {self.topic}"


class Appeal(Table):
    """A member's latest request to count in full on one topic. The moderator's reason is in the log."""

    class Status(models.TextChoices):
        OPEN = "open", _("Waiting")
        CLEARED = "cleared", _("Cleared")
        DECLINED = "declined", _("Declined")
        MOOT = "moot", _("No longer needed")
        ENDED = "ended", _("Clearing taken back")

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="appeals", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="appeals", db_index=False)
    message = models.TextField(_("message"))
    created = models.DateTimeField(_("made"), default=timezone.now)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.OPEN)

    class Meta:
        verbose_name = _("member's appeal")
        verbose_name_plural = _("members' appeals")
        default_permissions = ("view",)
        indexes = [models.Index(name="tribe_trust_appeal_queue", fields=["topic", "status", "created"])]
        constraints = [models.UniqueConstraint(name="tribe_trust_appeal_once", fields=["source", "topic"])]

    def __str__(self) -> str:
        return f"{self.source} on {self.topic}"


class AuditEntry(Table):
    """Who changed a verdict or a source's standing, when and why. One action's entries share a `batch`."""

    class Action(models.TextChoices):
        SETTLE = "settle", _("Settled")
        UNSETTLE = "unsettle", _("Unsettled")
        VOUCH = "vouch", _("Vouched for")
        UNVOUCH = "unvouch", _("No longer vouched for")
        BAN = "ban", _("Banned")
        UNBAN = "unban", _("Unbanned")
        TIME_BAN = "time_ban", _("End of ban changed")
        CLEAR = "clear", _("Cleared")
        UNCLEAR = "unclear", _("No longer cleared")
        MARK_FAKE = "mark_fake", _("Marked fake")
        MARK_GENUINE = "mark_genuine", _("Marked genuine")
        UNMARK = "unmark", _("No longer marked")
        ACCEPT = "accept", _("Appeal accepted")
        DECLINE = "decline", _("Appeal declined")
        REOPEN = "reopen", _("Appeal reopened")
        UPDATE_APPEAL = "update_appeal", _("Appeal's status updated")

    action = models.CharField(_("action"), max_length=20, choices=Action)
    batch = models.UUIDField(db_index=True)
    # One entry of each batch stands for it in the log.
    leads = models.BooleanField(db_default=False)
    # The batch that this one undid.
    reverses = models.UUIDField(null=True)
    # A key and not a foreign key, because a router may keep users in another database.
    actor = models.CharField(_("by"), max_length=limits.KEY_LENGTH, blank=True, db_index=True)
    reason = models.TextField(_("reason"), blank=True)
    created = models.DateTimeField(_("when"), default=timezone.now)
    proposition = models.ForeignKey(Proposition, models.CASCADE, null=True, related_name="audit_entries")
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="audit_entries")
    # Only for what holds of a source on one topic.
    topic = models.ForeignKey(Topic, models.CASCADE, null=True, related_name="audit_entries")
    # The finding on which it was decided.
    group = models.ForeignKey(Group, models.SET_NULL, null=True, related_name="audit_entries")
    before = models.JSONField(default=dict)
    after = models.JSONField(default=dict)
    undone = models.BooleanField(_("undone"), default=False)

    class Meta:
        verbose_name = _("moderation log entry")
        verbose_name_plural = _("moderation log")
        default_permissions = ("view",)
        indexes = [
            models.Index(name="tribe_trust_audit_leads", fields=["id", "actor"], condition=Q(leads=True))
        ]

    def __str__(self) -> str:
        return f"{self.get_action_display()}: {self.proposition or self.source}"


class Reservation(Table):
    """The item of a queue that a moderator is looking at. `item` is a proposition's or a source's id."""

    queue = models.CharField(max_length=20)
    item = models.BigIntegerField()
    moderator = models.CharField(max_length=limits.KEY_LENGTH)
    until = models.DateTimeField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="tribe_trust_reservation_once", fields=["queue", "item"])]

    def __str__(self) -> str:
        return f"{self.queue} {self.item}"


class PendingEffects(Table):
    """An action whose effects on a topic the next refit has yet to measure."""

    entry = models.ForeignKey(AuditEntry, models.CASCADE, related_name="pending_effects")
    topic = models.ForeignKey(Topic, models.CASCADE, related_name="+")
    # Whether the results that its sources voted on have their `Effect`. A request notes only a few.
    noted = models.BooleanField(db_default=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.entry} on {self.topic}"


class Effect(Table):
    """A result just before a change in some sources' standing, and after the refit that followed.

    Once `final`, only those that changed are kept.
    """

    entry = models.ForeignKey(AuditEntry, models.CASCADE, related_name="effects")
    topic = models.ForeignKey(Topic, models.CASCADE, related_name="+", db_index=False)
    proposition = models.ForeignKey(Proposition, models.CASCADE, related_name="+")
    old_answer = models.CharField(max_length=limits.KEY_LENGTH, blank=True, db_default="")
    new_answer = models.CharField(max_length=limits.KEY_LENGTH, blank=True, db_default="")
    old_score = models.FloatField(null=True)
    new_score = models.FloatField(null=True)
    old_points = models.FloatField(null=True)
    new_points = models.FloatField(null=True)
    # The length of the scale. It is null where the answer says more than the score.
    span = models.FloatField(null=True)
    # As in `queries.shifts`. It is 1 for another answer, and for a score that came or went.
    size = models.FloatField(db_default=0)
    final = models.BooleanField(db_default=False)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(name="tribe_trust_effect_open", fields=["topic"], condition=Q(final=False))]

    def __str__(self) -> str:
        return str(self.proposition)
