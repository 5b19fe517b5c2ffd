"""What stands behind a score: the distribution of outcomes, and the experiences that weigh most."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from consuasor_advice.core.adaptive import features as f
from consuasor_advice.core.adaptive.learning import Adaptive
from consuasor_advice.core.adaptive.model import Model
from consuasor_advice.core.adaptive.parameters import FACTORS, OTHERWISE
from consuasor_advice.core.arrays import found_at, named, places
from consuasor_advice.core.experiences import Experiences, Offers
from consuasor_advice.core.scores import SHOWN_EXPERIENCES, Evidence, Scores, distribution_of, heaviest
from consuasor_advice.core.vocabulary import Vocabulary
from consuasor_advice.sets import NOTHING
from tribe_trust.common.columns import Floats

STEEPEST = 1e4
NEGLIGIBLE = 1e-9


def outcomes(model: Model, offers: Offers, scores: Scores, goals: Vocabulary) -> list[dict[str, float]]:
    """The model's own mixture, of what comes when advice is carried out as given and what comes otherwise.

    Each part has the endings seen for this goal, tilted to the success that the model expects of that part.
    So a distribution's distance from the goal is exactly 1 − trust.
    """
    followed, found = scores["compliance"] * scores["honour"], []
    otherwise = (scores["trust"] - followed * scores["causality"]) / np.maximum(1 - followed, 1e-12)
    asked = zip(named(offers.goals, offers.goal), named(offers.plans, offers.plan), strict=True)
    for row, (goal, plan) in enumerate(asked):
        parts = [each.after(goal, plan) for each in (model.carried_out, model.not_followed)]
        labels = sorted({goal, NOTHING}.union(*parts))
        weights = np.array([[part.get(label, 0) for label in labels] for part in parts], float)
        weights[:, places(labels, [goal, NOTHING])] += 1 / 2
        similarity = goals.similarity([goal], labels)[0]
        chances = followed[row] * _tilted(weights[0], similarity, scores["causality"][row])
        chances += (1 - followed[row]) * _tilted(weights[1], similarity, otherwise[row])
        found.append(distribution_of(labels, np.where(chances > NEGLIGIBLE, chances, 0)))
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
