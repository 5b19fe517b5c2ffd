"""The share of a proposition's votes that are in favour.

score = (up + a) / (up + down + a + b), where Beta(a, b) is fitted to the topic's propositions
low, high: of Beta(up + 2, down + 2), so that each proposition has to earn its `low`
"""

import numpy as np
from scipy.special import betaincinv, betaln, logsumexp

from tribe_trust.common.columns import Floats
from tribe_trust.core.arrays.sums import softmax
from tribe_trust.core.degrees import significance
from tribe_trust.core.model import COVERAGE

EVEN_PRIOR = np.array([2.0, 2.0])
# The priors to choose from. None expects a proposition to be disliked, so that one without votes is not.
PRIOR_SHARES, PRIOR_VOTES = np.arange(0.5, 1, 0.05), 2.0 ** np.arange(0, 5.5, 0.5)


def learn_prior(up: Floats, down: Floats) -> Floats:
    """The posterior mean of (a, b), as far as that beats the even prior. Likes alone say nothing of it."""
    counts, times = np.unique(np.rint(up + 1e-6) + 1j * np.rint(down + 1e-6), return_counts=True)
    if not counts.imag.any():
        return EVEN_PRIOR
    a, b = priors = np.column_stack(
        [EVEN_PRIOR, [np.outer(share, PRIOR_VOTES).ravel() for share in (PRIOR_SHARES, 1 - PRIOR_SHARES)]]
    )[:, :, None]
    odds = (betaln(a + counts.real, b + counts.imag) - betaln(a, b)) @ times
    belief = significance(logsumexp(odds[1:], b=1 / (len(odds) - 1)) - odds[0])
    prior: Floats = EVEN_PRIOR + belief * (priors[:, 1:, 0] @ softmax(odds[1:]) - EVEN_PRIOR)
    return prior


def share_of(up: Floats, down: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """The score and its interval. Counts repeat, so each pair is worked out once."""
    counts, place = np.unique(up + 1j * down.clip(0), return_inverse=True)
    yes, no = counts.real + EVEN_PRIOR[0], counts.imag + EVEN_PRIOR[1]
    interval = betaincinv(yes[:, None], no[:, None], [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    even = yes / (yes + no)
    lift = (counts.real + prior[0]) / (counts.real + counts.imag + prior.sum()) - even
    # The topic's good name lifts nothing that is disliked, nor what has no vote that counts.
    lift = np.minimum(lift, lift * (1 + yes - no).clip(0, 1)) * (counts.real + counts.imag).clip(0, 1)
    score = even + lift
    interval = np.stack([np.minimum(interval[:, 0], score), np.maximum(interval[:, 1], score)], 1)
    return score[place], interval[place]
