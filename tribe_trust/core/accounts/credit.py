"""Credit is the length of a source's good record, in opinions. It says how cheaply the account was made.

Accounts fall into three ranks by their credit: new, unproven and established. Past the last they are proven.
An account leaves a rank by degrees, from the rank's limit to twice that, so it can be partly in two.
"""

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.facts import Roster

NEW, UNPROVEN, ESTABLISHED = range(3)
LIMITS = np.array([1.5, 6.0, 24.0])
# The least credit with which an account is wholly established, and wholly proven.
FULLY_ESTABLISHED, FULLY_PROVEN = 2 * LIMITS[UNPROVEN], 2 * LIMITS[ESTABLISHED]


def above(credit: Floats) -> Floats:
    """By rank, and then as `credit` is: how far an account has risen above that rank."""
    risen: Floats = (credit / LIMITS[:, None] - 1).clip(0, 1)
    return risen


def within(risen: Floats) -> Floats:
    """From `above`: how far an account is in each rank."""
    inside: Floats = -np.diff(risen, axis=0, prepend=1)
    return inside


def with_standing(roster: Roster, credit: Floats) -> Floats:
    """Vouching and clearing count at once, without a refit. Anyone can speak as the anonymous source."""
    return np.where(roster.above_suspicion, FULLY_PROVEN, credit * ~roster.anonymous)


def behind(block: Ballots, roster: Roster, credit: Floats) -> Floats:
    """The credit behind each opinion. One that the host vouches for counts as a proven member's."""
    found = with_standing(roster, credit)[block.source]
    return found if block.vouched is None else np.where(block.vouched, FULLY_PROVEN, found)
