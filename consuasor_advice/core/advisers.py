"""Each adviser's record: how far their advice got, how well it works now, and whether that has changed."""

from typing import Any

import numpy as np

from consuasor_advice.core.adaptive import HALF_LIFE_DAYS, Adaptive
from consuasor_advice.core.adaptive.model import interval
from consuasor_advice.core.arrays import named, totals
from consuasor_advice.core.changes import find_changes
from consuasor_advice.core.experiences import read_experiences
from consuasor_advice.core.funnel import POOLING, Progress
from consuasor_advice.core.influence import Reporters, weights_for_advisers
from consuasor_advice.core.silence import learn_silence
from consuasor_advice.core.vocabulary import Terms
from tribe_trust.common.columns import Bools, Floats, Table


def leaderboard(
    experiences: Table,
    *,
    actions: Terms = None,
    goals: Terms = None,
    half_life_days: float | None = HALF_LIFE_DAYS,
    now: float | None = None,
    reporters: Reporters | None = None,
) -> dict[str, Any]:
    """Advisers by the lower end of their interval, so that a short lucky record does not lead."""
    adaptive = Adaptive(actions, goals, half_life_days=half_life_days, reporters=reporters)
    past = read_experiences(experiences, adaptive.actions, adaptive.goals)
    now = past.latest if now is None else now
    table = records(adaptive, Progress(past, adaptive.goals, learn_silence(past, now), now), now)
    order = np.argsort(-table["low"], kind="stable")
    return {"adviser": named(past.advisers, order)} | {name: cells[order] for name, cells in table.items()}


def records(adaptive: Adaptive, progress: Progress, now: float) -> dict[str, Any]:
    """A row for each adviser. Trust is the mean success of their advice since it last changed.

    A factor is NaN if none of their advice has news of it, or if the site has hardly reported its stage.
    """
    past, completed = progress.past, progress.past.as_if_ended()
    count, adviser = len(past.advisers), past.adviser
    unfaded = weights_for_advisers(past, adaptive.reporters)
    changes = find_changes(progress, unfaded)
    weight = unfaded * past.weights(now, adaptive.half_life_days) * changes.relevance

    def factor(stage: int, result: Floats | Bools, due: Bools) -> Floats:
        counted = weight * progress.observed(stage) * due
        known = (totals(adviser, counted, count) > 0) & (progress.silences[stage].share == 1)
        return np.where(known, progress.pooled(result, counted), np.nan)

    answered = weight * progress.observed(0)
    trust = progress.pooled(progress.expected(weight), answered)
    # The interval is that of a beta distribution with the adviser's ended advice and what it is pooled with.
    size = totals(adviser, weight * progress.ended, count)
    low, high = interval(trust, trust * (1 - trust) / (size + min(POOLING, size.sum() + 1) + 1))
    return {
        "weight": totals(adviser, answered, count),
        "compliance": factor(0, completed.committed == past.plan, progress.reached.advised),
        "honour": factor(1, completed.executed == completed.committed, progress.reached.committed),
        "causality": factor(2, progress.success, progress.reached.executed),
        "trust": trust,
        "low": low,
        "high": high,
        "trend": changes.trend,
        "since": changes.since,
        "before": changes.before,
    }
