"""What members say about a case: why they reported it, and why its author wants it shown again."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.common.constraints import between
from tribe_trust.common.db.primary import Table
from tribe_trust.models.facts import Proposition, Source


class ReportDetail(Table):
    """The reason and the note that came with a source's report."""

    proposition = models.ForeignKey(
        Proposition, models.CASCADE, related_name="report_details", db_index=False
    )
    source = models.ForeignKey(Source, models.CASCADE, related_name="report_details")
    reason = models.CharField(max_length=limits.KEY_LENGTH, blank=True)
    note = models.TextField(blank=True)
    # The harm if the report is right, as a multiple of an ordinary one's.
    severity = models.FloatField(default=1)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="tribe_trust_reportdetail_once", fields=["proposition", "source"]),
            models.CheckConstraint(
                name="tribe_trust_reportdetail_severity", condition=between("severity", 0, limits.SEVERITY)
            ),
        ]

    def __str__(self) -> str:
        return self.reason


class CaseAppeal(Table):
    """An author's request to have a hidden item shown again."""

    class Status(models.TextChoices):
        OPEN = "open", _("Waiting")
        RESTORED = "restored", _("Shown again")
        DECLINED = "declined", _("Declined")

    proposition = models.ForeignKey(Proposition, models.CASCADE, related_name="appeals")
    source = models.ForeignKey(Source, models.CASCADE, related_name="case_appeals")
    message = models.TextField(_("message"))
    created = models.DateTimeField(_("made"), default=timezone.now)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.OPEN)
    decided = models.DateTimeField(null=True)
    reply = models.TextField(_("reply"), blank=True)

    class Meta:
        verbose_name = _("hidden item's appeal")
        verbose_name_plural = _("hidden items' appeals")
        default_permissions = ("view",)
        indexes = [models.Index(name="tribe_trust_caseappeal_queue", fields=["status", "created"])]
        constraints = [
            models.UniqueConstraint(
                name="tribe_trust_caseappeal_once", fields=["proposition"], condition=Q(status="open")
            )
        ]

    def __str__(self) -> str:
        return f"{self.source} on {self.proposition}"
