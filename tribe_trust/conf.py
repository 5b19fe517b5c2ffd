"""The `TRIBE_TRUST` setting. It is read on each access, so `override_settings` works."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tribe_trust.common.settings import load, require

WORKERS = ("inline", "celery", "cron", "eager")
RATES = {"write": 120, "costly": 120, "export": 3, "backend": 12_000}


@dataclass(frozen=True, kw_only=True)
class Settings:
    WORKER: str = "inline"
    REFIT_SECONDS: float = 600
    ADAPTIVE: dict[str, Any] = field(default_factory=dict)
    TRIBE: dict[str, Any] = field(default_factory=dict)
    ACCESS: str | None = None
    MIN_VOTERS: int = 5
    RATES: dict[str, int | None] = field(default_factory=dict)
    HOST_PARAMETERS: Sequence[str] = ()

    REMOVED: ClassVar = ("SHARD_OPINIONS",)

    def __post_init__(self) -> None:
        require(self.WORKER in WORKERS, f"WORKER must be one of {', '.join(WORKERS)}")
        require(
            isinstance(self.REFIT_SECONDS, int | float) and self.REFIT_SECONDS >= 0,
            "REFIT_SECONDS must be a number, 0 or more",
        )
        require(isinstance(self.ADAPTIVE, dict), "ADAPTIVE must be a dict")
        require(isinstance(self.TRIBE, dict), "TRIBE must be a dict")
        require(
            self.ACCESS is None or isinstance(self.ACCESS, str), "ACCESS must be a function's dotted path"
        )
        require(
            type(self.MIN_VOTERS) is int and self.MIN_VOTERS >= 0,
            "MIN_VOTERS must be a whole number, 0 or more",
        )
        require(
            isinstance(self.RATES, dict)
            and self.RATES.keys() <= RATES.keys()
            and all(rate is None or (type(rate) is int and rate > 0) for rate in self.RATES.values()),
            f"RATES must map any of {', '.join(RATES)} to requests per minute, or to None",
        )
        require(
            isinstance(self.HOST_PARAMETERS, list | tuple)
            and all(isinstance(name, str) for name in self.HOST_PARAMETERS),
            "HOST_PARAMETERS must be a list of names",
        )

    def rate(self, name: str) -> int | None:
        return self.RATES.get(name, RATES[name])


def settings() -> Settings:
    return load(Settings, "TRIBE_TRUST")
