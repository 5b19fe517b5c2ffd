"""The few numbers that the adaptive method chooses by predictive error, with the values that it tries."""

from dataclasses import dataclass, field, fields
from typing import Any

from tribe_trust.exceptions import InvalidInput

STRENGTHS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 512, 4096)
SHARES = (0, 0.25, 0.5, 0.75, 1)
SHARPNESSES = (2, 4, 8)
AVERSIONS = (0, 0.4, 0.75)


def _among(values: tuple[float, ...], default: float) -> Any:
    return field(default=default, metadata={"values": values})


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """A strength is how many experiences it takes to outweigh the broader estimate before them."""

    # Compliance, then honour: from everyone on related plans, down to this person on this plan.
    compliance_branch: float = _among(STRENGTHS, 16)
    compliance_plan: float = _among(STRENGTHS, 32)
    compliance_adviser: float = _among(SHARES, 0.25)
    compliance_person: float = _among(STRENGTHS, 8)
    compliance_aversion: float = _among(AVERSIONS, 0.4)
    compliance_sharpness: float = _among(SHARPNESSES, 4)
    compliance_near: float = _among(STRENGTHS, 16)
    compliance_own: float = _among(STRENGTHS, 16)

    honour_branch: float = _among(STRENGTHS, 16)
    honour_plan: float = _among(STRENGTHS, 32)
    honour_adviser: float = _among(SHARES, 0.25)
    honour_person: float = _among(STRENGTHS, 8)
    honour_aversion: float = _among(AVERSIONS, 0.4)
    honour_sharpness: float = _among(SHARPNESSES, 4)
    honour_near: float = _among(STRENGTHS, 16)
    honour_own: float = _among(STRENGTHS, 16)

    causality_goal: float = _among(STRENGTHS, 16)
    causality_sharpness: float = _among(SHARPNESSES, 4)
    causality_branch: float = _among(STRENGTHS, 8)
    causality_plan: float = _among(STRENGTHS, 8)
    # The most that a plan's use as a substitute, and its use for other goals, can weigh.
    causality_as_substitute: float = _among((0, *STRENGTHS), 32)
    causality_other_goals: float = _among((0, *STRENGTHS), 1)
    causality_record: float = _among(STRENGTHS, 8)
    causality_adviser: float = _among(SHARES, 0.25)
    causality_anything: float = _among(SHARES, 0)
    causality_person: float = _among(STRENGTHS, 8)
    instead_plan: float = _among(STRENGTHS, 8)

    # The variance of one outcome's success, as a share of that of an all-or-nothing outcome.
    spread: float = _among((0.01, 1), 1)

    def __post_init__(self) -> None:
        for parameter in fields(self):
            value, values = getattr(self, parameter.name), parameter.metadata["values"]
            if not isinstance(value, int | float) or not min(values) <= value <= max(values):
                raise InvalidInput(
                    f"{parameter.name} must be between {min(values)} and {max(values)}", parameter.name
                )
            if values is SHARPNESSES and value not in values:
                raise InvalidInput(f"{parameter.name} must be one of {values}", parameter.name)

    def of(self, factor: str, name: str) -> float:
        return float(getattr(self, f"{factor}_{name}"))
