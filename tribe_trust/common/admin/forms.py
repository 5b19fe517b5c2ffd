"""Forms whose last check is the service that they call."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.db import transaction
from django.db.models import Model
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.common.db.transactions import alias, write
from tribe_trust.exceptions import TrustError

if TYPE_CHECKING:
    ModelForm = forms.ModelForm[Any]
else:
    ModelForm = forms.ModelForm


def refuse(form: forms.BaseForm, error: TrustError) -> None:
    """Shows a service's refusal beside the field that it names."""
    field = getattr(error, "field", None)
    form.add_error(field if field in form.fields else None, str(error))


class ServiceForm(ModelForm):
    """Validates by calling `write` and rolling it back, so that each rule lives in the services alone."""

    refused = False

    def write(self) -> Model:
        raise NotImplementedError

    def clean(self) -> dict[str, Any] | None:
        if not self.errors:
            with write():
                try:
                    self.write()
                except TrustError as error:
                    refuse(self, error)
                transaction.set_rollback(True, alias())
        self.refused = bool(self.errors)
        return super().clean()

    def add_error(self, field: str | None, error: Any) -> None:
        """After a refusal, the model's own checks would only repeat it, less clearly."""
        if not self.refused:
            super().add_error(field, error)


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        max_length=limits.REASON_LENGTH,
        help_text=_("Kept in the moderation log, with your name and the time."),
    )

    def arguments(self) -> dict[str, Any]:
        """For the service that the form is filled in for."""
        return {"reason": self.cleaned_data["reason"]}
