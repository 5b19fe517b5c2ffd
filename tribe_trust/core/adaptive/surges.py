"""Review bombing where nobody is established: only its timing gives it away."""

import numpy as np

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.adaptive.ballots import Ballots

REACH = 2 * 86_400  # seconds before and after a rating that are its window
FEWEST, FEWEST_EARLIER = 10, 5
SPEEDUP = 8
SIGMAS = 3
STRIDE = 1 << 35  # more seconds than any time, to keep propositions apart in one sort


def departures(ballots: Ballots, counted: Bools, noise: float, apart: float) -> Floats:
    """For ratings in a surge that departs from the earlier ones, the distance from those. Else 0."""
    found = np.zeros(len(ballots))
    if ballots.time is None:
        return found
    rows = np.flatnonzero(counted & ~np.isnan(ballots.time))
    moment = ballots.proposition[rows] * STRIDE + ballots.time[rows].astype(np.intp)
    order = np.argsort(moment)
    rows, moment = rows[order], moment[order]
    first = np.searchsorted(moment, ballots.proposition[rows] * STRIDE)
    start, stop = np.searchsorted(moment, moment - REACH), np.searchsorted(moment, moment + REACH, "right")
    earlier, around = (start - first).clip(1), stop - start
    running = np.append(0, ballots.value[rows].cumsum())
    before = (running[start] - running[first]) / earlier
    shift, gap = (running[stop] - running[start]) / around - before, ballots.value[rows] - before
    sudden = around * (moment - moment[first]) >= SPEEDUP * earlier * 2 * REACH
    large = np.abs(shift) > np.maximum(apart, SIGMAS * np.sqrt(noise * (1 / earlier + 1 / around)))
    surge = (earlier >= FEWEST_EARLIER) & (around >= FEWEST) & sudden & large
    found[rows] = gap * (surge & (gap * np.sign(shift) > apart))
    return found
