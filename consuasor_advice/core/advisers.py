"""Each adviser's record: how far their advice got, how well it works now, and whether that has changed."""

from typing import Any

import numpy as np

from consuasor_advice.core.adaptive import HALF_LIFE_DAYS, Adaptive
from consuasor_advice.core.adaptive.model import interval
from consuasor_advice.core.arrays import named, totals
from consuasor_advice.core.changes import find_changes
from consuasor_advice.core.experiences import Experiences, read_experiences
from consuasor_advice.core.funnel import POOLING, Progress
from consuasor_advice.core.influence import Reporters, say_on_advisers
from consuasor_advice.core.silence import Silence, learn_silence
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
    table = records(adaptive, past, learn_silence(past, now), now)
    order = np.argsort(-table["low"], kind="stable")
    return {"adviser": named(past.advisers, order)} | {name: cells[order] for name, cells in table.items()}


def records(adaptive: Adaptive, past: Experiences, silences: list[Silence], now: float) -> dict[str, Any]:
    """A row for each of `past.advisers`. Trust is the mean success of their advice since it last changed.

    A factor is NaN if none of their advice has news of it, or if the site has hardly reported its stage.
    """
    count, adviser = len(past.advisers), past.adviser
    progress, say = Progress(past, adaptive.goals, silences, now), say_on_advisers(past, adaptive.reporters)
    changes, completed = find_changes(progress, say), past.completed(np.ones(len(past), bool))
    weight = say * past.weights(now, adaptive.half_life_days) * changes.relevance

    def factor(stage: int, result: Floats | Bools, due: Bools) -> Floats:
        counted = weight * progress.heard(stage) * due
        known = (totals(adviser, counted, count) > 0) & (silences[stage].share == 1)
        return np.where(known, progress.pooled(result, counted), np.nan)

    answered = weight * progress.heard(0)
    trust = progress.pooled(progress.expected(weight), answered)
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
