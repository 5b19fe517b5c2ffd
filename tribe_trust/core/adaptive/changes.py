"""Finds propositions whose newest ratings differ from the rest by more than chance would give.

    z = (the recent mean - the whole mean) / sqrt(noise * Σ (recent share - whole share)² + WOBBLE²)

The recent ratings on the side of the shift are its witnesses. Those of a real change are independent, so
one is `staged` if they saw over FAVOUR times as many other changes as raters usually do, by a Poisson test.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, pdtrc

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import Ballots, ratio
from tribe_trust.core.adaptive.records import fading


@dataclass(frozen=True)
class Changes:
    """By rating: its `age`, the share of it that is `recent`, and whether it is a `witness` of a change."""

    age: Floats
    recent: Floats
    witness: Bools

    def staged(self, block: Ballots, witnessed: Floats, usually: Floats) -> Bools:
        """By proposition, from how many changes each source witnessed, and how many one as active would."""
        elsewhere = block.total((witnessed[block.source] - 1).clip(0) * self.witness)
        expected = constants.FAVOUR * block.total(usually[block.source] * self.witness)
        chance: Floats = np.where(elsewhere > 0, pdtrc(elsewhere - 1, expected), 1)
        return chance < constants.FALSE_ALARM


def ages_of(block: Ballots, votes: Floats) -> Floats:
    """Each opinion's age, from the newest that counts on its proposition."""
    newest, time = np.full(block.size, np.nan), np.nan if block.time is None else block.time
    np.fmax.at(newest, block.proposition, np.where(votes > constants.BURST_VOTES, time, np.nan))
    age: Floats = newest[block.proposition] - time
    return age


def find_changes(block: Ballots, votes: Floats, value: Floats, noise: float) -> Changes:
    age, where, oldest = ages_of(block, votes), block.proposition, np.zeros(block.size)
    counts = votes > constants.BURST_VOTES
    np.fmax.at(oldest, where, age * counts)
    recent = fading(ratio(age, oldest[where]), constants.RECENT)
    whole, lately = (ratio(part, block.total(part)[where]) for part in (votes, votes * recent))
    shift, spread = block.total((lately - whole) * value), block.total((lately - whole) ** 2)
    changed = np.abs(shift) > -ndtri(constants.FALSE_ALARM / 2) * np.sqrt(
        noise * spread + constants.WOBBLE**2
    )
    along = (value - block.total(whole * value)[where]) * shift[where] > 0
    return Changes(age, recent, changed[where] & (lately > whole) & along & counts)
