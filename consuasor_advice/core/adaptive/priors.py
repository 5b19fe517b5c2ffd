"""Puts the site's own scores, whatever their scale, and the order of its lists on one footing."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from consuasor_advice.core.experiences import Experiences, Offers
from tribe_trust.common.columns import Floats

QUANTILES = (np.arange(20) + 0.5) / 20
# The order of a list counts half after this many experiences, so that a site's very first reports show.
FIRST_REPORTS = 30


class PriorScale(NamedTuple):
    """The `quantiles` of the priors, and their normal `scores`. Both are empty if no two priors differ.

    `usual_place` and `usual_position` are means of logarithms, and NaN if no experience has one.
    """

    quantiles: Floats
    scores: Floats
    usual_place: float
    experiences: int
    usual_position: float

    @classmethod
    def of(cls, offers: Offers) -> "PriorScale":
        priors = offers.prior[~np.isnan(offers.prior)]
        usual = _mean_of_known(_log_places(offers)), len(offers), _mean_of_known(_log_positions(offers))
        if not len(priors) or priors.min() == priors.max():
            return cls(np.zeros(0), np.zeros(0), *usual)
        quantiles = np.quantile(priors, QUANTILES)
        if quantiles[0] == quantiles[-1]:
            quantiles[[0, -1]] = priors.min(), priors.max()
        distinct, tie = np.unique(quantiles, return_inverse=True)
        return cls(distinct, np.bincount(tie, ndtri(QUANTILES)) / np.bincount(tie), *usual)

    def or_else(self, other: "PriorScale") -> "PriorScale":
        """With what this scale has never seen taken from the other."""
        scale = self
        if np.isnan(self.usual_place):
            scale = scale._replace(usual_place=other.usual_place)
        if not len(self.quantiles):
            scale = scale._replace(quantiles=other.quantiles, scores=other.scores)
        return scale

    def covariates(self, offers: Offers) -> Floats:
        """Rows × (the prior's normal score, and without a prior −ln(place)). What is not known is 0."""
        scores = np.zeros(len(offers))
        if len(self.quantiles):
            low, high = self.quantiles[[0, -1]]
            # Most offers score below all that were shown, so the scale goes on past its ends, ever flatter.
            with np.errstate(over="ignore"):
                beyond = np.nan_to_num((offers.prior - offers.prior.clip(low, high)) / (high - low))
            tails = np.arcsinh(beyond) * (self.scores[-1] - self.scores[0])
            scores = np.interp(offers.prior, self.quantiles, self.scores) + tails
        higher = self.usual_place - _log_places(offers)
        order = higher * self.experiences / (self.experiences + FIRST_REPORTS)
        return np.asarray(np.nan_to_num(np.column_stack([scores, order])))

    def prominence(self, offers: Offers) -> Floats:
        """How much higher than usual each was shown. An offer that is still to be shown is at 0."""
        return np.nan_to_num(self.usual_position - _log_positions(offers))


def _mean_of_known(numbers: Floats) -> float:
    known = numbers[~np.isnan(numbers)]
    return float(known.mean()) if len(known) else np.nan


def _log_positions(offers: Offers) -> Floats:
    return np.log(offers.position) if isinstance(offers, Experiences) else np.full(len(offers), np.nan)


def _log_places(offers: Offers) -> Floats:
    """NaN for an offer that has a prior, which says more than its place."""
    return np.where(np.isnan(offers.prior), np.log(offers.place), np.nan)
