"""A refit's part in trials: it measures each one, and stops or resumes reranking in the present one."""

import logging
import time
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from consuasor_advice.core import shadow, trials
from consuasor_advice.core.funnel import Progress
from consuasor_advice.core.gains import Gain
from consuasor_advice.models import Domain, Trial
from consuasor_advice.models.facts import Arm, Team
from consuasor_advice.services.trials import lock_settings
from tribe_trust.common.columns import Floats, Ints
from tribe_trust.common.db.transactions import alias

logger = logging.getLogger(__name__)

# The lists that a trial in each mode compares.
ARMS: dict[str, list[str]] = {
    Domain.Mode.ON: [Arm.HOLDOUT, Arm.RERANKED, Arm.EXPLORED],
    Domain.Mode.INTERLEAVE: [Arm.INTERLEAVED],
    Domain.Mode.SHADOW: [Arm.SHADOW],
}
NUMBERS = ("position", "rank", "merit", "forgone")


class Measured(NamedTuple):
    counts: dict[str, int]
    gains: dict[str, Gain]


def log_of(table: dict[str, list[Any]]) -> dict[str, Any]:
    """What `measure` needs of a table of experiences, as arrays."""
    log: dict[str, Any] = {name: np.array(table[name], float) for name in NUMBERS}
    return log | {name: np.array(table[name], object) for name in ("arm", "team")}


def measure(
    stored: list[Trial], progress: Progress, log: dict[str, Any], credibility: Floats
) -> dict[int, Measured]:
    """By trial. The experiences are in time order."""
    past, earned, found = progress.past, progress.earnings(), {}
    for trial in stored:
        rows = np.arange(*np.searchsorted(past.time, [trial.started, trial.ended or np.inf]))
        rows = rows[np.any([log["arm"][rows] == arm for arm in ARMS[trial.mode]], axis=0)]
        if trial.mode == Domain.Mode.SHADOW:
            rows = rows[np.isfinite([log[name][rows] for name in NUMBERS]).all(0)]
        reached = {stage: getattr(progress.reached, stage)[rows] for stage in trials.COUNTED}
        shown = trials.Shown(past.advisee[rows], credibility[rows], reached, earned[rows])
        reranked = _for_reranking(log["arm"][rows], log["team"][rows])
        if trial.mode == Domain.Mode.SHADOW:
            visit = np.unique([shown.person, past.time[rows]], axis=1, return_inverse=True)[1].ravel()
            logged = shadow.Shadowed(visit, *(log[name][rows] for name in NUMBERS))
            gains = shadow.estimate(shown, logged, trial.rank_by)
        else:
            gains = trials.compare(shown, reranked)
        found[trial.pk] = Measured(_counts(shown.person, reranked), gains)
    return found


def save(domain: Domain, measured: dict[int, Measured]) -> float | None:
    """Stores the results. Returns the start of the trial that falls back. Call it in a transaction."""
    if measured:
        lock_settings()
    losing = None
    for trial in Trial.objects.using(alias()).filter(domain=domain, pk__in=measured):
        counts, gains = measured[trial.pk]
        result = {"counts": counts, "gains": [_stored(name, each) for name, each in gains.items()]}
        decided = trial.ended is None and _decide(domain, trial, gains)
        if decided or result != trial.result:
            trial.result = result
            trial.save()
        if trial.falls_back:
            losing = trial.started
    return losing


def _decide(domain: Domain, trial: Trial, gains: dict[str, Gain]) -> bool:
    """Whether the trial falls back or resumes now."""
    if trial.falls_back:
        if trials.has_recovered(gains, trial.rank_by, trial.lost_at):
            trial.resumed = time.time()
            logger.warning("The advice domain %r reranks again, as late news shows a gain", domain.name)
            return True
    elif lost := trials.lost_at(gains, trial.rank_by):
        trial.fell_back, trial.lost_at, trial.resumed = time.time(), lost, None
        logger.warning(
            "The advice domain %r falls back to the site's order: it lost on %r", domain.name, lost
        )
        return True
    return False


def _for_reranking(arm: Any, team: Any) -> Floats:
    """An offer that both orders picked for an interleaved list counts half for each."""
    ours = (arm == Arm.RERANKED) | (arm == Arm.EXPLORED) | (team == Team.RERANKED)
    both = (arm == Arm.INTERLEAVED) & (team != Team.RERANKED) & (team != Team.SITE)
    return np.asarray(ours + both / 2)


def _counts(person: Ints, reranked: Floats) -> dict[str, int]:
    groups = {
        "people": person,
        "reranked_people": person[reranked > 0],
        "held_out_people": person[reranked < 1],
    }
    return {name: len(np.unique(each)) for name, each in groups.items()}


def _stored(measure: str, found: Gain) -> dict[str, Any]:
    numbers = {name: each for name, each in asdict(found).items() if name not in ("losing", "winning")}
    return {"stage": measure, **numbers}
