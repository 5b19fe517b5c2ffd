"""What stands behind a score: the distribution of outcomes, and the experiences that weigh most."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from consuasor_advice.core.adaptive import features as f
from consuasor_advice.core.adaptive.learning import Adaptive
from consuasor_advice.core.adaptive.model import Model
from consuasor_advice.core.adaptive.outcomes import POOLING
from consuasor_advice.core.adaptive.parameters import FACTORS, OTHERWISE
from consuasor_advice.core.arrays import found_at, places, totals
from consuasor_advice.core.experiences import Experiences, Offers
from consuasor_advice.core.scores import SHOWN_EXPERIENCES, Evidence, distribution_of, heaviest
from consuasor_advice.core.vocabulary import Vocabulary
from consuasor_advice.sets import NOTHING
from tribe_trust.common.columns import Floats

STEEPEST = 1e4


def outcomes(model: Model, offers: Offers, trust: Floats, goals: Vocabulary) -> list[dict[str, float]]:
    """The outcomes that followed each plan, pooled with everyone's, and tilted to agree with its trust.

    So a distribution's distance from the goal is exactly 1 − trust.
    """
    seen, found = model.outcomes, []
    labels = sorted({*offers.goals, *seen.names})
    at, similarity = places(labels, seen.names), goals.similarity(offers.goals, labels)
    for goal, plan, success in zip(offers.goal, f.hashes(offers.plans)[offers.plan], trust, strict=True):
        _, rows = seen.after(np.array([plan]))
        weights = totals(at[seen.outcome[rows]], seen.weight[rows], len(labels))
        weights[at] += POOLING * seen.usual
        weights[places(labels, [offers.goals[goal], NOTHING])] += 1 / 2
        found.append(distribution_of(labels, _tilted(weights, similarity[goal], success)))
    return found


def evidence(
    adaptive: Adaptive, model: Model, past: Experiences, offers: Offers, now: float
) -> list[list[Evidence]]:
    """An experience weighs by the share of the offer's variance that lies in effects which both have."""
    lessons = adaptive.lessons(past, model.silences, now)
    theirs, asked = model.design(lessons.rows, adaptive.actions), model.design(offers, adaptive.actions)
    order = np.argsort(asked.keys)
    at, common = found_at(asked.keys[order], theirs.keys)
    shared, column = theirs.matrix[:, common].tocsc(), order[at[common]]
    variances = model.unseen["variance"].astype(float)
    # All advice shares the intercept.
    variances[0] = 0
    variances = variances[f.group_of(asked.keys)]
    found: list[list[Evidence]] = []
    for offer in range(len(offers)):
        value = asked.matrix[[offer]].toarray()[0]
        own = np.flatnonzero(value[column])
        shares = shared[:, own] @ (value[:, None] * variances)[column[own]] / (value**2 @ variances)
        weights = shares.T.clip(0, 1) * lessons.weight
        found.append([])
        for name, weight in zip(FACTORS[:OTHERWISE], weights, strict=False):
            found[-1] += heaviest(name, lessons.source, weight, SHOWN_EXPERIENCES)
    return found


def _tilted(weights: Floats, similarity: Floats, success: float) -> Floats:
    """The distribution nearest to the weights, in relative entropy, that has this expected success."""
    support = np.flatnonzero(weights > 0)
    logs, values, success = np.log(weights[support]), similarity[support], np.clip(success, 1e-12, 1 - 1e-12)
    slope = brentq(lambda x: softmax(logs + x * values) @ values - success, -STEEPEST, STEEPEST)
    tilted = np.zeros(len(weights))
    tilted[support] = softmax(logs + slope * values)
    return tilted
