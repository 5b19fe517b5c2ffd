"""Orders propositions by how much a verdict on each would teach or change."""

import numpy as np

from tribe_trust.core.columns import Floats
from tribe_trust.core.facts import Shard
from tribe_trust.core.method import Conclusion, Frame, State


def priority(frame: Frame, state: State, shard: Shard, conclusion: Conclusion) -> Floats:
    """Higher first. It is 0 for a proposition that is settled or has no opinions."""
    opinions = np.bincount(shard.opinions.proposition, minlength=shard.propositions)
    doubt = conclusion.uncertainty if frame.scale else 1 - conclusion.distribution.max(1)
    worth: Floats = doubt * np.log1p(opinions)
    worth[shard.verdicts.proposition] = 0
    return worth
