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

# The bound of the search for an exponential tilt.
STEEPEST = 1e4
# Outcomes less likely than this are left out.
NEGLIGIBLE = 1e-9


def outcomes(model: Model, offers: Offers, scores: Scores, goals: Vocabulary) -> list[dict[str, float]]:
    """The model's own mixture, of what comes when advice is carried out as given and what comes otherwise.

    Each part has the outcomes seen for this goal, tilted to the success that the model expects of that part.
    So a distribution's distance from the goal is exactly 1 − trust.
    """
    found = []
    followed = scores["compliance"] * scores["honour"]
    otherwise = (scores["trust"] - followed * scores["causality"]) / np.maximum(1 - followed, 1e-12)
    asked = zip(named(offers.goals, offers.goal), named(offers.plans, offers.plan), strict=True)
    for row, (goal, plan) in enumerate(asked):
        parts = [each.after(goal, plan) for each in (model.carried_out, model.not_followed)]
        labels = sorted({goal, NOTHING}.union(*parts))
        weights = np.array([[part.get(label, 0) for label in labels] for part in parts], float)
        # With some weight on full success and on failure, a tilt can reach any success between them.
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
    training = adaptive.training_rows(past, model.silences, now)
    past_design = model.design(training.rows, adaptive.actions)
    offer_design = model.design(offers, adaptive.actions)
    # The columns that both designs have, and where each of them is in the offers' design.
    order = np.argsort(offer_design.keys)
    at, in_both = found_at(offer_design.keys[order], past_design.keys)
    shared, column = past_design.matrix[:, in_both].tocsc(), order[at[in_both]]
    variances = model.unseen["variance"].astype(float)
    # All advice shares the intercept, so it makes no experience more relevant than another.
    variances[0] = 0
    variances = variances[f.group_of(offer_design.keys)]
    found = []
    for offer in range(len(offers)):
        value = offer_design.matrix[[offer]].toarray()[0]
        own = np.flatnonzero(value[column])
        shares = shared[:, own] @ (value[:, None] * variances)[column[own]] / (value**2 @ variances)
        weights = shares.T.clip(0, 1) * training.weight
        cited: list[Evidence] = []
        for name, weight in zip(FACTORS[:OTHERWISE], weights, strict=False):
            cited += heaviest(name, training.source, weight, SHOWN_EXPERIENCES)
        found.append(cited)
    return found


def _tilted(weights: Floats, similarity: Floats, success: float) -> Floats:
    """The distribution nearest to the weights, in relative entropy, that has this expected success."""
    support = np.flatnonzero(weights > 0)
    logs, values = np.log(weights[support]), similarity[support]
    success = np.clip(success, 1e-12, 1 - 1e-12)
    slope = brentq(lambda x: softmax(logs + x * values) @ values - success, -STEEPEST, STEEPEST)
    tilted = np.zeros(len(weights))
    tilted[support] = softmax(logs + slope * values)
    return tilted
