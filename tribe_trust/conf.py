"""The `TRIBE_TRUST` setting. It is read on each access, so `override_settings` works."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import ip_network
from typing import Any, ClassVar

from tribe_trust.common.settings import load, require

WORKERS = ("inline", "celery", "cron", "eager")
RATES = {"write": 120, "costly": 120, "export": 3, "backend": 12_000}
MOST_IDENTIFIER_DAYS = 3650
SHORTEST_KEY = 32


def _names_proxies(given: object) -> bool:
    if not isinstance(given, list | tuple):
        return type(given) is int and given >= 0
    try:
        return all(isinstance(each, str) and ip_network(each).prefixlen > 0 for each in given)
    except ValueError:
        return False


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
    IDENTIFIER_DAYS: float = 90
    IDENTIFIER_KEY: str | None = field(default=None, repr=False)
    TRUSTED_PROXIES: int | Sequence[str] | None = None
    NOTICE_EMAILS: bool = False
    SITE_URL: str = ""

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
        require(
            type(self.IDENTIFIER_DAYS) in (int, float) and 0 <= self.IDENTIFIER_DAYS <= MOST_IDENTIFIER_DAYS,
            f"IDENTIFIER_DAYS must be a number from 0 to {MOST_IDENTIFIER_DAYS}",
        )
        require(
            self.IDENTIFIER_KEY is None
            or (isinstance(self.IDENTIFIER_KEY, str) and len(self.IDENTIFIER_KEY) >= SHORTEST_KEY),
            f"IDENTIFIER_KEY must be a secret text of at least {SHORTEST_KEY} characters",
        )
        require(
            self.TRUSTED_PROXIES is None or _names_proxies(self.TRUSTED_PROXIES),
            "TRUSTED_PROXIES must be the number of proxies in front of the site, or a list of their networks",
        )
        require(isinstance(self.NOTICE_EMAILS, bool), "NOTICE_EMAILS must be True or False")
        require(
            isinstance(self.SITE_URL, str) and self.SITE_URL.startswith(("https://", "http://"))
            if self.SITE_URL or self.NOTICE_EMAILS
            else True,
            "SITE_URL must be the start of links in emails, such as https://example.com",
        )

    def rate(self, name: str) -> int | None:
        return self.RATES.get(name, RATES[name])


def settings() -> Settings:
    return load(Settings, "TRIBE_TRUST")
