"""What reranking gains over the site's own order, and how sure that is.

Each side's rate is a weighted mean. People, not offers, are what is drawn at random, so the variance of the
difference adds up each person's part in it (Deng, Knoblich and Lu 2018).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from consuasor_advice.core.arrays import totals
from tribe_trust.common.columns import Bools, Floats, Ints

# The chance that an interval misses, and the chance that a harmless ranking is ever called `losing`.
ERROR_RATE = 0.05
# The test for `losing` is sharpest from about this many people on the smaller side.
PEOPLE = 50
# The chance of a call that `more_people` allows for.
POWER = 0.8
# A call that would take more people than this is out of sight.
MOST_PEOPLE = 10**9


@dataclass(frozen=True, kw_only=True)
class Gain:
    """The mean result under each order, and `gain`, their difference, with its 95% interval.

    `losing` and `winning` need more than an interval on one side of 0, as they must stay right however often
    they are looked at. `more_people` is about how many more it will take for the interval to leave 0, if the
    gain is as it seems. It is 0 once that has happened, and None if there is no telling.
    """

    reranked: float
    site: float
    gain: float
    low: float
    high: float
    losing: bool = False
    winning: bool = False
    more_people: int | None = None


def gain(
    person: Ints, result: Floats | Bools, reranked: Floats | Bools, site: Floats | Bools, span: float = 1
) -> Gain | None:
    """`reranked` and `site` are each row's weight on that side. None until each side has two people.

    `span` is how far results can lie apart.
    """
    count = int(person.max(initial=0)) + 1
    # For each side: its mean, each person's part in that mean's error, and its effective number of people.
    rates, parts, people = [], [], []
    least_variance = 0.0
    for weight in (np.asarray(reranked, float), np.asarray(site, float)):
        size, hits = totals(person, weight, count), totals(person, weight * result, count)
        if np.count_nonzero(size) < 2:
            return None
        rate = float(hits.sum() / size.sum())
        rates.append(rate)
        parts.append((hits - rate * size) / size.sum())
        people.append(size.sum() ** 2 / (size @ size))
        # A side with no success yet shows no variance, which is not the same as having none.
        least_variance += float((span * weight @ weight / size.sum() ** 2) ** 2)
    fewest, difference = max(min(people), 2), rates[0] - rates[1]
    error = math.sqrt(((parts[0] - parts[1]) ** 2).sum() * fewest / (fewest - 1) + least_variance)
    margin = float(stdtrit(fewest - 1, 1 - ERROR_RATE / 2)) * error
    # Robbins's (1970) normal mixture boundary, widened as a t distribution widens a normal one.
    grown = 1 + fewest / PEOPLE
    boundary = math.sqrt(grown / (grown - 1) * math.log(grown / (2 * ERROR_RATE) ** 2))
    sequential_margin = -float(stdtrit(fewest - 1, max(ndtr(-boundary), 1e-100))) * error
    so_far = int(np.count_nonzero(totals(person, np.add(reranked, site, dtype=float), count)))
    return Gain(
        reranked=rates[0],
        site=rates[1],
        gain=difference,
        low=max(difference - margin, -span),
        high=min(difference + margin, span),
        losing=difference < -sequential_margin,
        winning=difference > sequential_margin,
        more_people=_more_people(so_far, abs(difference), margin, error),
    )


def _more_people(so_far: int, difference: float, margin: float, error: float) -> int | None:
    """Errors shrink with the root of the number of people. Two digits are all that this deserves."""
    if difference > margin:
        return 0
    needed = margin + float(ndtri(POWER)) * error
    if so_far * needed**2 >= MOST_PEOPLE * difference**2:
        return None
    return math.ceil(float(f"{so_far * ((needed / difference) ** 2 - 1):.2g}"))
