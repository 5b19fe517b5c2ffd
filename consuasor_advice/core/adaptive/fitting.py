"""Chooses the parameters that best predict experiences that were held out."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from consuasor_advice import limits
from consuasor_advice.core.adaptive.forecast import Forecast
from consuasor_advice.core.adaptive.parameters import STRENGTHS, Parameters
from consuasor_advice.core.adaptive.tally import Tally
from consuasor_advice.core.experiences import Experiences
from consuasor_advice.core.vocabulary import Vocabulary
from tribe_trust.common.columns import BLANK, Bools, Floats, Ints

FEWEST = 40
FOLDS = 4
HELD_OUT = 4_000
EARLY_SHARES = (1 / 8, 1 / 64)
EARLY_HELD_OUT = 1_500
SWEEPS = 2
# In nats, for a first step away from a default, so that a parameter moves only as far as the data push it.
STEP_COST = 0.75
# Held-out errors are not independent, so they say less than their sum suggests.
TEMPERATURE = 2


class Fold(NamedTuple):
    forecast: Forecast
    # For compliance, honour, causality and success instead: the rows that tell, and what happened.
    rows: list[Bools]
    truth: list[Floats]


def fit(
    past: Experiences, actions: Vocabulary, goals: Vocabulary, half_life_days: float | None
) -> Parameters:
    sample = _sample(past)
    if len(sample) < FEWEST:
        return Parameters()
    weights = sample.weights(sample.latest, half_life_days)
    folds = [_fold(sample, weights, *split, actions, goals) for split in _splits(len(sample))]

    def pairs(target: int, parameters: Parameters) -> tuple[Floats, Floats]:
        means = [_predict(fold.forecast, target, parameters)[fold.rows[target]] for fold in folds]
        return np.concatenate(means), np.concatenate(
            [fold.truth[target][fold.rows[target]] for fold in folds]
        )

    def loss(target: int, parameters: Parameters) -> float:
        mean, truth = pairs(target, parameters)
        return -float(truth @ np.log(mean) + (1 - truth) @ np.log1p(-mean))

    def spread(parameters: Parameters) -> float:
        mean, truth = pairs(2, parameters)
        return float(np.clip((((truth - mean) ** 2).sum() + 1) / (mean @ (1 - mean) + 1), 0.01, 1))

    parameters = _descend(Parameters(), "compliance_", lambda trial: loss(0, trial))
    parameters = _descend(parameters, "honour_", lambda trial: loss(1, trial))
    scale = spread(parameters)
    parameters = _descend(parameters, "causality_", lambda trial: loss(2, trial) / scale)
    parameters = _descend(parameters, "instead_", lambda trial: loss(3, trial) / scale)
    return replace(parameters, spread=spread(parameters))


def _sample(past: Experiences) -> Experiences:
    """The latest rows that teach anything, in an order that does not depend on the table's."""
    teaches = (past.committed != BLANK) | (past.executed != BLANK) | (past.outcome != BLANK)
    rows = past.in_time_order()
    sample = past.take(rows[teaches[rows]][-limits.FIT_SAMPLE :])
    stages = (sample.outcome, sample.executed, sample.committed, sample.plan, sample.goal)
    return sample.take(np.lexsort((*stages, sample.adviser, sample.time, sample.advisee))).compacted()


def _splits(count: int) -> Iterator[tuple[Ints, Ints]]:
    """Rows to learn and rows to predict.

    Cross-validation alone cannot tell strengths apart once every plan has many experiences, so
    some splits learn only a little.
    """
    order = np.random.default_rng(0).permutation(count)
    for fold in np.array_split(np.arange(count), FOLDS):
        if fold[0] < HELD_OUT:
            yield np.delete(order, fold), order[fold[:HELD_OUT]]
    for share in EARLY_SHARES:
        if (cut := int(share * count)) >= FEWEST:
            yield order[-cut:], order[:-cut][-EARLY_HELD_OUT:]


def _fold(
    sample: Experiences, weights: Floats, learned: Ints, held: Ints, actions: Vocabulary, goals: Vocabulary
) -> Fold:
    test = Tally(sample.take(held).compacted(), weights[held], actions, goals)
    past = test.past
    accepted = past.committed == past.plan
    instead = test.reached & ~test.followed & ~test.idle
    return Fold(
        Forecast(past, Tally(sample.take(learned), weights[learned], actions, goals).fetch, actions, goals),
        [past.committed != BLANK, accepted & (past.executed != BLANK), test.followed & test.reached, instead],
        [accepted * 1.0, test.followed * 1.0, test.success, test.success],
    )


def _predict(forecast: Forecast, target: int, parameters: Parameters) -> Floats:
    if target < 2:
        return forecast.habits.keeps(target, parameters).mean
    return (forecast.results.causality if target == 2 else forecast.results.success_instead)(parameters).mean


def _descend(best: Parameters, prefix: str, loss: Callable[[Parameters], float]) -> Parameters:
    """Sets one parameter at a time. A strength takes the mean of its likely values, as the best is noisy."""
    loss = cache(loss)
    for _ in range(SWEEPS):
        for parameter in (field for field in fields(best) if field.name.startswith(prefix)):
            values = parameter.metadata["values"]
            steps = abs(np.arange(len(values)) - values.index(parameter.default))
            losses = np.array([loss(replace(best, **{parameter.name: value})) for value in values])
            losses = losses / TEMPERATURE + STEP_COST * np.sqrt(steps)
            chosen = values[np.argmin(losses)]
            if values is STRENGTHS:
                chosen = float(f"{np.exp(softmax(-losses) @ np.log(values)):.2g}")
            best = replace(best, **{parameter.name: min(chosen, max(values))})
    return best
