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
from consuasor_advice.core.adaptive.goal_outcomes import GoalOutcomes
from consuasor_advice.core.adaptive.model import NO_EFFECTS, Earlier, Effects, Model
from consuasor_advice.core.adaptive.parameters import (
    CAUSALITY,
    CENTRES,
    COMPLIANCE,
    FACTORS,
    LEARNED,
    OTHERWISE,
    Parameters,
)
from consuasor_advice.core.adaptive.plan_outcomes import PlanOutcomes
from consuasor_advice.core.adaptive.priors import PriorScale
from consuasor_advice.core.adaptive.regression import TOLERANCE, Columns, Components, Observations, regress
from consuasor_advice.core.adaptive.values import Values
from consuasor_advice.core.arrays import counted_within, distinct, sum_before, totals
from consuasor_advice.core.changes import find_changes
from consuasor_advice.core.experiences import NONE, Experiences, read_experiences
from consuasor_advice.core.funnel import Progress
from consuasor_advice.core.influence import Reporters, credibility, influence, weights_for_advisers
from consuasor_advice.core.silence import Silence, learn_silence, silence_weights
from consuasor_advice.core.vocabulary import Terms, Vocabulary
from tribe_trust.common.columns import Bools, Floats, Ints, Table
from tribe_trust.exceptions import InvalidInput

HALF_LIFE_DAYS = 365
# People are solved together, and must come out the same whoever else is in their batch.
PERSONAL_TOLERANCE = 1e-5


class TrainingRows(NamedTuple):
    """A row for each plan in an experience: the one advised, and any that came instead.

    `source` is each row's experience. `result` and `weight` are factors × rows, and a factor's regression
    leaves out the rows whose weight is 0.
    """

    rows: Experiences
    source: Ints
    result: Floats
    weight: Floats


class Summary(NamedTuple):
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
        return self._shared(past, now, self._summary(past, now, expires))

    def weights(self, past: Experiences, now: float) -> Floats:
        """The weight of each experience, by its age and its reporter."""
        return past.weights(now, self.half_life_days) * credibility(past, self.reporters)

    def _summary(self, past: Experiences, now: float, expires: bool) -> Summary:
        credible = credibility(past, self.reporters) > 0
        if not credible.all():
            past = past.take(credible)
        progress = Progress(past, self.goals, learn_silence(past, now, expires=expires), now)
        changes = find_changes(progress, weights_for_advisers(past, self.reporters))
        return Summary(progress.silences, changes.moments, Values.of(progress, self.weights(past, now)))

    def _shared(self, past: Experiences, now: float, summary: Summary) -> Model:
        """The regressions, on as much of the history as the limits allow."""
        past = past.take(self._learnable(past)[-limits.SHARED_EXPERIENCES :])
        traits = f.trait_counts(past, self.actions)
        traits_from_here_on = traits[::-1].cumsum()[::-1]
        past = past.take(traits_from_here_on <= limits.SHARED_TRAITS)
        if self.parameters is None and len(past) > limits.PARAMETER_EXPERIENCES:
            # Learning the variances is the slow part, so it uses fewer rows than the effects do.
            tuned, latest = copy(self), past.take(slice(-limits.PARAMETER_EXPERIENCES, None))
            tuned.parameters = self._shared(latest, now, summary).parameters
            return tuned._shared(past, now, summary)
        training = self.training_rows(past, summary.silences, now)
        for weight in training.weight:
            weight[weight > 0] *= influence(training.rows.take(weight > 0))
        done = training.weight[CAUSALITY] > 0
        model = Model(
            shared=NO_EFFECTS,
            parameters=self.parameters or Parameters(),
            scale=PriorScale.of(past.take(training.source[training.weight[COMPLIANCE] > 0])),
            outcomes=PlanOutcomes.of(
                training.rows.take(done), training.result[CAUSALITY, done], training.weight[CAUSALITY, done]
            ),
            carried_out=GoalOutcomes.of(training.rows, training.weight[CAUSALITY]),
            not_followed=GoalOutcomes.of(training.rows, training.weight[OTHERWISE]),
            **summary._asdict(),
            by_goal=len(np.unique(past.goal)) > 1,
            by_adviser=len(np.unique(past.adviser)) > 1,
            succeeds_otherwise=bool(training.result[OTHERWISE] @ training.weight[OTHERWISE]),
        )
        design, priors, rows = self._design(model, training)
        effects = model.effects(design.keys, NO_EFFECTS)
        effects["priors"], effects["rows"] = priors, rows
        learned = LEARNED if self.parameters is None else np.zeros_like(LEARNED)
        offsets = np.zeros_like(training.weight)
        components = _fit(effects, design.matrix, offsets, training, model.parameters, learned, TOLERANCE)
        shared = np.flatnonzero(~f.PERSONAL[f.group_of(design.keys)])
        shared = shared[np.argsort(design.keys[shared])]
        return replace(model, shared=effects.take(shared), parameters=Parameters.of(components))

    def personal(self, model: Model, past: Experiences, now: float) -> tuple[Effects, Ints]:
        """The second step: the effects of the people in `past`, and the advisee that each belongs to."""
        training = self.training_rows(past.take(self._learnable(past)), model.silences, now)
        (matrix, keys), priors, rows = self._design(model, training)
        personal = f.PERSONAL[f.group_of(keys)]
        shared = np.zeros((len(keys), len(FACTORS)))
        shared[~personal] = model.effects(keys[~personal], NO_EFFECTS)["mean"]
        own = np.flatnonzero(personal)
        own = own[np.argsort(keys[own])]
        effects, design = model.unseen.take(f.group_of(keys[own])), matrix[:, own]
        effects["key"], effects["priors"], effects["rows"] = keys[own], priors[own], rows[own]
        # The shared effects enter as offsets, and no variance is learned.
        offsets, learned = (matrix @ shared).T, np.zeros_like(LEARNED)
        _fit(effects, design, offsets, training, model.parameters, learned, PERSONAL_TOLERANCE)
        owner = np.zeros(len(own), np.intp)
        owner[design.indices] = training.rows.advisee.repeat(np.diff(design.indptr))
        return effects, owner

    def training_rows(self, past: Experiences, silences: list[Silence], now: float) -> TrainingRows:
        """Silence counts as a failure of less than full weight, at the awaited stage and in `otherwise`."""
        known, ended = past.stages_known(), past.as_if_ended()
        weight = self.weights(past, now)
        # It equals `weight` once the outcome is known.
        ended_weight = weight * silence_weights(silences, past, now)
        success = ended.success(self.goals)
        accepted, kept = ended.committed == ended.plan, ended.executed == ended.committed
        # These three are factors × experiences.
        plans = np.array([ended.plan, ended.committed, ended.executed, ended.plan])
        results = np.array([accepted, kept, success, success])
        weights = np.array(
            [
                np.where(known > 0, weight, ended_weight),
                np.where(known > 1, weight, ended_weight) * (ended.committed != NONE),
                ended_weight * (ended.executed != NONE),
                ended_weight * ~(accepted & kept),
            ]
        )
        # The factors that are about the same plan of the same experience share a row.
        factor, experience = np.nonzero(weights)
        count = len(past.plans)
        pairs, row = distinct(experience * count + plans[factor, experience], len(past) * count)
        source, plan = np.divmod(pairs, count)
        row_weights = np.zeros((len(FACTORS), len(pairs)))
        row_weights[factor, row] = weights[factor, experience]
        return TrainingRows(replace(ended.take(source), plan=plan), source, results[:, source], row_weights)

    def _learnable(self, past: Experiences) -> Ints:
        """Each person's latest rows, oldest first, unless their reports count for nothing."""
        order = past.in_time_order()
        order = order[credibility(past, self.reporters)[order] > 0]
        later_rows = counted_within(past.advisee[order][::-1])[::-1]
        return order[later_rows < limits.PERSONAL_EXPERIENCES]

    def _design(self, model: Model, training: TrainingRows) -> tuple[f.Design, Floats, Floats]:
        """Rows × effects and slopes. Also, for each column, the total of its priors and their number."""
        design = model.design(training.rows, self.actions)
        keys, priors = np.append(design.keys, f.SLOPE_KEYS), model.scale.covariates(training.rows).sum(1)
        row, column = design.entries(f.AVERAGED if priors.any() else ())
        # The site scored the plan that it advised, which is the one that compliance is about.
        priors = (priors * (training.weight[COMPLIANCE] > 0))[row]
        counted = priors, 1.0 * (priors != 0)
        # A row sees only the priors before it, since later ones may reflect how it ended.
        earlier = Earlier(row, keys[column], *(sum_before(column, training.source[row], x) for x in counted))
        if len(model.shared):
            # In the second step, what everyone has been offered is known from the first.
            shared = ~f.PERSONAL[f.group_of(earlier.key)]
            known = model.effects(keys, NO_EFFECTS)
            earlier.total[shared] = known["priors"][column[shared]]
            earlier.rows[shared] = known["rows"][column[shared]]
        covariates = csr_array(model.covariates(training.rows, earlier, self.goals))
        total, number = (totals(column, each, len(keys)) for each in counted)
        return f.Design(csr_array(hstack([design.matrix, covariates])), keys), total, number


def _fit(
    effects: Effects,
    design: csr_array,
    offsets: Floats,
    training: TrainingRows,
    start: Parameters,
    learned: Bools,
    tolerance: float,
) -> list[Components]:
    """Fills in the mean and the variance of the effects, one factor at a time."""
    group, found = f.group_of(effects["key"]), []
    for factor, name in enumerate(FACTORS):
        rows, components = np.flatnonzero(training.weight[factor]), start.components(name)
        if len(rows):
            seen = Observations(
                design=design[rows],
                offset=offsets[factor, rows],
                result=training.result[factor, rows],
                weight=training.weight[factor, rows],
            )
            columns = Columns(effects["key"], group, CENTRES[group, factor])
            mean, variance, components = regress(seen, columns, components, learned, tolerance)
            effects["mean"][:, factor], effects["variance"][:, factor] = mean, variance
        found.append(components)
    return found
