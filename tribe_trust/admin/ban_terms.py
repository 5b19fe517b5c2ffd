"""What a moderator adds to a ban: its length, and words for the member."""

from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.common.admin.forms import ReasonForm

LONGEST_DAYS = 3650


class BanForm(ReasonForm):
    message = forms.CharField(
        label=_("With a ban, tell the member"),
        required=False,
        max_length=limits.REASON_LENGTH,
        help_text=_("They read this in their notice, and never see your reason."),
    )
    days = forms.IntegerField(
        label=_("Days until the ban ends"),
        required=False,
        min_value=1,
        max_value=LONGEST_DAYS,
        help_text=_("If it is empty, the ban has no end."),
    )

    def arguments(self) -> dict[str, Any]:
        days = self.cleaned_data["days"]
        return super().arguments() | {
            "message": self.cleaned_data["message"],
            "until": days and timezone.now() + timedelta(days=days),
        }
