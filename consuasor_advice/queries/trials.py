"""What reranking gains over the site's own order, by the people who are held out."""

from dataclasses import dataclass
from datetime import datetime

from consuasor_advice.models import Domain, Fit
from consuasor_advice.queries.learned import refreshed
from tribe_trust.common.clock import as_datetime


@dataclass(frozen=True, kw_only=True)
class StageGain:
    """The share of advice that reached a stage on each side, and their difference with its 95% interval."""

    stage: str
    reranked: float
    site: float
    gain: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Holdout:
    """The trial that began `since`. `stages` is empty until each side has two people.

    While it `falls_back`, everyone gets the site's order, because reranking was losing.
    """

    share: float
    since: datetime | None
    falls_back: bool = False
    reranked_people: int = 0
    held_out_people: int = 0
    stages: list[StageGain]


def holdout(domain: Domain | str) -> Holdout:
    """As of the last refit."""
    domain = refreshed(domain)
    stored = Fit.objects.filter(domain=domain).values_list("holdout", flat=True).first() or {}
    if stored.pop("started", None) != domain.trial_started:
        stored = {}
    stored["stages"] = [StageGain(**each) for each in stored.get("stages", ())]
    return Holdout(
        share=domain.holdout, since=as_datetime(domain.trial_started) if domain.holdout else None, **stored
    )
