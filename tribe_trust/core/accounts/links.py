"""Accounts that share an identifier, such as a device or a card.

A few accounts that share one are taken for one person. Many may be a campus or a carrier, so they are taken
for one only where far more of them agree on a proposition than of everyone else.
"""

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.arrays.sums import ratio
from tribe_trust.core.constants import SLACK
from tribe_trust.core.degrees import past

# An identifier is rare up to this many accounts, and common from twice as many.
RARE = 6.0
# The share of a crowd that may agree on one proposition, beyond what the others' turnout explains.
TURNOUT = 0.25


def belief(size: Floats, together: Floats, others: Floats, sources: float) -> Floats:
    """By opinion: of `size` linked accounts, `together` give its answer, and so do `others` of the rest."""
    usual = ratio(others, sources - size)
    return np.maximum(1 - past(size, RARE), past(ratio(together, size), TURNOUT + SLACK * usual))
