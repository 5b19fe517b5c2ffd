"""What stands behind a score: the distribution of outcomes, and the experiences that weigh most."""

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.special import softmax

from consuasor_advice.core.adaptive import cells as c
from consuasor_advice.core.adaptive.branches import saturation
from consuasor_advice.core.adaptive.cells import Cells
from consuasor_advice.core.adaptive.forecast import Factors, Forecast
from consuasor_advice.core.adaptive.habits import FACTORS, relevance
from consuasor_advice.core.adaptive.parameters import Parameters
from consuasor_advice.core.adaptive.tally import Tally
from consuasor_advice.core.arrays import distinct, named, places
from consuasor_advice.core.experiences import NONE, Offers
from consuasor_advice.core.scores import Evidence, distribution_of, heaviest
from consuasor_advice.core.vocabulary import Vocabulary
from consuasor_advice.sets import NOTHING
from tribe_trust.common.columns import Floats

STEEPEST = 1e4


def outcomes(
    offers: Offers, forecast: Forecast, factors: Factors, goals: Vocabulary, parameters: Parameters
) -> list[dict[str, float]]:
    """Mixes the outcomes seen at each end of the advice, each tilted to that end's expected success.

    So a distribution's distance from the goal is exactly 1 − trust.
    """
    sources = forecast.done, forecast.instead, forecast.branches
    labels = sorted({NOTHING, *offers.goals}.union(*(cells.labels for cells in sources)))
    done, instead, branches = (_seen(cells, labels) for cells in sources)
    goal_at, nothing_at = places(labels, offers.goals), labels.index(NOTHING)
    results = forecast.results
    lent = (
        csr_array(
            (results.lender_weights(parameters), (results.borrower, np.arange(len(results.borrower)))),
            (len(offers), len(results.borrower)),
        )
        @ results.lenders
    )
    swaps = results.substitutes
    swapped = csr_array((swaps.weight, (swaps.offer, results.substitute_plan)), (len(offers), done.shape[0]))
    swapped = swapped.multiply(1 / np.maximum(done.sum(1), 1)).tocsr()
    chances = factors.ends()
    successes = np.column_stack(
        [factors.causality.mean, factors.success_instead.mean, factors.success_idle.mean]
    )
    idle = done[[NONE]].toarray()[0]

    found: list[dict[str, float]] = [{} for _ in range(len(offers))]
    for goal in np.unique(offers.goal).tolist():
        similarity = goals.similarity([offers.goals[goal]], labels)[0]
        for offer in np.flatnonzero(offers.goal == goal).tolist():
            plan = [offers.plan[offer]]
            borrowed = (lent[[offer]] @ branches).toarray()[0].clip(0)
            borrowed *= parameters.causality_plan / (borrowed.sum() + parameters.causality_branch)
            seen = (
                done[plan].toarray()[0] + borrowed,
                (instead[plan] + swapped[[offer]] @ done).toarray()[0],
                idle.copy(),
            )
            mixed = np.zeros(len(labels))
            for weights, chance, success in zip(seen, chances[offer], successes[offer], strict=True):
                weights[[goal_at[goal], nothing_at]] += success / 2, (1 - success) / 2
                mixed += chance * _tilted(weights, similarity, success)
            found[offer] = distribution_of(labels, mixed)
    return found


def evidence(tally: Tally, offers: Offers, parameters: Parameters, count: int) -> list[list[Evidence]]:
    """An experience's weight is its relevance, sharpened and faded, and 1 at most."""
    past, found = tally.past, []
    advisees, goals = places(past.advisees, offers.advisees), places(past.goals, offers.goals)
    reached = np.flatnonzero(tally.reached & ~tally.idle)
    executed, executed_at = distinct(past.executed[reached], len(past.plans))
    executed_names = named(past.plans, executed)
    for advisee, goal, plan in zip(advisees[offers.advisee], goals[offers.goal], offers.plan, strict=True):
        offered, shown = [offers.plans[plan]], []
        for factor, stage in zip(FACTORS, tally.stages, strict=True):
            rows = np.flatnonzero(stage.rows & (past.advisee == advisee))
            plans, at = distinct(stage.owner[rows], len(past.plans))
            for_, against = relevance(tally.actions, offered, named(past.plans, plans))
            kept = stage.columns[FACTORS.index(factor) * c.STAGE + c.KEPT][rows]
            weight = np.where(kept, for_[0, at], against[0, at]) ** parameters.of(factor, "sharpness")
            shown += heaviest(factor, rows, weight * tally.weights[rows], count)
        similarity = tally.actions.similarity(offered, executed_names)[0, executed_at]
        weight = similarity**parameters.causality_sharpness * tally.weights[reached]
        others = past.goal[reached] != goal
        weight[others] *= saturation(np.array([weight[others].sum()]), parameters.causality_other_goals)
        found.append(shown + heaviest("causality", reached, weight, count))
    return found


def _seen(cells: Cells, labels: list[str]) -> csr_array:
    at = (cells.owner, places(labels, cells.labels)[cells.label])
    return csr_array((cells.values[:, c.SEEN], at), (len(cells.owners), len(labels)))


def _tilted(weights: Floats, similarity: Floats, success: float) -> Floats:
    """The distribution nearest to the weights, in relative entropy, that has this expected success."""
    support = np.flatnonzero(weights > 0)
    logs, values = np.log(weights[support]), similarity[support]
    slope = brentq(lambda x: softmax(logs + x * values) @ values - success, -STEEPEST, STEEPEST)
    tilted = np.zeros(len(weights))
    tilted[support] = softmax(logs + slope * values)
    return tilted
