"""A tier follows days of good participation, so it cannot be rushed. Hosts gate features on it.

A day counts up to 1, by how well the source's opinions and works of that day turned out. A bad day counts
against it. The top tier takes days beside long-standing members, or opinions that verdicts bore out.
"""

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.facts import Roster
from tribe_trust.core.model import Arrays

# The days that the tiers 1, 2 and 3 take.
TIER_DAYS = np.array([2.0, 8.0, 32.0])
TOP = len(TIER_DAYS)


def tier_columns(roster: Roster, good_days: Floats, witnessed_days: Floats) -> Arrays:
    good_days = (good_days * ~roster.anonymous * ~roster.banned).round(6)
    counted = np.stack([good_days, good_days, np.minimum(good_days, witnessed_days.round(6))])
    missing = TIER_DAYS[:, None] - counted
    tier = np.where(roster.vouched & ~roster.banned, TOP, (missing <= 0).sum(0))
    next_takes = missing[tier.clip(max=TOP - 1), np.arange(len(tier))]
    return {
        "tier": tier,
        "good_days": good_days,
        "days_to_next_tier": np.where(tier == TOP, np.nan, next_takes),
    }
