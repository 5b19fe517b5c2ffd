"""The `CONSUASOR_ADVICE` setting. It is read on each access, so `override_settings` works."""

from dataclasses import dataclass
from typing import ClassVar

from consuasor_advice import limits
from tribe_trust.common.settings import load, require


def is_days(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= limits.DAYS


@dataclass(frozen=True, kw_only=True)
class Settings:
    REMOVED: ClassVar = ("SHARE_EXPERIENCES",)

    EXPIRY_DAYS: float | None = 90
    HALF_LIFE_DAYS: float | None = 365

    def __post_init__(self) -> None:
        require(
            self.EXPIRY_DAYS is None or is_days(self.EXPIRY_DAYS),
            f"EXPIRY_DAYS must be None or a number from 0 to {limits.DAYS}",
        )
        require(
            self.HALF_LIFE_DAYS is None or (is_days(self.HALF_LIFE_DAYS) and self.HALF_LIFE_DAYS >= 1),
            f"HALF_LIFE_DAYS must be None or a number from 1 to {limits.DAYS}",
        )


def settings() -> Settings:
    return load(Settings, "CONSUASOR_ADVICE")
