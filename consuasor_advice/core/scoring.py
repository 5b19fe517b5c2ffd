"""Scores offers from a table of experiences."""

from functools import cache

from consuasor_advice.core.adaptive import Adaptive, Parameters
from consuasor_advice.core.adaptive.model import HALF_LIFE_DAYS
from consuasor_advice.core.experiences import Experiences, Offers, read_experiences, read_offers
from consuasor_advice.core.published import Published
from consuasor_advice.core.scores import Scores
from consuasor_advice.core.vocabulary import Terms
from tribe_trust.common.columns import Table
from tribe_trust.exceptions import InvalidInput

METHODS = ("adaptive", "consuasor")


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
    strict: bool = True,
) -> Scores:
    """A table with a row for each offer, in the order given.

    `trust` is the expected closeness of the outcome to the goal, `low` to `high` its 90% interval, and
    `compliance`, `honour` and `causality` its factors. `priority` adds a bonus for exploration, and `rank`
    orders by it from 1. `explain` adds `outcomes` and `evidence`.

    `actions` and `goals` are ontology tables or vocabularies; without one, terms are bare keys. A term
    that its ontology lacks is refused, or without `strict` is a bare key.

    Only "adaptive" fades, as of `now` (seconds since 1970; by default the latest experience), and takes
    `parameters` (by default fitted to the experiences). "consuasor" has no interval and no bonus.
    """
    model = Adaptive(actions, goals, half_life_days=half_life_days)
    checked_method(method)
    faults = (cache(model.actions.fault), cache(model.goals.fault)) if strict else ()
    asked, past = read_offers(offers, *faults), read_experiences(experiences, *faults)
    if method == "adaptive":
        model.parameters = parameters or model.fit(past)
    return score_read(model, method, past, asked, now=now, explain=explain)


def score_read(
    model: Adaptive,
    method: str,
    past: Experiences,
    offers: Offers,
    *,
    now: float | None = None,
    explain: bool = False,
) -> Scores:
    """The same, for tables that have been read already."""
    if method == "consuasor":
        return Published(past, offers, model.actions, model.goals).score(explain)
    return model.score_from(past, offers, now=past.latest if now is None else now, explain=explain)


def checked_method(method: str) -> str:
    if method not in METHODS:
        raise InvalidInput(f"unknown method {method!r}: use one of {', '.join(METHODS)}", "method")
    return method
