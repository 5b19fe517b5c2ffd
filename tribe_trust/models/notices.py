"""What members have been told."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.common.db.primary import Table
from tribe_trust.models.facts import Proposition, Source, Topic


class Notice(Table):
    """A decision on a member or on something of theirs. They may read all of it."""

    class Kind(models.TextChoices):
        HIDDEN = "hidden", _("Something of yours was hidden")
        SHOWN = "shown", _("Something of yours is shown again")
        BANNED = "banned", _("Your votes and reports no longer count")
        UNBANNED = "unbanned", _("Your votes and reports count again")
        ACCEPTED = "appeal_accepted", _("Your appeal was accepted")
        DECLINED = "appeal_declined", _("Your appeal was declined")
        REOPENED = "appeal_reopened", _("Your appeal will be looked at again")

    # An item with no known author has nobody to tell. Its notice is still the record that it was hidden.
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="notices", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    # A ban has no topic, and only what concerns an item has a proposition.
    topic = models.ForeignKey(Topic, models.CASCADE, null=True, related_name="notices")
    proposition = models.ForeignKey(Proposition, models.CASCADE, null=True, related_name="notices")
    # The system decided, and no person.
    automatic = models.BooleanField(default=False)
    # What a hidden item was most often reported for.
    reported_as = models.CharField(max_length=limits.KEY_LENGTH, blank=True)
    # What a moderator wrote for the member. Their private reason stays in the log.
    message = models.TextField(blank=True)
    until = models.DateTimeField(null=True)
    created = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(name="tribe_trust_notice_member", fields=["source", "id"])]

    def __str__(self) -> str:
        return str(self.get_kind_display())
