"""Estimates what reranking would have gained while everyone got the site's order.

Nobody saw most of the offers that reranking prefers, so their results must be predicted. Each shown offer has
its `merit` as predicted at the time, and `forgone`, that of the offer which reranking would have shown in
its position. Results are regressed on merit within each position, which tells how far predictions hold:

    gain = slope · mean(forgone − merit)

The slope is measured on offers that were shown. For the others it is an assumption, so the interval also
allows for predictions about them to be off, all in one direction, by the share UNSEEN_ERROR.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from consuasor_advice.core.arrays import totals
from consuasor_advice.core.gains import ERROR_RATE, Gain
from consuasor_advice.core.trials import COUNTED, VALUE, Shown
from tribe_trust.common.columns import Floats, Ints

UNSEEN_ERROR = 1 / 3


class Shadowed(NamedTuple):
    """The log of each shown offer. Offers with the same `visit` were in one list."""

    visit: Ints
    position: Ints
    rank: Ints
    merit: Floats
    forgone: Floats


def estimate(shown: Shown, log: Shadowed, rank_by: str) -> dict[str, Gain]:
    """Merit is trust or expected value, so the estimate is either of the stages or of value per person."""
    if rank_by != VALUE:
        found = {
            stage: _gain(shown.person, shown.reached[stage].astype(float), shown.weight, log)
            for stage in COUNTED
        }
    elif np.isnan(shown.earned).all():
        found = {}
    else:
        offers_each = len(shown.person) / len(np.unique(shown.person))
        found = {
            VALUE: _gain(shown.person, np.nan_to_num(shown.earned) * offers_each, shown.credibility, log)
        }
    return {measure: each for measure, each in found.items() if each}


def _gain(person: Ints, result: Floats, weight: Floats, log: Shadowed) -> Gain | None:
    # The slope comes from the offers that reranking would have moved, as the gain does.
    moved = weight * (log.rank != log.position)
    by_person = totals(person, moved, 0)
    if np.count_nonzero(by_person) < 2:
        return None
    position = np.unique(log.position, return_inverse=True)[1]

    def centred(values: Floats) -> Floats:
        means = totals(position, moved * values, 0) / np.maximum(totals(position, moved, 0), 1e-300)
        return values - means[position]

    merit, outcome = centred(log.merit), centred(result)
    spread = float(moved @ merit**2)
    if spread <= 1e-12 * (moved @ log.merit**2):
        return None
    slope = float(moved @ (merit * outcome)) / spread
    slope_error = math.hypot(*totals(person, moved * merit * (outcome - slope * merit), 0)) / spread
    # Whether reranking would have shown the offer too, in any position.
    kept = log.rank <= np.bincount(log.visit)[log.visit]
    site, promised, unseen = (
        float(np.average(each, weights=weight))
        for each in (result, log.forgone - log.merit, log.forgone - log.merit * kept)
    )
    people = max(by_person.sum() ** 2 / (by_person @ by_person), 2)
    sampling = float(stdtrit(people - 1, 1 - ERROR_RATE / 2)) * slope_error * promised
    # How much a unit of merit is worth, whether or not merit tells offers apart.
    level = site / (float(np.average(log.merit, weights=weight)) or 1)
    gain, margin = slope * promised, math.hypot(sampling, UNSEEN_ERROR * level * unseen)
    return Gain(reranked=site + gain, site=site, gain=gain, low=gain - margin, high=gain + margin)
