"""Fits the model in two steps: what everyone shares, and then each person's own effects.

The first step bounds each person's influence. The second takes their experiences in full, holds the shared
effects still, and needs nobody else's rows, so it can follow each new report at once.
"""

import math
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from consuasor_advice import limits
from consuasor_advice.core.adaptive import features as f
from consuasor_advice.core.adaptive.model import NO_EFFECTS, Effects, Model
from consuasor_advice.core.adaptive.outcomes import Outcomes
from consuasor_advice.core.adaptive.parameters import (
    CAUSALITY,
    CENTRES,
    FACTORS,
    LEARNED,
    OTHERWISE,
    Parameters,
)
from consuasor_advice.core.adaptive.priors import PriorScale
from consuasor_advice.core.adaptive.regression import Observations, Spread, regress
from consuasor_advice.core.arrays import counted_within, sum_before, totals
from consuasor_advice.core.experiences import NONE, Experiences, read_experiences
from consuasor_advice.core.influence import Reporters, credibility, influence
from consuasor_advice.core.silence import Silence, learn_silence, silence_weights
from consuasor_advice.core.vocabulary import Terms, Vocabulary
from tribe_trust.common.columns import Floats, Ints, Table
from tribe_trust.exceptions import InvalidInput

HALF_LIFE_DAYS = 365


class Lessons(NamedTuple):
    """What experiences teach: a row for each factor that one bears on, with the `plan` that it is about."""

    rows: Experiences
    source: Ints
    factor: Ints
    result: Floats
    weight: Floats


class Adaptive:
    """The settings of a fit. Without `parameters`, each fit learns them.

    `reporters` gives some advisees' reports a weight below 1. Terms that an ontology lacks count as bare
    keys here, since stored experiences outlive its changes.
    """

    def __init__(
        self,
        actions: Terms = None,
        goals: Terms = None,
        *,
        half_life_days: float | None = HALF_LIFE_DAYS,
        parameters: Parameters | None = None,
        reporters: Reporters | None = None,
    ) -> None:
        if half_life_days is not None and not (
            isinstance(half_life_days, int | float) and half_life_days > 0
        ):
            raise InvalidInput("half_life_days must be above 0, or None for no fading", "half_life_days")
        self.actions, self.goals = Vocabulary.of(actions), Vocabulary.of(goals)
        self.half_life_days, self.parameters, self.reporters = half_life_days, parameters, reporters

    def fit(self, experiences: Table) -> Parameters:
        """The parameters that these experiences give, which make later calls of `score` quicker."""
        past = read_experiences(experiences, self.actions, self.goals)
        return self.learn(past, past.latest).parameters

    def learn(self, past: Experiences, now: float, *, expires: bool = True) -> Model:
        """The first step. `now` is in seconds since 1970."""
        if not isinstance(now, int | float) or not math.isfinite(now):
            raise InvalidInput("now must be a number of seconds since 1970", "now")
        past = past.take(self._heeded(past)[-limits.SHARED_EXPERIENCES :])
        traits = np.bincount(f.plan_traits(past, self.actions)[0], minlength=len(past))
        past = past.take(traits[::-1].cumsum()[::-1] <= limits.SHARED_TRAITS)
        if self.parameters is None and len(past) > limits.PARAMETER_EXPERIENCES:
            tuned, latest = copy(self), past.take(slice(-limits.PARAMETER_EXPERIENCES, None))
            tuned.parameters = self.learn(latest, now, expires=expires).parameters
            return tuned.learn(past, now, expires=expires)
        silences = learn_silence(past, now, expires=expires)
        lessons = self.lessons(past, silences, now)
        for factor in range(len(FACTORS)):
            own = lessons.factor == factor
            lessons.weight[own] *= influence(lessons.rows.take(own))
        done = lessons.factor == CAUSALITY
        model = Model(
            shared=NO_EFFECTS,
            parameters=self.parameters or Parameters(),
            scale=PriorScale.of(past.take(np.unique(lessons.source))),
            outcomes=Outcomes.of(lessons.rows.take(done), lessons.result[done], lessons.weight[done]),
            silences=silences,
            by_goal=len(np.unique(past.goal)) > 1,
            by_adviser=len(np.unique(past.adviser)) > 1,
            succeeds_otherwise=bool(lessons.result[lessons.factor == OTHERWISE].any()),
        )
        effects, _, spreads = self._regress(model, lessons, shared=True)
        shared = effects[~f.PERSONAL[f.group_of(effects["key"])]]
        return replace(model, shared=shared, parameters=Parameters.of(spreads))

    def personal(self, model: Model, past: Experiences, now: float) -> tuple[Effects, Ints]:
        """The second step: the effects of the people in `past`, and the advisee that each belongs to."""
        lessons = self.lessons(past.take(self._heeded(past)), model.silences, now)
        effects, owner, _ = self._regress(model, lessons, shared=False)
        own = f.PERSONAL[f.group_of(effects["key"])]
        return effects[own], owner[own]

    def lessons(self, past: Experiences, silences: list[Silence], now: float) -> Lessons:
        """Silence teaches the awaited stage, and `otherwise`, as a failure of less than full weight."""
        known, ended = past.stages_known(), past.completed(np.ones(len(past), bool))
        weight = past.weights(now, self.half_life_days) * credibility(past, self.reporters)
        awaited, success = weight * silence_weights(silences, past, now), ended.success(self.goals)
        accepted, kept = ended.committed == ended.plan, ended.executed == ended.committed
        plans = np.array([ended.plan, ended.committed, ended.executed, ended.plan])
        weights = np.array(
            [
                np.where(known > 0, weight, awaited),
                np.where(known > 1, weight, awaited) * (ended.committed != NONE),
                awaited * (ended.executed != NONE),
                awaited * ~(accepted & kept),
            ]
        )
        factor, source = np.nonzero(weights)
        results = np.array([accepted, kept, success, success])[factor, source]
        rows = replace(ended.take(source), plan=plans[factor, source])
        return Lessons(rows, source, factor, results, weights[factor, source])

    def _heeded(self, past: Experiences) -> Ints:
        """Oldest first."""
        order = past.in_time_order()
        order = order[credibility(past, self.reporters)[order] > 0]
        return order[counted_within(past.advisee[order][::-1])[::-1] < limits.PERSONAL_EXPERIENCES]

    def _regress(self, model: Model, lessons: Lessons, *, shared: bool) -> tuple[Effects, Ints, list[Spread]]:
        """Fits each factor's personal effects and, if `shared`, all others too."""
        design, effects, owner = self._design(model, lessons)
        group, spreads = f.group_of(effects["key"]), []
        free = f.PERSONAL[group] | shared
        learned = LEARNED & (shared and self.parameters is None)
        for factor, name in enumerate(FACTORS):
            rows, spread = np.flatnonzero(lessons.factor == factor), model.parameters.spread(name)
            own = design[rows]
            used = np.flatnonzero(free & (np.bincount(own.indices, minlength=len(free)) > 0))
            if len(used):
                offset = own @ (effects["mean"][:, factor] * ~free)
                seen = Observations(own[:, used], offset, lessons.result[rows], lessons.weight[rows])
                mean, variance, spread = regress(
                    seen, group[used], CENTRES[group[used], factor], spread, learned
                )
                effects["variance"][free, factor] = spread.variances[group[free]]
                effects["mean"][used, factor], effects["variance"][used, factor] = mean, variance
            spreads.append(spread)
        return effects, owner, spreads

    def _design(self, model: Model, lessons: Lessons) -> tuple[csr_array, Effects, Ints]:
        """Lessons × columns, what the model knows of each column so far, and an advisee who has it."""
        rows, entries = lessons.rows, model.entries(lessons.rows, self.actions)
        keys, column = np.unique(np.append(entries.key, f.SLOPE_KEYS), return_inverse=True)
        column, slope_column = np.split(column, [len(entries.key)])
        effects, owner = model.effects(keys, NO_EFFECTS), np.zeros(len(keys), np.intp)
        owner[column] = rows.advisee[entries.row]

        # Each experience has one lesson about compliance, whose plan is the one that the site scored.
        priors = (model.scale.covariates(rows).sum(1) * (lessons.factor == 0))[entries.row]
        # A lesson sees only the priors before it, since later ones may reflect how it ended.
        earlier = np.zeros(len(column), [("priors", float), ("rows", float)])
        for name, each in (("priors", priors), ("rows", 1.0 * (priors != 0))) if priors.any() else ():
            effects[name] = totals(column, each, len(keys))
            earlier[name] = sum_before(column, lessons.source[entries.row], each)

        covariates = model.covariates(rows, entries, earlier, self.goals)
        row, slope = np.nonzero(covariates)
        cells = np.append(entries.row, row), np.append(column, slope_column[slope])
        values = np.append(entries.value, covariates[row, slope])
        return csr_array((values, cells), (len(rows), len(keys))), effects, owner
