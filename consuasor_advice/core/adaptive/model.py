"""The adaptive method's face: learning into cells, and scoring from them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from consuasor_advice.core.adaptive import cells, explaining, fitting
from consuasor_advice.core.adaptive.cells import Fetch, Kind, Read
from consuasor_advice.core.adaptive.forecast import Forecast
from consuasor_advice.core.adaptive.parameters import Parameters
from consuasor_advice.core.adaptive.standing import standing
from consuasor_advice.core.adaptive.tally import Tally
from consuasor_advice.core.experiences import Experiences, Offers, read_experiences, read_offers
from consuasor_advice.core.scores import SHOWN_EXPERIENCES, Evidence, Scores, scores_of
from consuasor_advice.core.vocabulary import Terms, Vocabulary
from tribe_trust.common.columns import Table
from tribe_trust.exceptions import InvalidInput

HALF_LIFE_DAYS = 365
# Standard deviations added to trust, so that advice about which little is known gets tried.
EXPLORATION = 0.5


class Adaptive:
    """Cells depend on the vocabularies and the half-life, but not on the parameters.

    Terms that an ontology lacks count as bare keys here, since stored experiences outlive its changes.
    """

    def __init__(
        self,
        actions: Terms = None,
        goals: Terms = None,
        *,
        half_life_days: float | None = HALF_LIFE_DAYS,
        parameters: Parameters | None = None,
    ) -> None:
        if half_life_days is not None and not (
            isinstance(half_life_days, int | float) and half_life_days > 0
        ):
            raise InvalidInput("half_life_days must be above 0, or None for no fading", "half_life_days")
        self.actions, self.goals = Vocabulary.of(actions), Vocabulary.of(goals)
        self.half_life_days, self.parameters = half_life_days, parameters or Parameters()

    def tally(self, experiences: Table | Experiences, *, subtract: bool = False) -> dict[str, bytes]:
        """What these experiences add to each cell, or with `subtract` what takes them out again."""
        past = _experiences(experiences)
        if self.half_life_days and np.isnan(past.time).any():
            raise InvalidInput("an experience needs a time to be stored with fading", "time")
        stamp = float(np.nan_to_num(past.time).max(initial=0))
        tally = self._tally(past, stamp)
        packed: dict[str, bytes] = {}
        for kind in Kind:
            added = tally.cells(kind)
            if subtract:
                np.negative(added.values, out=added.values)
            packed.update(cells.packed(kind, added, stamp))
        return packed

    def merge(self, parts: Iterable[bytes | None]) -> bytes | None:
        """The sum of versions of one cell, in any order; None if nothing is left."""
        return cells.merged(filter(None, parts), self.half_life_days)

    def fit(self, experiences: Table | Experiences) -> Parameters:
        """The parameters that best predict the latest `limits.FIT_SAMPLE` of these experiences."""
        return fitting.fit(_experiences(experiences), self.actions, self.goals, self.half_life_days)

    def score(self, offers: Table | Offers, read: Read, *, now: float, explain: bool = False) -> Scores:
        """Scores from stored cells. `read` gets the cells that exist among some keys, in three calls."""
        asked = offers if isinstance(offers, Offers) else read_offers(offers)
        return self._score(asked, self._stored(read, now), explain)

    def score_from(self, past: Experiences, offers: Offers, *, now: float, explain: bool = False) -> Scores:
        """Scores straight from experiences, with the same result as from their cells."""
        tally = self._tally(past, now)
        scores = self._score(offers, tally.fetch, explain)
        if explain:
            scores["evidence"] = explaining.evidence(tally, offers, self.parameters, SHOWN_EXPERIENCES)
        return scores

    def advisers(self, names: Sequence[str], read: Read, *, now: float) -> dict[str, Any]:
        """The overall standing of these advisers, in the order given, from one call of `read`."""
        return standing(names, self._stored(read, now))

    def advisers_from(self, past: Experiences, *, now: float) -> dict[str, Any]:
        return standing(past.advisers, self._tally(past, now).fetch)

    def evidence(
        self,
        experiences: Table | Experiences,
        offers: Table | Offers,
        *,
        now: float,
        count: int = SHOWN_EXPERIENCES,
    ) -> list[list[Evidence]]:
        """For each offer and each factor, the `count` experiences among these that weigh most."""
        asked = offers if isinstance(offers, Offers) else read_offers(offers)
        return explaining.evidence(self._tally(_experiences(experiences), now), asked, self.parameters, count)

    def _tally(self, past: Experiences, now: float) -> Tally:
        return Tally(past, past.weights(_checked(now), self.half_life_days), self.actions, self.goals)

    def _stored(self, read: Read, now: float) -> Fetch:
        return cells.fetcher(read, _checked(now), self.half_life_days)

    def _score(self, offers: Offers, fetch: Fetch, explain: bool) -> Scores:
        if not len(offers):
            nothing = np.zeros(0)
            return scores_of(nothing, (nothing, nothing, nothing)) | ({"outcomes": []} if explain else {})
        forecast = Forecast(offers, fetch, self.actions, self.goals)
        factors = forecast.factors(self.parameters)
        trust = factors.trust()
        scores = scores_of(
            trust.mean,
            (factors.compliance.mean, factors.honour.mean, factors.causality.mean),
            trust.interval(),
            EXPLORATION * np.sqrt(trust.variance),
        )
        if explain:
            scores["outcomes"] = explaining.outcomes(offers, forecast, factors, self.goals, self.parameters)
        return scores


def _experiences(given: Table | Experiences) -> Experiences:
    return given if isinstance(given, Experiences) else read_experiences(given)


def _checked(now: float) -> float:
    if not isinstance(now, int | float) or not math.isfinite(now):
        raise InvalidInput("now must be a number of seconds since 1970", "now")
    return now
