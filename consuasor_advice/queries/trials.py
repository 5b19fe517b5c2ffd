"""What reranking gains over the site's own order, in the present trial and in past ones."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from consuasor_advice.models import Domain, Trial
from consuasor_advice.queries.learned import refreshed
from tribe_trust.common.clock import as_datetime


@dataclass(frozen=True, kw_only=True)
class StageGain:
    """The share of advice that reached a stage on each side, and their difference with its 95% interval.

    `more_people` is about how many more it will take to make a call, if the gain is as it seems. It is 0
    once there is a call, and None if there is no telling.
    """

    stage: str
    reranked: float
    site: float
    gain: float
    low: float
    high: float
    more_people: int | None

    @property
    def call(self) -> Literal["better", "worse"] | None:
        if self.more_people != 0:
            return None
        return "better" if self.gain > 0 else "worse"


@dataclass(frozen=True, kw_only=True)
class TrialReport:
    """A trial that ran `since` a time, and `until` another if it is over. `share` is its holdout.

    `stages` is empty until each side has two people. `value` is per person, and None if no offer had one.
    In shadow mode both are estimates, and make no call.

    While it `falls_back`, everyone gets the site's order. `fell_back` is when that began, `lost_at` the
    measure on which reranking was losing, and `resumed` when late news showed it to be winning after all.
    """

    method: str
    mode: str
    rank_by: str
    share: float
    since: datetime | None = None
    until: datetime | None = None
    falls_back: bool = False
    fell_back: datetime | None = None
    lost_at: str | None = None
    resumed: datetime | None = None
    people: int = 0
    reranked_people: int = 0
    held_out_people: int = 0
    stages: list[StageGain] = field(default_factory=list)
    value: StageGain | None = None


def holdout(domain: Domain | str) -> TrialReport:
    """The present trial, as of the last refit. If nothing is being measured, its `since` is None."""
    domain = refreshed(domain)
    for trial in domain.trials.filter(ended=None):
        return _report(trial)
    return TrialReport(method=domain.method, mode=domain.mode, rank_by=domain.rank_by, share=domain.holdout)


def past_trials(domain: Domain | str) -> list[TrialReport]:
    """Newest first. Late news of their advice still counts."""
    return list(map(_report, refreshed(domain).trials.exclude(ended=None).order_by("-started")))


def _report(trial: Trial) -> TrialReport:
    def when(moment: float | None) -> datetime | None:
        return None if moment is None else as_datetime(moment)

    gains = {each["stage"]: StageGain(**each) for each in trial.result.get("gains", ())}
    value = gains.pop("value", None)
    return TrialReport(
        method=trial.method,
        mode=trial.mode,
        rank_by=trial.rank_by,
        share=trial.holdout,
        since=when(trial.started),
        until=when(trial.ended),
        falls_back=trial.falls_back,
        fell_back=when(trial.fell_back),
        lost_at=trial.lost_at or None,
        resumed=when(trial.resumed),
        stages=list(gains.values()),
        value=value,
        **trial.result.get("counts", {}),
    )
