"""Scores offers from a table of experiences."""

from dataclasses import replace

import numpy as np

from consuasor_advice.core.adaptive import HALF_LIFE_DAYS, Adaptive, Model, Parameters, explaining
from consuasor_advice.core.adaptive.values import Values
from consuasor_advice.core.arrays import counted_within, named, places
from consuasor_advice.core.experiences import Experiences, Offers, read_experiences, read_offers
from consuasor_advice.core.funnel import Progress
from consuasor_advice.core.influence import Reporters
from consuasor_advice.core.published import Published
from consuasor_advice.core.scores import Scores
from consuasor_advice.core.silence import learn_silence
from consuasor_advice.core.vocabulary import Terms
from tribe_trust.common.columns import Table
from tribe_trust.exceptions import InvalidInput

METHODS = ("adaptive", "consuasor")
OBJECTIVES = ("trust", "value")


def score(
    experiences: Table,
    offers: Table,
    *,
    actions: Terms = None,
    goals: Terms = None,
    method: str = "adaptive",
    explain: bool = False,
    half_life_days: float | None = HALF_LIFE_DAYS,
    now: float | None = None,
    parameters: Parameters | None = None,
    reporters: Reporters | None = None,
    strict: bool = True,
    rank_by: str = "trust",
) -> Scores:
    """A table with a row for each offer, in the order given.

    `trust` is the expected closeness of the outcome to the goal, `low` to `high` its 90% interval, and
    `compliance`, `honour` and `causality` its factors. `priority` adds a bonus for exploration, and `rank`
    orders by it from 1. `explain` adds `outcomes` and `evidence`. With `rank_by="value"`, priority is
    multiplied by the column `value`, and so is trust in `expected_value`.

    `actions` and `goals` are ontology tables or vocabularies; without one, terms are bare keys. A term
    that its ontology lacks is refused, or without `strict` is a bare key.

    Only "adaptive" fades, as of `now` (seconds since 1970; by default the latest experience), and takes
    `parameters` (by default fitted to the experiences), `reporters` (weights below 1 for some advisees'
    reports) and the column `prior` (the site's own score). "consuasor" has no interval and no bonus.
    """
    adaptive = Adaptive(
        actions, goals, half_life_days=half_life_days, parameters=parameters, reporters=reporters
    )
    checked_method(method)
    if rank_by not in OBJECTIVES:
        raise InvalidInput(f"rank_by must be one of {', '.join(OBJECTIVES)}", "rank_by")
    asked = read_offers(offers, adaptive.actions, adaptive.goals, strict=strict)
    past = read_experiences(experiences, adaptive.actions, adaptive.goals, strict=strict)
    now = past.latest if now is None else now
    if method == "consuasor":
        scores = Published(past, asked, adaptive.actions, adaptive.goals).score(explain=explain)
    else:
        model = adaptive.learn(past, now)
        scores = score_with(adaptive, model, past, _placed(asked, past), now)
        if explain:
            scores["outcomes"] = explaining.outcomes(model, asked, scores, adaptive.goals)
            scores["evidence"] = explaining.evidence(adaptive, model, past, asked, now)
    if rank_by == "value":
        progress = Progress(past, adaptive.goals, learn_silence(past, now), now)
        return Values.of(progress, adaptive.weights(past, now)).rank(asked, scores)
    return scores


def score_with(adaptive: Adaptive, model: Model, past: Experiences, offers: Offers, now: float) -> Scores:
    """Scores by a fitted model, with the advisees' own effects learned from `past`."""
    asked = places(past.advisees, named(offers.advisees, np.unique(offers.advisee)))
    personal, _ = adaptive.personal(model, past.take(np.isin(past.advisee, asked)).compacted(), now)
    return model.score(offers, personal, adaptive.actions, adaptive.goals)


def _placed(offers: Offers, past: Experiences) -> Offers:
    """If the experiences say where they stood in the site's lists, each advisee's offers are such a list."""
    if np.isnan(past.place).all() or not np.isnan(offers.place).all():
        return offers
    return replace(offers, place=counted_within(offers.advisee).astype(float) + 1)


def checked_method(method: str) -> str:
    if method not in METHODS:
        raise InvalidInput(f"unknown method {method!r}: use one of {', '.join(METHODS)}", "method")
    return method
