"""The default method: a model for each kind of topic, and the stages that they share."""

from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import ClassVar

from tribe_trust.core.adaptive import constants
from tribe_trust.exceptions import InvalidInput


@dataclass(frozen=True, kw_only=True)
class Adaptive:
    """Evidence loses half its weight in `half_life_days`. With None it never fades."""

    half_life_days: float | None = 365.0
    # How many observations the trust in a source without a record is worth.
    prior_weight: ClassVar[float] = constants.OWN_PRIOR

    def __post_init__(self) -> None:
        days = self.half_life_days
        if days is not None and (isinstance(days, bool) or not isinstance(days, Real) or not 0 < days <= 1e9):
            raise InvalidInput(
                f"half_life_days must be a number above 0 and at most 1e9, or None, not {days!r:.60}",
                "half_life_days",
            )

    @property
    def half_life(self) -> float:
        """In seconds."""
        return inf if self.half_life_days is None else float(self.half_life_days) * 86_400
