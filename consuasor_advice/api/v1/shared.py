"""What several parts of the advice API share."""

from typing import Any

from consuasor_advice import limits
from consuasor_advice.api import permissions
from tribe_trust.common.api.base import ApiView
from tribe_trust.common.api.fields import Key, Number, Out


class AdviceView(ApiView):
    backend_permission = permissions.ADVISE_FOR_OTHERS

    @property
    def is_backend(self) -> bool:
        return self.can(permissions.ADVISE_FOR_OTHERS)


class Stage(Key):
    """A plan or a goal that may not be known yet."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, help_text="`-` is nothing, and null is not known yet.", **options)

    def to_representation(self, value: Any) -> Any:
        return str(value) or None


class Prior(Number):
    def __init__(self, **options: Any) -> None:
        text = "The site's own score, on any scale. Higher is better."
        super().__init__(**{"required": False, "allow_null": True, "help_text": text, **options})


class Value(Number):
    def __init__(self, help_text: str = "What it earns if it succeeds, such as a margin.") -> None:
        super().__init__(
            required=False,
            allow_null=True,
            min_value=-limits.VALUE,
            max_value=limits.VALUE,
            help_text=help_text,
        )


class OfferOut(Out):
    adviser = Key()
    advisee = Key()
    goal = Key()
    plan = Key()


class FactorsOut(Out):
    trust = Number(help_text="How close to the goal the outcome is expected to come, from 0 to 1.")
    low = Number(help_text="With `high`, a 90% interval for `trust`.")
    high = Number()
    compliance = Number(help_text="The chance that the advice is accepted.")
    honour = Number(help_text="The chance that it is then carried out.")
    causality = Number(help_text="The expected success if it is carried out.")
