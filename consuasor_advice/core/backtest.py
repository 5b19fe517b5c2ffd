"""Replays a history in time order, predicting each experience before it is learned."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from consuasor_advice import limits
from consuasor_advice.core.adaptive import HALF_LIFE_DAYS, Adaptive
from consuasor_advice.core.arrays import largest
from consuasor_advice.core.experiences import Experiences, logged, read_experiences
from consuasor_advice.core.gains import Gain, gain
from consuasor_advice.core.influence import Reporters
from consuasor_advice.core.published import Published
from consuasor_advice.core.scoring import METHODS, checked_method, score_with
from consuasor_advice.core.silence import learn_silence, silence_weights
from consuasor_advice.core.vocabulary import Terms
from tribe_trust.common.columns import BLANK, Columns, Floats, Ints, Table
from tribe_trust.exceptions import InvalidInput

LAST = 20_000
# Rows are predicted in batches of a sixth of the history so far, kept between these shares of all of them.
GROWTH = 6
SMALLEST_BATCH, LARGEST_BATCH = 1 / 200, 1 / 20
# People's own effects follow each batch. The shared ones, and the parameters, wait for this much growth.
REFIT_GROWTH = 1.2
RETUNE_GROWTH = 2
# Silence that is this likely to be final is replayed as failure.
GIVEN_UP = 0.9
# A running mean is pooled with this many of everyone's results.
MEAN_STRENGTH = 8
BINS = 10


class Bin(NamedTuple):
    rows: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Backtest:
    """`rows` are the places in the table of the experiences that were predicted.

    `picks` has each method's gain over the site's order, among the offers that were shown together.
    `policy` is the gain of the logged ranking over the site's order, if what was shown was left to chance.
    """

    rows: Ints
    success: Floats
    predictions: dict[str, Floats]
    picks: dict[str, Gain]
    policy: Gain | None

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
    reporters: Reporters | None = None,
    strict: bool = True,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Backtest:
    """Predicts the `last` experiences whose result is known, by these methods and by four running means.

    All learn the same `batch` of rows at a time, so they are compared on equal terms.
    """
    for name, value in (("last", last), ("batch", batch)):
        if value is not None and value < 1:
            raise InvalidInput(f"{name} must be at least 1", name)
    adaptive = Adaptive(actions, goals, half_life_days=half_life_days, reporters=reporters)
    past = read_experiences(experiences, adaptive.actions, adaptive.goals, strict=strict)
    policy = _policy(experiences, past, past.completed().success(adaptive.goals))
    order = past.in_time_order()
    past = past.take(order)
    past = past.completed(silence_weights(learn_silence(past, past.latest), past, past.latest) >= GIVEN_UP)
    known = np.flatnonzero(past.outcome != BLANK)
    if not len(known):
        raise InvalidInput("no experience has a known result yet", "outcome")
    success, tested = past.success(adaptive.goals), known[-last:]
    predictions = {checked_method(method): np.zeros(len(tested)) for method in methods}
    if len(methods) > 1 and max(len(past.plans), len(past.goals)) > limits.PUBLISHED_SETS_REPLAYED:
        predictions.pop("consuasor", None)

    # For each tested row, how many rows had been learned when it was predicted.
    learned = np.zeros(len(tested), np.intp)
    # How many there were at the last refit, and when the parameters were last learned.
    fitted, tuned = -1, 0
    for part in _batches(tested, batch):
        learned[part] = first = int(tested[part][0])
        before, offers = past.take(slice(first)), past.take(tested[part]).compacted()
        # Where an offer will be shown is not known when it is scored.
        offers = replace(offers, position=np.full(len(offers), np.nan))
        now = past.take(slice(first + 1)).latest
        if "adaptive" in predictions:
            if first > tuned * RETUNE_GROWTH:
                adaptive.parameters, tuned, fitted = None, first, -1
            if first > fitted * REFIT_GROWTH:
                model, fitted = adaptive.learn(before.compacted(), now), first
                adaptive.parameters = model.parameters
            predictions["adaptive"][part] = score_with(adaptive, model, before, offers, now)["trust"]
        if "consuasor" in predictions:
            published = Published(before, offers, adaptive.actions, adaptive.goals)
            predictions["consuasor"][part] = published.score(explain=False)["trust"]
        progress(min(part.stop, len(tested)), len(tested))
    picks = _picks(past.take(tested), learned, success[tested], predictions)
    means = _means(past, known, success, tested, learned)
    return Backtest(order[tested], success[tested], predictions | means, picks, policy)


def _policy(table: Table, past: Experiences, success: Floats) -> Gain | None:
    """By inverse propensities: a row speaks for each order that would have put it where it was shown."""
    columns = Columns(table, "experiences")
    columns.size = len(past)
    rank, position, chance = (logged(columns, name) for name in ("rank", "position", "chance"))
    columns.check()
    ours, theirs = (np.nan_to_num((order == position) / chance) for order in (rank, past.place))
    return gain(past.advisee, success, ours, theirs)


def _picks(
    tested: Experiences, batch: Ints, success: Floats, predictions: dict[str, Floats]
) -> dict[str, Gain]:
    """Offers were shown together if they share their advisee and time or, without a time, their batch."""
    site = np.where(np.isnan(tested.place), tested.prior, -tested.place)
    moment = np.where(np.isnan(tested.time), -1 - batch, tested.time)
    together = np.unique(np.column_stack([tested.advisee, moment]), axis=0, return_inverse=True)[1]
    rows = np.flatnonzero(~np.isnan(site))
    list_sizes = np.bincount(together[rows], minlength=len(site))
    rows = rows[list_sizes[together[rows]] > 1]
    # The rows go in the site's order, so that it breaks ties.
    rows = rows[np.argsort(-site[rows], kind="stable")]

    def first_by(merit: Floats) -> Floats:
        return np.bincount(rows[largest(together[rows], merit[rows], 1)], minlength=len(site)).astype(float)

    gains = {
        name: gain(tested.advisee, success, first_by(each), first_by(site))
        for name, each in predictions.items()
    }
    return {name: each for name, each in gains.items() if each}


def _batches(tested: Ints, batch: int | None) -> Iterator[slice]:
    start, bounds = 0, (SMALLEST_BATCH * len(tested), LARGEST_BATCH * len(tested))
    while start < len(tested):
        size = batch or max(1, int(np.clip(tested[start] / GROWTH, *bounds)))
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
