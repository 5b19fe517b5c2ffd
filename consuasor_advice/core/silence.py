"""How far silence counts as failure, learned from how long news takes.

Let h(a) be the share of advice of age a whose stage has been reported, and H the level at which h flattens
out. Ages and whether news has come are current-status data, so h is their isotonic regression (Groeneboom
and Wellner 1992). At age a the share F = h(a) / H of all news is in. Counting a silent row as a failure of
weight

    (1 − H) · F / (1 − H · F)

holds the failures that are never reported to that same share, so rates are unbiased at every age.

A site may report only the first stage, or begin to report a later one at any time. So silence about a later
stage counts only for advice given since the first that has such news, and only as far as that news bears it
out: after k reports, silence cannot take the stage's rate below (2/3)ᵏ.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from consuasor_advice.columns import STAGES
from consuasor_advice.core.experiences import DAY, NONE, Experiences
from tribe_trust.common.columns import BLANK, Bools, Floats

# What is left, at least, of a later stage's rate after one more report of it.
LEFT_BY_A_REPORT = 2 / 3


class Silence(NamedTuple):
    """The weight of silence about one stage: `weights` at `ages`, and `untimed` for a row without a time.

    It applies to advice given `since` a time, and is scaled by `share`, which is 0 if the stage is never
    reported and 1 once it has been reported often enough.
    """

    ages: Floats
    weights: Floats
    untimed: float
    since: float = -math.inf
    share: float = 1

    def of(self, time: Floats, expired: Bools, now: float) -> Floats:
        step = np.maximum(np.searchsorted(self.ages, now - time, "right") - 1, 0)
        weights = np.where(expired, 1, np.where(np.isnan(time), self.untimed, self.weights[step]))
        return np.asarray(weights * ~(time < self.since) * self.share)


def learn_silence(past: Experiences, now: float, *, expires: bool = True) -> list[Silence]:
    """For each stage. If advice never `expires`, silence counts only where no failure is ever reported."""
    implied, known = past.implied(), past.stages_known()
    found: list[Silence] = []
    # The rows that have not failed at an earlier stage.
    asked = np.ones(len(past), bool)
    for number, stage in enumerate(STAGES):
        reported = getattr(implied, stage)
        due, has_news = asked & (known >= number), asked & (known > number)
        is_later_stage, since = number > 0, -math.inf
        if is_later_stage and has_news.any():
            since = float(np.nan_to_num(past.time[has_news], nan=0).min())
        due &= ~(past.time < since)
        # A site that skips this stage reports its failures at a later one.
        failed = np.where(getattr(past, stage) == BLANK, implied.outcome, reported) == NONE
        reports_failures = bool(failed[due].any())
        timed = due & ~np.isnan(past.time) & (expires or not reports_failures)
        ages, weights = _curve(now - past.time[timed], has_news[timed])
        if reports_failures:
            # Here silence is more likely to be a wait, and ages within a day cannot show otherwise.
            weights[ages < ages[0] + DAY] = 0
        silence = Silence(ages, weights, float(has_news.any() and not reports_failures), since)
        if is_later_stage and due.any():
            silent = due & ~has_news
            failures = float(silence.of(past.time[silent], past.expired[silent], now).sum())
            silence = silence._replace(share=_borne_out(failures, int(has_news.sum())))
        elif is_later_stage and not found[-1].share:
            silence = silence._replace(share=0)
        found.append(silence)
        asked &= reported != NONE
    return found


def silence_weights(silences: list[Silence], past: Experiences, now: float) -> Floats:
    """How far each row counts as ended: 1 if it is complete."""
    weights, known = np.ones(len(past)), past.stages_known()
    for number, silence in enumerate(silences):
        rows = known == number
        weights[rows] = silence.of(past.time[rows], past.expired[rows], now)
    return weights


def _borne_out(failures: float, reports: int) -> float:
    """The share of so many silent failures that may count, beside so many reports."""
    if not reports:
        return 0
    rate, least = (reports + 1) / (reports + 1 + failures), LEFT_BY_A_REPORT**reports
    return 1 if rate >= least else (reports + 1) * (1 / least - 1) / failures


def _curve(age: Floats, has_news: Bools) -> tuple[Floats, Floats]:
    """The ages at which the weight of silence steps, and the weight from each of them on."""
    if not has_news.any():
        return np.zeros(1), np.zeros(1)
    bins = np.ceil(np.sqrt(len(age)))
    starts = np.unique(np.quantile(age, np.arange(0, 1, 1 / bins), method="lower"))
    step = np.searchsorted(starts, age, "right") - 1
    rows = np.bincount(step)
    share = isotonic_regression(np.bincount(step, has_news) / rows, weights=rows).x
    # An isotonic regression overshoots at its end, so the level is that of the oldest quarter.
    level = max(has_news[age >= np.quantile(age, 0.75)].mean(), has_news.mean())
    arrived = np.minimum(share / level, 1)
    return starts, (1 - level) * arrived / np.maximum(1 - level * arrived, np.finfo(float).tiny)
