"""Each adviser's record: how far their advice got, how well it works now, and whether that has changed."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from consuasor_advice.core.adaptive import HALF_LIFE_DAYS, Adaptive
from consuasor_advice.core.adaptive.model import interval
from consuasor_advice.core.arrays import distinct, named, totals
from consuasor_advice.core.changes import WINDOW_SECONDS, find_changes
from consuasor_advice.core.experiences import NONE, STAGES, Experiences, read_experiences
from consuasor_advice.core.influence import BROAD, Reporters, bounded, credibility
from consuasor_advice.core.silence import Silence, learn_silence, silence_weights
from consuasor_advice.core.vocabulary import Terms
from consuasor_advice.sets import terms_of
from tribe_trust.common.columns import BLANK, Bools, Floats, Ints, Table

# An adviser's own results are pooled with this many of everyone's.
POOLING = 8


class Steps(NamedTuple):
    """The steps of the funnel that each experience counts towards."""

    advised: Bools
    committed: Bools
    executed: Bools
    achieved: Bools
    waiting: Bools
    expired: Bools


def steps(past: Experiences) -> Steps:
    """Achieved means carried out, with every term of the goal in the outcome."""
    ended = past.completed()
    pairs, pair = distinct(ended.goal * len(past.goals) + ended.outcome.clip(0), len(past.goals) ** 2)
    goals, outcomes = (named(past.goals, codes) for codes in np.divmod(pairs, len(past.goals)))
    covers = [set(terms_of(goal)) <= set(terms_of(came)) for goal, came in zip(goals, outcomes, strict=True)]
    done = ended.executed > NONE
    return Steps(
        np.ones(len(past), bool),
        done | (ended.committed > NONE),
        done,
        done & np.array(covers, bool)[pair],
        ended.outcome == BLANK,
        past.expired & (past.stages_known() < len(STAGES)),
    )


def outcome_counts(past: Experiences, *by: Ints) -> dict[tuple[int, ...], Counter[str]]:
    """How often each outcome came, for each combination of these columns."""
    outcome = past.completed().outcome
    found: defaultdict[tuple[int, ...], Counter[str]] = defaultdict(Counter)
    rows = zip(*(column[outcome != BLANK].tolist() for column in (*by, outcome)), strict=True)
    for (*group, came), count in Counter(rows).items():
        found[tuple(group)][past.goals[came]] = count
    return dict(found)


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
    """A row for each of `past.advisers`. Trust is the mean success of their advice since it last changed."""
    count, adviser, known = len(past.advisers), past.adviser, past.stages_known()
    ended, reached = silence_weights(silences, past, now), steps(past)
    credible = credibility(past, adaptive.reporters) * bounded(past.advisee, adviser, BROAD)

    def pooled(result: Floats | Bools, weight: Floats) -> Floats:
        everyone = (weight @ result + 1 / 2) / (weight.sum() + 1)
        own = totals(adviser, weight * result, count)
        return np.asarray((own + POOLING * everyone) / (totals(adviser, weight, count) + POOLING))

    def heard(stage: int) -> Floats:
        return np.where(known > stage, 1, ended * (known == stage))

    def expected(weight: Floats) -> Floats:
        """Advice under way takes the usual success from its stage on.

        Refusals are known sooner than successes, so the latest weeks would otherwise always look worse.
        """
        found = achieved
        for stage, under_way in ((2, reached.executed), (1, reached.committed)):
            usual = pooled(found, weight * heard(stage) * under_way)
            found = np.where(known == stage, (1 - ended) * usual[adviser], found)
        return found

    achieved, completed = past.completed().success(adaptive.goals), past.completed(np.ones(len(past), bool))
    window = np.nan_to_num(np.fmin(past.time, past.latest), nan=past.latest) // WINDOW_SECONDS
    changes = find_changes(past, window.astype(np.intp), expected(credible), credible * heard(0))
    weight = credible * past.weights(now, adaptive.half_life_days) * changes.relevance
    trust, size = pooled(expected(weight), weight * heard(0)), totals(adviser, weight * ended, count)
    low, high = interval(trust, trust * (1 - trust) / (size + min(POOLING, size.sum() + 1) + 1))
    kept = completed.executed == completed.committed
    return {
        "weight": totals(adviser, weight * heard(0), count),
        "compliance": pooled(completed.committed == past.plan, weight * heard(0)),
        "honour": pooled(kept, weight * heard(1) * reached.committed),
        "causality": pooled(achieved, weight * heard(2) * reached.executed),
        "trust": trust,
        "low": low,
        "high": high,
        "trend": changes.trend,
        "since": changes.since,
        "before": changes.before,
    }
