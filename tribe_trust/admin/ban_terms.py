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

    def __init__(self, *args: Any, banning: bool = True, **kwargs: Any) -> None:
        """Without `banning`, another of the page's buttons was pressed."""
        super().__init__(*args, **kwargs)
        self.banning = banning

    def clean(self) -> None:
        for name in ("message", "days"):
            if self.cleaned_data.get(name) and not self.banning:
                self.add_error(name, _("This goes only with the button that bans. Empty it, or press that."))

    def arguments(self) -> dict[str, Any]:
        if not self.banning:
            return super().arguments()
        days = self.cleaned_data["days"]
        return super().arguments() | {
            "message": self.cleaned_data["message"],
            "until": days and timezone.now() + timedelta(days=days),
        }
