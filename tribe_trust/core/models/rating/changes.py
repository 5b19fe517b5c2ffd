"""Lets old ratings fade fast where a thing has changed for good.

    z = (the recent mean - the whole mean) / sqrt(noise * Σ (recent share - whole share)² + WOBBLE²)

The recent ratings on the side of the shift are its witnesses. A change is believed by degrees: as z passes
chance, as its witnesses come to span LASTING, and unless they saw far more other changes than raters usually
do, as shills would.
"""

import numpy as np
from scipy.special import log_ndtr

from tribe_trust.common.columns import Floats
from tribe_trust.core.accounts.records import fading
from tribe_trust.core.arrays.sums import ratio
from tribe_trust.core.constants import DAY, SLACK
from tribe_trust.core.degrees import between, beyond_chance, poisson_surprise, significance
from tribe_trust.core.models.rating.estimates import SLIGHT, Rated

# The half-life of a changed proposition's ratings, as a share of their span.
RECENT = 0.125
# How far a score wanders with nothing changed, as a share of the scale.
WOBBLE = 0.025
LASTING = 30 * DAY


class Change:
    """By rating: its `age`, and how far it is a `witness` of a change."""

    def __init__(self, rated: Rated, noise: float) -> None:
        block, votes, value = rated
        self.block = block
        self.age = block.ages(votes > SLIGHT)
        where, oldest = block.proposition, np.zeros(block.size)
        np.fmax.at(oldest, where, self.age * (votes > SLIGHT))
        self._recent = fading(ratio(self.age, oldest[where]), RECENT)
        whole, lately = (ratio(part, block.beside(part)) for part in (votes, votes * self._recent))
        shift, spread = block.total((lately - whole) * value), block.total((lately - whole) ** 2)
        z = np.abs(shift) / np.sqrt(noise * spread + WOBBLE**2)
        self._belief = beyond_chance(-np.log(2) - log_ndtr(-z))
        self.witness = np.zeros(len(block))
        if self._belief.any():
            along = ((value - block.beside(whole * value)) * np.sign(shift)[where]).clip(0)
            witness = votes.clip(max=1) * ((lately > whole) & (along > 0))
            self.witness = witness * self._belief[where]
            self._belief *= between(self._duration(witness * along**2), 0, LASTING)

    def _duration(self, witness: Floats) -> Floats:
        """The time that the witnesses would span if they came evenly. One stray rating adds little."""
        block, age = self.block, np.nan_to_num(self.age)
        middle = ratio(block.beside(witness * age), block.beside(witness))
        return 4 * ratio(block.total(witness * np.abs(age - middle)), block.total(witness))

    def genuine(self, witnessed: Floats, usually: Floats) -> Floats:
        """By proposition, from how many changes each source witnessed, and how many one as active would."""
        block = self.block
        elsewhere = block.total((witnessed[block.source] - self.witness).clip(0) * self.witness)
        surprise = poisson_surprise(elsewhere, SLACK * block.total(usually[block.source] * self.witness))
        return 1 - significance(surprise)

    def left(self, witnessed: Floats, usually: Floats) -> Floats:
        """The share of each rating's weight that the change leaves."""
        if not self._belief.any():
            return np.ones(len(self.block))
        belief = self._belief * self.genuine(witnessed, usually)
        left: Floats = self._recent ** belief[self.block.proposition]
        return left
