"""For each of some opinions, sums over those of them that came on the same proposition within a window."""

import numpy as np

from tribe_trust.common.columns import Floats, Ints, stable_order
from tribe_trust.core.arrays.sums import sums
from tribe_trust.core.constants import DAY

REACH = DAY  # before and after an opinion
STRIDE = 1 << 35  # more seconds than any time, to keep propositions apart in one sort


class Lifetime:
    """Sums over the rows that share a key, whenever they came."""

    def __init__(self, keys: Ints) -> None:
        self._keys = keys

    def within(self, amounts: Floats) -> Floats:
        return sums(self._keys, amounts, 0)[self._keys]

    def before(self, amounts: Floats) -> Floats:
        return np.zeros(len(amounts))


class Around:
    """Sums over the rows that share a key and came within REACH, or before that. Untimed rows get 0."""

    def __init__(self, keys: Ints, time: Floats) -> None:
        timed = np.flatnonzero(~np.isnan(time))
        moments = keys[timed] * STRIDE + time[timed].astype(np.intp) + REACH
        order = stable_order(moments)
        self._rows, moments = timed[order], moments[order]
        counts = np.bincount(keys[timed])
        self._first = (counts.cumsum() - counts).repeat(counts)
        self._start = np.searchsorted(moments, moments - REACH)
        self._stop = np.searchsorted(moments, moments + REACH, "right")

    def within(self, amounts: Floats) -> Floats:
        return self._between(amounts, self._start, self._stop)

    def before(self, amounts: Floats) -> Floats:
        return self._between(amounts, self._first, self._start)

    def _between(self, amounts: Floats, start: Ints, stop: Ints) -> Floats:
        running, found = np.zeros(len(self._rows) + 1), np.zeros(len(amounts))
        np.cumsum(amounts[self._rows], out=running[1:])
        found[self._rows] = running[stop] - running[start]
        return found
