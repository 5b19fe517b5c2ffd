"""What reranking gains over the site's own order, and how sure that is.

Each side's rate is a weighted mean. People, not offers, are what is drawn at random, so the variance of the
difference adds up each person's part in it (Deng, Knoblich and Lu 2018).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from consuasor_advice.core.arrays import totals
from tribe_trust.common.columns import Bools, Floats, Ints

# The chance that an interval misses, and the chance that a harmless ranking is ever called `losing`.
ERROR_RATE = 0.05
# The test for `losing` is sharpest from about this many people on the smaller side.
PEOPLE = 50


@dataclass(frozen=True, kw_only=True)
class Gain:
    """The success rate under each order, and `gain`, their difference, with its 95% interval.

    `losing` needs more than an interval below 0, as it must stay right however often it is looked at.
    """

    reranked: float
    site: float
    gain: float
    low: float
    high: float
    losing: bool


def gain(
    person: Ints, success: Floats | Bools, reranked: Floats | Bools, site: Floats | Bools
) -> Gain | None:
    """`reranked` and `site` are each row's weight on that side. None until each side has two people."""
    count, rates, parts, people, least = int(person.max(initial=0)) + 1, [], [], [], 0.0
    for weight in (np.asarray(reranked, float), np.asarray(site, float)):
        size, hits = totals(person, weight, count), totals(person, weight * success, count)
        if np.count_nonzero(size) < 2:
            return None
        rates.append(float(hits.sum() / size.sum()))
        parts.append((hits - rates[-1] * size) / size.sum())
        people.append(size.sum() ** 2 / (size @ size))
        # A side with no success yet shows no variance, which is not the same as having none.
        least += float((weight @ weight / size.sum() ** 2) ** 2)
    fewest, difference = max(min(people), 2), rates[0] - rates[1]
    error = math.sqrt(((parts[0] - parts[1]) ** 2).sum() * fewest / (fewest - 1) + least)
    margin = float(stdtrit(fewest - 1, 1 - ERROR_RATE / 2)) * error
    # Robbins's (1970) normal mixture boundary, widened as a t distribution widens a normal one.
    grown = 1 + fewest / PEOPLE
    boundary = math.sqrt(grown / (grown - 1) * math.log(grown / (2 * ERROR_RATE) ** 2))
    losing = bool(difference < stdtrit(fewest - 1, max(ndtr(-boundary), 1e-100)) * error)
    low, high = max(difference - margin, -1), min(difference + margin, 1)
    return Gain(reranked=rates[0], site=rates[1], gain=difference, low=low, high=high, losing=losing)
