"""Replays a history in time order, predicting each experience before it is learned."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from consuasor_advice import limits
from consuasor_advice.core.adaptive.model import HALF_LIFE_DAYS, Adaptive
from consuasor_advice.core.experiences import Experiences, read_experiences
from consuasor_advice.core.scoring import METHODS, checked_method, score_read
from consuasor_advice.core.vocabulary import Terms
from tribe_trust.common.columns import BLANK, Floats, Ints, Table
from tribe_trust.exceptions import InvalidInput

LAST = 20_000
# Rows are predicted in batches: a hundredth of the history so far, and at least this many batches in all.
BATCHES = 400
GROWTH = 100
REFIT_GROWTH = 1.5
MEAN_STRENGTH = 8
BINS = 10


class Bin(NamedTuple):
    rows: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Backtest:
    """`rows` are the places in the table of the experiences that were predicted."""

    rows: Ints
    success: Floats
    predictions: dict[str, Floats]

    def brier(self, name: str) -> float:
        """The mean squared error of the predicted success."""
        return float(((self.predictions[name] - self.success) ** 2).mean())

    def gap(self, name: str, other: str) -> tuple[float, float]:
        """How much higher the first Brier score is than the other, and the standard error of that."""
        gaps = (self.predictions[name] - self.success) ** 2 - (self.predictions[other] - self.success) ** 2
        return float(gaps.mean()), float(gaps.std() / np.sqrt(len(gaps)))

    def calibration(self, name: str) -> list[Bin]:
        predicted = self.predictions[name]
        bins = np.minimum(predicted * BINS, BINS - 1).astype(int)
        chosen = (bins == number for number in np.unique(bins))
        return [Bin(int(rows.sum()), predicted[rows].mean(), self.success[rows].mean()) for rows in chosen]


def backtest(
    experiences: Table,
    *,
    actions: Terms = None,
    goals: Terms = None,
    methods: Sequence[str] = METHODS,
    half_life_days: float | None = HALF_LIFE_DAYS,
    last: int = LAST,
    batch: int | None = None,
    strict: bool = True,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Backtest:
    """Predicts the `last` experiences whose result is known, by these methods and by four running means.

    All learn the same `batch` of rows at a time, so they are compared on equal terms.
    """
    for name, value in (("last", last), ("batch", batch)):
        if value is not None and value < 1:
            raise InvalidInput(f"{name} must be at least 1", name)
    model = Adaptive(actions, goals, half_life_days=half_life_days)
    past = read_experiences(experiences, *((cache(model.actions.fault), cache(model.goals.fault)) * strict))
    order = past.in_time_order()
    past = past.take(order).completed()
    known = np.flatnonzero(past.outcome != BLANK)
    if not len(known):
        raise InvalidInput("no experience has a known result yet", "outcome")
    success, tested = past.success(model.goals), known[-last:]
    predictions = {checked_method(method): np.zeros(len(tested)) for method in methods}
    if len(methods) > 1 and max(len(past.plans), len(past.goals)) > limits.PUBLISHED_SETS_REPLAYED:
        predictions.pop("consuasor", None)

    learned, fitted = np.zeros(len(tested), np.intp), 0
    for part in _batches(tested, batch):
        learned[part] = first = int(tested[part][0])
        before, offers = past.take(slice(first)), past.take(tested[part]).compacted()
        if "adaptive" in predictions and first > fitted * REFIT_GROWTH:
            model.parameters, fitted = model.fit(before), first
        for method, trust in predictions.items():
            trust[part] = score_read(model, method, before, offers, now=past.take(slice(first + 1)).latest)[
                "trust"
            ]
        progress(min(part.stop, len(tested)), len(tested))
    return Backtest(
        order[tested], success[tested], predictions | _means(past, known, success, tested, learned)
    )


def _batches(tested: Ints, batch: int | None) -> Iterator[slice]:
    start = 0
    while start < len(tested):
        size = batch or max(1, min(int(tested[start]) // GROWTH, len(tested) // BATCHES))
        yield slice(start, start + size)
        start += size


def _means(past: Experiences, known: Ints, success: Floats, tested: Ints, learned: Ints) -> dict[str, Floats]:
    """Each group's mean success in the rows learned so far, pooled towards everyone's."""

    def running(group: Ints, prior: Floats | float, strength: float) -> Floats:
        keys = np.sort(group[known] * len(past) + known)
        total = np.append(0, success[keys % len(past)].cumsum())
        first, end = (np.searchsorted(keys, group[tested] * len(past) + row) for row in (0, learned))
        return np.asarray((total[end] - total[first] + strength * prior) / (end - first + strength))

    overall = running(np.zeros_like(past.plan), 0.5, 1)
    groups = {"advisee": past.advisee, "adviser": past.adviser, "plan": past.plan}
    means = {f"{name}'s mean": running(group, overall, MEAN_STRENGTH) for name, group in groups.items()}
    return means | {"overall mean": overall}
