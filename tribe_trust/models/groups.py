"""What the detectors found, and what became of each finding."""

from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from tribe_trust.common.db.primary import Rows, Table
from tribe_trust.models.facts import Proposition, Source, Topic

if TYPE_CHECKING:
    from tribe_trust.core.detectors.wording import Wording


class GroupQuerySet(Rows["Group"]):
    def current(self) -> "GroupQuerySet":
        """Those that the last refit found."""
        return self.filter(ended_at=None)


class Group(Table):
    """Sources that act together or, with no members, a proposition that needs attention.

    It keeps its id from one refit to the next. Once it has ended, it stays as it was last found.
    """

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="groups")
    # A key of `core.detectors.WORDINGS`.
    kind = models.CharField(_("kind"), max_length=50)
    size = models.IntegerField(_("accounts"))
    # How many times less likely it is by chance, as log10.
    strength = models.FloatField(_("strength of evidence"), default=0)
    evidence = models.JSONField(_("evidence"), default=dict)
    members = models.ManyToManyField(Source, related_name="groups")
    # Where it acted, if its detector says.
    propositions = models.ManyToManyField(Proposition, related_name="groups")
    found_at = models.DateTimeField(_("first found"), auto_now_add=True)
    ended_at = models.DateTimeField(_("ended"), null=True)

    objects = GroupQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        verbose_name = _("suspect group")
        verbose_name_plural = _("suspect groups")
        default_permissions = ("view",)
        indexes = [
            models.Index(name="tribe_trust_group_current", fields=["topic"], condition=Q(ended_at=None))
        ]

    def __str__(self) -> str:
        return ngettext(self.wording.one, self.wording.many, self.size) % {"size": self.size}

    @property
    def wording(self) -> "Wording":
        from tribe_trust.core.detectors import WORDINGS  # NumPy must not load with the site
        from tribe_trust.core.detectors.wording import Wording

        # A finding may outlive its detector.
        name = self.kind.replace("%", "%%")
        plain = Wording(label=self.kind, one=name, many=name, about="", evidence={}, accuses=self.size > 0)
        return WORDINGS.get(self.kind, plain)


class GroupEvent(Table):
    """A change that a refit saw in a group. What moderators decided is in the group's `audit_entries`."""

    class What(models.TextChoices):
        FOUND = "found", _("First found")
        GREW = "grew", _("Grew")
        SHRANK = "shrank", _("Shrank")
        ENDED = "ended", _("No longer found")
        RETURNED = "returned", _("Found again")

    group = models.ForeignKey(Group, models.CASCADE, related_name="events")
    what = models.CharField(max_length=20, choices=What)
    # The group's size afterwards.
    size = models.IntegerField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.group}: {self.get_what_display()}"
