"""Finds when an adviser's success last changed, by a likelihood-ratio scan (Hinkley and Hinkley 1970).

For each boundary between windows, G is twice the log-likelihood that two binomial rates gain over one. It is
divided by the design effect of people who report several times (Rao and Scott 1981). The largest G is a
change if it passes THRESHOLD, and the scan then repeats on the windows after it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, xlogy

from consuasor_advice.core.arrays import totals
from consuasor_advice.core.experiences import DAY, Experiences
from consuasor_advice.core.funnel import Progress
from tribe_trust.common.columns import Floats, Ints

WINDOW_SECONDS = 30 * DAY
WINDOWS_A_YEAR = 12
# Older advice is taken as one window.
WINDOWS = 3 * WINDOWS_A_YEAR
# The share of steady advisers that may get any warning in a year. In each of its windows, any boundary of
# the year before may be blamed.
FALSE_ALARMS = 0.05
THRESHOLD = chdtri(1, FALSE_ALARMS / WINDOWS_A_YEAR**2)


class Changes(NamedTuple):
    """For each adviser, "better", "worse" or "steady" in the last year, `since` when, and the rate `before`.

    `relevance` is each experience's bearing on the present. `moments` has, for each adviser who has ever
    changed, the time of the first advice after their last change.
    """

    trend: NDArray[np.str_]
    since: Floats
    before: Floats
    relevance: Floats
    moments: dict[str, float]


def find_changes(progress: Progress, unfaded: Floats) -> Changes:
    """`unfaded` is each experience's weight, whatever its age."""
    past = progress.past
    success, weight = progress.expected(unfaded), unfaded * progress.observed(0)
    time = np.nan_to_num(np.fmin(past.time, past.latest), nan=past.latest)
    window = (time // WINDOW_SECONDS).astype(np.intp)
    count, first = len(past.advisers), int(window.max(initial=0)) - WINDOWS + 1
    column = np.maximum(window - first, 0)
    cell = past.adviser * WINDOWS + column
    size, hits = (totals(cell, each, count * WINDOWS) for each in (weight, weight * success))
    design_effect = _design_effect(past, cell, success - _rate(hits, size)[cell], weight, hits, size)
    size, hits = size.reshape(-1, WINDOWS), hits.reshape(-1, WINDOWS)
    start, before, after = _scan(hits, size, design_effect)

    recent = start >= WINDOWS - WINDOWS_A_YEAR
    last = WINDOWS - 1 - (size[:, ::-1] > 0).argmax(1)
    # One who has changed lately may be changing still, so each window counts twice the one before it.
    halvings = recent[past.adviser] * np.maximum(last[past.adviser] - column, 0)
    moments = {}
    for adviser in np.flatnonzero(start).tolist():
        own = np.flatnonzero(past.adviser == adviser)
        above = np.sign(before[adviser] - after[adviser]) * (success[own] - (before + after)[adviser] / 2)
        # The change may lie anywhere in the windows on either side of the boundary.
        earlier = column[own][column[own] < start[adviser]].max()
        near = (column[own] >= earlier) & (column[own] <= start[adviser])
        moments[past.advisers[adviser]] = _turning_point(time[own][near], (weight[own] * above)[near])
    return Changes(
        np.where(recent, np.where(after > before, "better", "worse"), "steady"),
        np.where(recent, (start + first) * float(WINDOW_SECONDS), np.nan),
        np.where(recent, before, np.nan),
        (column >= start[past.adviser]) * 0.5**halvings,
        moments,
    )


def _scan(hits: Floats, size: Floats, design_effect: Floats) -> tuple[Ints, Floats, Floats]:
    """From advisers × windows: the first window since each one's last change, and the rates around it.

    An adviser who has never changed has window 0, and rates of NaN.
    """
    count = len(hits)
    start = np.zeros(count, np.intp)
    before, after = np.full((2, count), np.nan)
    scanned = np.arange(count)
    while len(scanned):
        current = np.arange(WINDOWS) >= start[scanned, None]
        early_hits, early_size = ((each[scanned] * current).cumsum(1) for each in (hits, size))
        late_hits, late_size = early_hits[:, -1:] - early_hits, early_size[:, -1:] - early_size
        fit = _log_likelihood(early_hits, early_size) + _log_likelihood(late_hits, late_size)
        # Nothing comes after the last boundary, so its fit is that of a single rate.
        statistic = 2 * (fit - fit[:, -1:]) / design_effect[scanned, None]
        changed = np.flatnonzero(statistic.max(1) > THRESHOLD)
        # Boundaries with only empty windows between them tie, and the last of them is taken.
        boundary = WINDOWS - 1 - statistic[changed, ::-1].argmax(1)
        scanned = scanned[changed]
        start[scanned] = boundary + 1
        before[scanned] = _rate(early_hits[changed, boundary], early_size[changed, boundary])
        after[scanned] = _rate(late_hits[changed, boundary], late_size[changed, boundary])
    return start, before, after


def _turning_point(time: Floats, like_before: Floats) -> float:
    """The time that has most of `like_before` before it, which is where its cumulative sum peaks."""
    times, at = np.unique(time, return_inverse=True)
    return float(times[1 + np.bincount(at, like_before).cumsum()[:-1].argmax()])


def _design_effect(
    past: Experiences, cell: Ints, residual: Floats, weight: Floats, hits: Floats, size: Floats
) -> Floats:
    """How much more an adviser's results vary, person by person within a window, than independent ones."""
    count, people = len(past.advisers), max(len(past.advisees), 1)
    clusters, cluster = np.unique(cell * people + past.advisee, return_inverse=True)
    cluster_residuals = totals(cluster, weight * residual, len(clusters))
    seen = totals(clusters // people // WINDOWS, cluster_residuals**2, count)
    independent = (hits * (1 - _rate(hits, size))).reshape(-1, WINDOWS).sum(1)
    return np.asarray(np.maximum(seen / np.maximum(independent, 1), 1))


def _rate(hits: Floats, size: Floats) -> Floats:
    return np.asarray(hits / np.maximum(size, 1e-9)).clip(0, 1)


def _log_likelihood(hits: Floats, size: Floats) -> Floats:
    rate = _rate(hits, size)
    return np.asarray(size * (xlogy(rate, rate) + xlogy(1 - rate, 1 - rate)))
