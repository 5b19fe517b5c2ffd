"""Orders propositions by how much a verdict on each would teach or change."""

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.facts import Shard
from tribe_trust.core.method import Conclusion, Frame, State


def priority(frame: Frame, state: State, shard: Shard, conclusion: Conclusion) -> Floats:
    """Higher first. It is 0 for a proposition that is settled or has no opinions that count.

    On a choice it is the chance that the answer is wrong, raised by the number of sources that the
    verdict would judge. On a scale it is the interval's width: how far a verdict may move the score.
    """
    heard = shard.opinions.proposition[~frame.roster.banned[shard.opinions.source]]
    voters = np.bincount(heard, minlength=shard.propositions)
    worth: Floats
    if conclusion.interval is None:
        worth = (1 - conclusion.distribution.max(1)) * np.log1p(voters)
    else:
        worth = (conclusion.interval[:, 2] - conclusion.interval[:, 1]) * (voters > 0)
    worth[shard.verdicts.proposition] = 0
    return worth
