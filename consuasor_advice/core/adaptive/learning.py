"""Fits the model in two steps: what everyone shares, and then each person's own effects.

The first step bounds each person's influence. The second takes their experiences in full, holds the shared
effects still, and needs nobody else's rows, so it can follow each new report at once.
"""

import math
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from consuasor_advice import limits
from consuasor_advice.core.adaptive import features as f
from consuasor_advice.core.adaptive.endings import Endings
from consuasor_advice.core.adaptive.model import NO_EFFECTS, Earlier, Effects, Model
from consuasor_advice.core.adaptive.outcomes import Outcomes
from consuasor_advice.core.adaptive.parameters import (
    CAUSALITY,
    CENTRES,
    COMPLIANCE,
    FACTORS,
    LEARNED,
    OTHERWISE,
    Parameters,
)
from consuasor_advice.core.adaptive.priors import PriorScale
from consuasor_advice.core.adaptive.regression import TOLERANCE, Columns, Components, Observations, regress
from consuasor_advice.core.adaptive.values import Values
from consuasor_advice.core.arrays import counted_within, distinct, sum_before, totals
from consuasor_advice.core.changes import find_changes
from consuasor_advice.core.experiences import NONE, Experiences, read_experiences
from consuasor_advice.core.funnel import Progress
from consuasor_advice.core.influence import Reporters, credibility, influence, say_on_advisers
from consuasor_advice.core.silence import Silence, learn_silence, silence_weights
from consuasor_advice.core.vocabulary import Terms, Vocabulary
from tribe_trust.common.columns import Bools, Floats, Ints, Table
from tribe_trust.exceptions import InvalidInput

HALF_LIFE_DAYS = 365
# People are solved together, and must come out the same whoever else is in their batch.
PERSONAL_TOLERANCE = 1e-5


class Lessons(NamedTuple):
    """A row for each plan that an experience teaches about: the one advised, and any that came instead.

    `source` is the experience. `result` and `weight` are factors × rows. A weight of 0 teaches nothing.
    """

    rows: Experiences
    source: Ints
    result: Floats
    weight: Floats


class Course(NamedTuple):
    """What is learned from the whole history, however long, and before the regressions."""

    silences: list[Silence]
    changes: dict[str, float]
    values: Values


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
        return self._shared(past, now, self._course(past, now, expires))

    def weights(self, past: Experiences, now: float) -> Floats:
        """By each experience's age and reporter."""
        return past.weights(now, self.half_life_days) * credibility(past, self.reporters)

    def _course(self, past: Experiences, now: float, expires: bool) -> Course:
        credible = credibility(past, self.reporters) > 0
        past = past if credible.all() else past.take(credible)
        progress = Progress(past, self.goals, learn_silence(past, now, expires=expires), now)
        changes = find_changes(progress, say_on_advisers(past, self.reporters))
        return Course(progress.silences, changes.moments, Values.of(progress, self.weights(past, now)))

    def _shared(self, past: Experiences, now: float, course: Course) -> Model:
        """The regressions, on as much of the history as the limits allow."""
        past = past.take(self._learnable(past)[-limits.SHARED_EXPERIENCES :])
        traits = f.trait_counts(past, self.actions)
        past = past.take(traits[::-1].cumsum()[::-1] <= limits.SHARED_TRAITS)
        if self.parameters is None and len(past) > limits.PARAMETER_EXPERIENCES:
            tuned, latest = copy(self), past.take(slice(-limits.PARAMETER_EXPERIENCES, None))
            tuned.parameters = self._shared(latest, now, course).parameters
            return tuned._shared(past, now, course)
        lessons = self.lessons(past, course.silences, now)
        for weight in lessons.weight:
            weight[weight > 0] *= influence(lessons.rows.take(weight > 0))
        done = lessons.weight[CAUSALITY] > 0
        model = Model(
            shared=NO_EFFECTS,
            parameters=self.parameters or Parameters(),
            scale=PriorScale.of(past.take(lessons.source[lessons.weight[COMPLIANCE] > 0])),
            outcomes=Outcomes.of(
                lessons.rows.take(done), lessons.result[CAUSALITY, done], lessons.weight[CAUSALITY, done]
            ),
            carried_out=Endings.of(lessons.rows, lessons.weight[CAUSALITY]),
            not_followed=Endings.of(lessons.rows, lessons.weight[OTHERWISE]),
            **course._asdict(),
            by_goal=len(np.unique(past.goal)) > 1,
            by_adviser=len(np.unique(past.adviser)) > 1,
            succeeds_otherwise=bool(lessons.result[OTHERWISE] @ lessons.weight[OTHERWISE]),
        )
        design, priors, rows = self._design(model, lessons)
        effects = model.effects(design.keys, NO_EFFECTS)
        effects["priors"], effects["rows"] = priors, rows
        learned, offsets = LEARNED & (self.parameters is None), np.zeros_like(lessons.weight)
        components = _fit(effects, design.matrix, offsets, lessons, model.parameters, learned, TOLERANCE)
        shared = np.flatnonzero(~f.PERSONAL[f.group_of(design.keys)])
        shared = shared[np.argsort(design.keys[shared])]
        return replace(model, shared=effects.take(shared), parameters=Parameters.of(components))

    def personal(self, model: Model, past: Experiences, now: float) -> tuple[Effects, Ints]:
        """The second step: the effects of the people in `past`, and the advisee that each belongs to."""
        lessons = self.lessons(past.take(self._learnable(past)), model.silences, now)
        (matrix, keys), priors, rows = self._design(model, lessons)
        personal = f.PERSONAL[f.group_of(keys)]
        shared = np.zeros((len(keys), len(FACTORS)))
        shared[~personal] = model.effects(keys[~personal], NO_EFFECTS)["mean"]
        own = np.flatnonzero(personal)
        own = own[np.argsort(keys[own])]
        effects, design = model.unseen.take(f.group_of(keys[own])), matrix[:, own]
        effects["key"], effects["priors"], effects["rows"] = keys[own], priors[own], rows[own]
        offsets, learned = (matrix @ shared).T, np.zeros_like(LEARNED)
        _fit(effects, design, offsets, lessons, model.parameters, learned, PERSONAL_TOLERANCE)
        owner = np.zeros(len(own), np.intp)
        owner[design.indices] = lessons.rows.advisee.repeat(np.diff(design.indptr))
        return effects, owner

    def lessons(self, past: Experiences, silences: list[Silence], now: float) -> Lessons:
        """Silence teaches the awaited stage, and `otherwise`, as a failure of less than full weight."""
        known, ended = past.stages_known(), past.completed(np.ones(len(past), bool))
        weight = self.weights(past, now)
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
        factor, experience = np.nonzero(weights)
        count = len(past.plans)
        pairs, row = distinct(experience * count + plans[factor, experience], len(past) * count)
        source, plan = np.divmod(pairs, count)
        results, by_row = np.array([accepted, kept, success, success]), np.zeros((len(FACTORS), len(pairs)))
        by_row[factor, row] = weights[factor, experience]
        return Lessons(replace(ended.take(source), plan=plan), source, results[:, source], by_row)

    def _learnable(self, past: Experiences) -> Ints:
        """Each person's latest rows, oldest first, unless their reports count for nothing."""
        order = past.in_time_order()
        order = order[credibility(past, self.reporters)[order] > 0]
        return order[counted_within(past.advisee[order][::-1])[::-1] < limits.PERSONAL_EXPERIENCES]

    def _design(self, model: Model, lessons: Lessons) -> tuple[f.Design, Floats, Floats]:
        """Lessons × effects and slopes. Also, for each column, the total of its priors and their number."""
        design = model.design(lessons.rows, self.actions)
        keys, priors = np.append(design.keys, f.SLOPE_KEYS), model.scale.covariates(lessons.rows).sum(1)
        row, column = design.entries(f.AVERAGED if priors.any() else ())
        # The site scored the plan that it advised, which is the one that compliance is about.
        priors = (priors * (lessons.weight[COMPLIANCE] > 0))[row]
        counted = priors, 1.0 * (priors != 0)
        # A lesson sees only the priors before it, since later ones may reflect how it ended.
        earlier = Earlier(row, keys[column], *(sum_before(column, lessons.source[row], x) for x in counted))
        if len(model.shared):
            # In the second step, what everyone has been offered is known from the first.
            shared, known = ~f.PERSONAL[f.group_of(earlier.key)], model.effects(keys, NO_EFFECTS)
            earlier.total[shared], earlier.rows[shared] = (
                known[x][column[shared]] for x in ("priors", "rows")
            )
        covariates = csr_array(model.covariates(lessons.rows, earlier, self.goals))
        total, number = (totals(column, each, len(keys)) for each in counted)
        return f.Design(csr_array(hstack([design.matrix, covariates])), keys), total, number


def _fit(
    effects: Effects,
    design: csr_array,
    offsets: Floats,
    lessons: Lessons,
    start: Parameters,
    learned: Bools,
    tolerance: float,
) -> list[Components]:
    """Fills in the mean and the variance of the effects, one factor at a time."""
    group, found = f.group_of(effects["key"]), []
    for factor, name in enumerate(FACTORS):
        rows, components = np.flatnonzero(lessons.weight[factor]), start.components(name)
        if len(rows):
            seen = Observations(
                design[rows], *(x[factor, rows] for x in (offsets, lessons.result, lessons.weight))
            )
            columns = Columns(effects["key"], group, CENTRES[group, factor])
            mean, variance, components = regress(seen, columns, components, learned, tolerance)
            effects["mean"][:, factor], effects["variance"][:, factor] = mean, variance
        found.append(components)
    return found
