"""Advisers side by side, and over time."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from consuasor_advice import limits
from consuasor_advice.core.adaptive.model import HALF_LIFE_DAYS, Adaptive
from consuasor_advice.core.arrays import distinct, named, places
from consuasor_advice.core.experiences import DAY, Experiences, read_experiences
from consuasor_advice.core.transport import moved, refuse_too_many
from consuasor_advice.core.vocabulary import Terms, Vocabulary
from tribe_trust.common.columns import BLANK, Ints, Table
from tribe_trust.exceptions import InvalidInput


def leaderboard(
    experiences: Table,
    *,
    actions: Terms = None,
    goals: Terms = None,
    half_life_days: float | None = HALF_LIFE_DAYS,
    now: float | None = None,
) -> dict[str, Any]:
    """Advisers by the lower end of their interval, so that a short lucky record does not lead."""
    past = read_experiences(experiences)
    model = Adaptive(actions, goals, half_life_days=half_life_days)
    table = model.advisers_from(past, now=past.latest if now is None else now)
    order = np.argsort(-table["low"], kind="stable")
    return {name: named(cells, order) if name == "adviser" else cells[order] for name, cells in table.items()}


def compare_advisers(
    experiences: Table, *, goals: Terms = None, advisers: Sequence[str] | None = None, count: int = 10
) -> dict[str, Any]:
    """Distances between the outcomes that followed each adviser's advice.

    By default, of the `count` advisers with the most known outcomes.
    """
    if not 0 < (count if advisers is None else len(advisers)) <= limits.ADVISERS_COMPARED:
        raise InvalidInput(f"compare between 1 and {limits.ADVISERS_COMPARED} advisers", "advisers")
    past = _with_outcomes(experiences)
    counts = np.append(np.bincount(past.adviser, minlength=len(past.advisers)), 0)
    if advisers is None:
        advisers = named(
            past.advisers, np.argsort(-counts, kind="stable")[: min(count, np.count_nonzero(counts))]
        )
    chosen = places(past.advisers, advisers)
    if unknown := [name for name, known in zip(advisers, counts[chosen], strict=True) if not known]:
        raise InvalidInput(f"adviser '{unknown[0]}' has no known outcome", "advisers")
    past = past.take(np.isin(past.adviser, chosen))
    apart = _Distances(past, past.adviser, len(past.advisers), Vocabulary.of(goals))
    distances = np.zeros((len(chosen), len(chosen)))
    for first, second in combinations(range(len(chosen)), 2):
        distances[first, second] = distances[second, first] = apart(chosen[first], chosen[second])
    return {"advisers": list(advisers), "counts": counts[chosen].tolist(), "distances": distances.tolist()}


def drift(experiences: Table, *, goals: Terms = None, window_days: float = 30) -> dict[str, list[Any]]:
    """A row for each adviser and window with outcomes; `start` is in seconds since 1970.

    `distance` is from the adviser's previous such window, and None for their first. Few outcomes
    differ by chance alone, so read it with `count`.
    """
    if not isinstance(window_days, int | float) or not 1 / DAY <= window_days < np.inf:
        raise InvalidInput("window_days must be above 0", "window_days")
    past = _with_outcomes(experiences)
    if np.isnan(past.time).any():
        raise InvalidInput("drift needs a time for every experience with an outcome", "time")
    starts, window = np.unique(past.time // (window_days * DAY), return_inverse=True)
    groups, group = distinct(past.adviser * len(starts) + window, len(past.advisers) * len(starts))
    adviser, window = np.divmod(groups, max(len(starts), 1))
    apart = _Distances(past, group, len(groups), Vocabulary.of(goals))
    return {
        "adviser": named(past.advisers, adviser),
        "start": (starts[window] * window_days * DAY).tolist(),
        "count": np.bincount(group).tolist(),
        "distance": [
            apart(at - 1, at) if at and adviser[at - 1] == adviser[at] else None for at in range(len(groups))
        ],
    }


def _with_outcomes(experiences: Table) -> Experiences:
    past = read_experiences(experiences).completed()
    return past.take(past.outcome != BLANK)


class _Distances:
    """Between the outcomes of groups of experiences."""

    def __init__(self, past: Experiences, group: Ints, groups: int, goals: Vocabulary) -> None:
        outcomes, outcome = distinct(past.outcome, len(past.goals))
        refuse_too_many(len(outcomes), "experiences")
        names = named(past.goals, outcomes)
        self.cost = (1 - goals.similarity(names, names)).clip(0)
        self.counts = csr_array((np.ones(len(group)), (group, outcome)), (groups, len(outcomes)))

    def __call__(self, first: int, second: int) -> float:
        one, other = self.counts[[first, second]].toarray()
        return moved(one, other, self.cost)
