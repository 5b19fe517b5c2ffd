"""Distances between the outcomes that followed advice: of different advisers, and of one over time."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, groupby
from typing import Any

import numpy as np

from consuasor_advice import limits
from consuasor_advice.core.experiences import DAY, read_experiences
from consuasor_advice.core.funnel import outcome_counts
from consuasor_advice.core.transport import distance
from consuasor_advice.core.vocabulary import Terms, Vocabulary
from tribe_trust.common.columns import BLANK, Table
from tribe_trust.exceptions import InvalidInput

Counts = Mapping[str, int]


def shares(counts: Counts) -> dict[str, float]:
    """The share of each of the commonest outcomes among those, commonest first."""
    commonest = Counter(counts).most_common(limits.COMMON_OUTCOMES)
    total = sum(count for _, count in commonest)
    return {outcome: count / total for outcome, count in commonest}


def pairwise(outcomes: Sequence[Counts], goals: Vocabulary) -> list[list[float | None]]:
    """None where either side has no outcomes."""
    distances = [[0.0 if one and other else None for other in outcomes] for one in outcomes]
    common = list(map(shares, outcomes))
    for one, other in combinations([at for at, each in enumerate(common) if each], 2):
        distances[one][other] = distances[other][one] = distance(common[one], common[other], goals)
    return distances


def successive(
    outcomes: Sequence[Counts], goals: Vocabulary
) -> list[tuple[float, float] | tuple[None, None]]:
    """Each one's distance from the last that had outcomes, and the `_noise` between the two."""
    found: list[tuple[float, float] | tuple[None, None]] = []
    last: Counts = {}
    for each in outcomes:
        if last and each:
            found.append((distance(shares(last), shares(each), goals), _noise(last, each)))
        else:
            found.append((None, None))
        last = each or last
    return found


def compare_advisers(
    experiences: Table, *, goals: Terms = None, advisers: Sequence[str] | None = None, count: int = 10
) -> dict[str, Any]:
    """Distances between the outcomes that followed each adviser's advice.

    By default, of the `count` advisers with the most known outcomes.
    """
    if not 0 < (count if advisers is None else len(advisers)) <= limits.ADVISERS_COMPARED:
        raise InvalidInput(f"compare between 1 and {limits.ADVISERS_COMPARED} advisers", "advisers")
    vocabulary = Vocabulary.of(goals)
    past = read_experiences(experiences, goals=vocabulary)
    known = {
        past.advisers[code]: each for (code,), each in sorted(outcome_counts(past, past.adviser).items())
    }
    if advisers is None:
        advisers = sorted(known, key=lambda name: -known[name].total())[:count]
    if unknown := [name for name in advisers if name not in known]:
        raise InvalidInput(f"adviser '{unknown[0]}' has no known outcome", "advisers")
    outcomes = [known[name] for name in advisers]
    return {
        "advisers": list(advisers),
        "counts": [each.total() for each in outcomes],
        "distances": pairwise(outcomes, vocabulary),
    }


def drift(experiences: Table, *, goals: Terms = None, window_days: float = 30) -> dict[str, list[Any]]:
    """A row for each adviser and window with outcomes; `start` is in seconds since 1970.

    `distance` is from the adviser's previous such window, and None for their first. Few outcomes
    differ by chance alone, so read it with `count`.
    """
    if not isinstance(window_days, int | float) or not 1 / DAY <= window_days < np.inf:
        raise InvalidInput("window_days must be above 0", "window_days")
    vocabulary = Vocabulary.of(goals)
    past = read_experiences(experiences, goals=vocabulary)
    past = past.take(past.completed().outcome != BLANK)
    if np.isnan(past.time).any():
        raise InvalidInput("drift needs a time for every experience with an outcome", "time")
    window = (past.time // (window_days * DAY)).astype(np.intp)
    windows = sorted(outcome_counts(past, past.adviser, window).items())
    by_adviser = ([each for _, each in own] for _, own in groupby(windows, lambda each: each[0][0]))
    return {
        "adviser": [past.advisers[adviser] for (adviser, _), _ in windows],
        "start": [float(number * window_days * DAY) for (_, number), _ in windows],
        "count": [each.total() for _, each in windows],
        "distance": [moved for own in by_adviser for moved, _ in successive(own, vocabulary)],
    }


def _noise(one: Counts, other: Counts) -> float:
    """The expected total variation between two samples of one distribution, which bounds their distance."""
    sizes, both = (sum(one.values()), sum(other.values())), Counter(one) + Counter(other)
    scale = 2 / math.pi * (1 / sizes[0] + 1 / sizes[1])
    rates = [count / sum(sizes) for count in both.values()]
    return min(1, sum(math.sqrt(scale * rate * (1 - rate)) for rate in rates) / 2)
