"""Overall records: of everyone, and of each offer's adviser, advisee and goal."""

from typing import NamedTuple

import numpy as np

from consuasor_advice.core.adaptive import cells as c
from consuasor_advice.core.adaptive.estimates import Estimate
from tribe_trust.common.columns import Floats

RECORD_STRENGTH = 8
# Before any experience: people mostly do as advised, a plan is as likely to work as not, and idling never is.
FIRST_STRENGTH = 2
FIRST_KEPT = 0.8
FIRST_SUCCESS = 0.5


class Records(NamedTuple):
    """One row of sums for each offer."""

    everyone: Floats
    adviser: Floats
    advisee: Floats
    goal: Floats

    def drops(self, stage: int) -> Estimate:
        """When the plan is not kept, how often nothing takes its place."""
        estimate, column = Estimate.of(0.5, len(self.advisee)), stage * c.STAGE
        for record, strength in ((self.everyone, FIRST_STRENGTH), (self.advisee, RECORD_STRENGTH)):
            lapses = np.maximum(record[:, column + c.ASKED] - record[:, column + c.KEPT], 0)
            estimate = estimate.pooled(record[:, column + c.DROPPED], lapses, strength)
        return estimate


def idle_success(everyone: Floats, own: Floats) -> Estimate:
    """How close people come to their goal by doing nothing."""
    estimate = overall(everyone, c.IDLE_SUCCESS, c.IDLE, 0)
    return estimate.pooled(own[:, c.IDLE_SUCCESS], own[:, c.IDLE], RECORD_STRENGTH)


def overall(everyone: Floats, hits: int, weight: int, first: float) -> Estimate:
    return Estimate.of(first, len(everyone)).pooled(everyone[:, hits], everyone[:, weight], FIRST_STRENGTH)


def usual_rate(everyone: Floats, stage: int) -> Estimate:
    return overall(everyone, stage * c.STAGE + c.KEPT, stage * c.STAGE + c.ASKED, FIRST_KEPT)


def usual_success(everyone: Floats) -> Estimate:
    return overall(everyone, c.DONE_SUCCESS, c.DONE, FIRST_SUCCESS)
