"""Notices a source that built a good record and then turned. Fading alone would take years to."""

import numpy as np
from scipy.special import expit

from tribe_trust.common.columns import Floats
from tribe_trust.core.adaptive.ballots import Ballots, ratio, sums
from tribe_trust.core.adaptive.census import fading
from tribe_trust.core.method import Arrays, Frame

RECENT = 1 / 16  # the half-life of a source's recent record, as a share of the whole record's span
TURNED = 0.3  # the accuracy of a source that has turned, as a share of its former accuracy
PROOF = 5.0  # log odds


def survey(frame: Frame, scratch: Arrays, ballots: Ballots) -> Arrays:
    source, weight = ballots.source[ballots.judged], np.zeros(len(ballots.judged))
    if ballots.time is not None:
        age, span = scratch["last_judged"][source] - ballots.time[ballots.judged], scratch["span"][source]
        weight = fading(ratio(age, span), RECENT, 0) * ((span > 0) & ~np.isnan(age))
    return {"recent": sums(2 * source + ballots.hit, weight, 2 * len(frame.roster)).reshape(-1, 2)}


def chance_of_turning(scratch: Arrays, totals: Arrays) -> Floats:
    """How far the latest verdicts are from what the source's whole record would lead one to expect."""
    misses, hits = totals["recent"].T
    usual = (scratch["hits"] + 1) / (scratch["hits"] + scratch["misses"] + 2)
    odds = hits * np.log(TURNED) + misses * np.log((1 - TURNED * usual) / (1 - usual))
    return np.where(odds > PROOF / 2, expit(odds - PROOF), 0)
