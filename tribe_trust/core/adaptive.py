"""The default method's options."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import ClassVar, Literal

from tribe_trust.core import constants
from tribe_trust.core.constants import DAY
from tribe_trust.exceptions import InvalidInput


@dataclass(frozen=True, kw_only=True)
class Adaptive:
    """Evidence loses half its weight in `half_life_days`. With None it never fades.

    With "auto", that is a year where there is a right answer. Ratings fade as fast as predicts them best,
    and votes do not fade.

    An opinion is not held back as part of a crowd if it or its account has a true `vouching_traits`.
    """

    half_life_days: float | Literal["auto"] | None = "auto"
    vouching_traits: Sequence[str] = ()
    # How many observations the trust in a source without a record is worth.
    prior_weight: ClassVar[float] = constants.OWN_PRIOR

    def __post_init__(self) -> None:
        days, names = self.half_life_days, self.vouching_traits
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
            raise InvalidInput(
                f"vouching_traits must be a list of names, not {names!r:.60}", "vouching_traits"
            )
        if days not in (None, "auto") and (
            isinstance(days, bool) or not isinstance(days, Real) or not 0 < float(days) <= 1e9
        ):
            raise InvalidInput(
                f"half_life_days must be a number above 0 and at most 1e9, 'auto' or None, not {days!r:.60}",
                "half_life_days",
            )

    def half_life(self, auto: float) -> float:
        """In seconds. `auto` is what the kind of topic would choose."""
        days = self.half_life_days
        return auto if days == "auto" else inf if days is None else float(days) * DAY
