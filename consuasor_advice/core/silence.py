"""How far silence counts as failure, learned from how long news takes.

Let h(a) be the share of advice of age a whose stage has been reported, and H the level at which h flattens
out. Ages and whether news has come are current-status data, so h is their isotonic regression (Groeneboom
and Wellner 1992). At age a the share F = h(a) / H of all news is in. Counting a silent row as a failure of
weight

    (1 − H) · F / (1 − H · F)

holds the failures that are never reported to that same share, so rates are unbiased at every age.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from consuasor_advice.core.experiences import DAY, NONE, STAGES, Experiences
from tribe_trust.common.columns import BLANK, Bools, Floats


class Silence(NamedTuple):
    """The weight of silence about one stage: `weights` at `ages`, and `untimed` for a row without a time."""

    ages: Floats
    weights: Floats
    untimed: float


def learn_silence(past: Experiences, now: float, *, expires: bool = True) -> list[Silence]:
    """For each stage. If advice never `expires`, silence counts only where no failure is ever reported."""
    implied, known, found = past.implied(), past.stages_known(), []
    asked = np.ones(len(past), bool)
    for number, stage in enumerate(STAGES):
        reported = getattr(implied, stage)
        due = asked & (known >= number)
        # A site that skips this stage reports its failures at a later one.
        failed = np.where(getattr(past, stage) == BLANK, implied.outcome, reported) == NONE
        reports_failures = bool(failed[due].any())
        age, heard = now - past.time[due], known[due] > number
        timed = ~np.isnan(age) & (expires or not reports_failures)
        ages, weights = _curve(age[timed], heard[timed])
        if reports_failures:
            # Here silence is more likely to be a wait, and ages within a day cannot show otherwise.
            weights[ages < ages[0] + DAY] = 0
        found.append(Silence(ages, weights, float(heard.any() and not reports_failures)))
        asked &= reported != NONE
    return found


def silence_weights(silences: list[Silence], past: Experiences, now: float) -> Floats:
    """How far each row counts as ended: 1 if it is complete or has expired."""
    weights, known = np.ones(len(past)), past.stages_known()
    for number, (ages, curve, untimed) in enumerate(silences):
        rows = (known == number) & ~past.expired
        age = now - past.time[rows]
        step = np.maximum(np.searchsorted(ages, age, "right") - 1, 0)
        weights[rows] = np.where(np.isnan(age), untimed, curve[step])
    return weights


def _curve(age: Floats, heard: Bools) -> tuple[Floats, Floats]:
    if not heard.any():
        return np.zeros(1), np.zeros(1)
    starts = np.unique(np.quantile(age, np.arange(0, 1, 1 / np.ceil(np.sqrt(len(age)))), method="lower"))
    step = np.searchsorted(starts, age, "right") - 1
    rows = np.bincount(step)
    share = isotonic_regression(np.bincount(step, heard) / rows, weights=rows).x
    # An isotonic regression overshoots at its end, so the level is that of the oldest quarter.
    level = max(heard[age >= np.quantile(age, 0.75)].mean(), heard.mean())
    arrived = np.minimum(share / level, 1)
    return starts, (1 - level) * arrived / np.maximum(1 - level * arrived, np.finfo(float).tiny)
