"""Adds up the votes on a topic where one answer is right, and says whether that is safe to act on."""

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.arrays.sums import ratio
from tribe_trust.core.model import CONTESTED, DECIDED, INSUFFICIENT, SURE, Conclusion
from tribe_trust.core.models.choice import odds
from tribe_trust.core.models.choice.state import ChoiceNorms, ChoiceState
from tribe_trust.core.weights import Weights

# What `decided` promises: this many votes, and against a CROWD of others a MAJORITY to one.
ENOUGH_VOTES = 1.5
CROWD = 7.0
MAJORITY = 2
FAINT = 0.02  # votes

Cells = tuple[Ints, Ints]


def conclude(weights: Weights, state: ChoiceState, explain: bool) -> Conclusion:
    block, uncapped = weights.block, weights.kept
    sources, topic, source, unit = state.sources, state.topic, block.source, odds.one_vote(block.answers)
    weights.cap_ranks()
    votes = weights.votes
    if (spare := (FAINT - block.total(votes)).clip(0)).any():
        # With nothing else to go on, sources that have done no wrong of their own are voiced, faintly.
        blameless = sources.blameless[source] * block.eligible * block.strength
        votes += blameless * (spare / block.total(blameless).clip(1))[block.proposition]
    tally = block.tally(votes)
    total = tally.sum(0)
    belief = odds.tempered(odds.scores(unit * tally, topic.base, topic.lift), unit * total, topic.patience)

    # Weight that was learned from agreement is circular, so the answer must also win without it.
    verified = sources.verified[source] * uncapped / unit
    plain, best = block.tally(verified), (belief.argmax(0), np.arange(block.size))
    voiced, (backing, against) = plain.sum(0), _contest(plain, best)
    divided = (against >= CROWD) & (backing < MAJORITY * against)
    disputed = np.zeros(block.size)
    if topic.rivalry:
        second = block.tally(verified * sources.camp[source])
        disputed, split = _doubt(belief, best, [plain - second, second], topic)
        divided |= split
    decided = (total >= ENOUGH_VOTES) & (voiced >= 1) & (belief[best] >= SURE) & ~divided
    divided |= (voiced >= ENOUGH_VOTES) & (backing < SURE * voiced)

    opinions = {}
    if explain:
        nothing = weights.reliability == 0
        weights.cut("newcomer", ~(nothing & (sources.blameless & ~sources.known)[source]))
        weights.cut("unreliable", ~nothing)
        opinions = weights.explained(unit * votes)
    return Conclusion(
        distribution=belief.T,
        uncertainty=1 / (1 + total),
        status=np.where(decided, DECIDED, np.where(divided, CONTESTED, INSUFFICIENT)),
        disputed=disputed,
        opinions=opinions,
    )


def _contest(tally: Floats, best: Cells) -> tuple[Floats, Floats]:
    """The weight behind the best answer, and behind its strongest opponent."""
    others = tally.copy()
    others[best] = 0
    return tally[best], others.max(0)


def _doubt(belief: Floats, best: Cells, tallies: list[Floats], topic: ChoiceNorms) -> tuple[Floats, Bools]:
    """Either of two rival camps may be the honest one. Lowers `belief` to what they believe between them.

    Returns how far it fell, and where a camp that may be right does not back the answer.
    """
    unit, split = odds.one_vote(len(belief)), np.zeros(belief.shape[1], bool)
    # A camp in lockstep may only be echoing the other, which must then be sure by itself.
    needed, mixture = topic.rivalry * (1 + (MAJORITY - 1) * topic.lockstep), np.zeros_like(belief)
    for tally, chance in zip(tallies, (1 - topic.edge, topic.edge), strict=True):
        voiced = tally.sum(0)
        mixture += chance * voiced.clip(max=1) * odds.tempered(unit * tally, unit * voiced, topic.patience)
        backing, against = _contest(tally, best)
        split |= (chance > 1 - SURE) & (backing < needed * against - 1e-9)
    mixture = ratio(mixture, mixture.sum(0), 1 / len(belief))
    # The answer is kept, so belief moves at most until the strongest opponent nearly ties with it.
    lead, opposed = belief[best] - belief, mixture - mixture[best]
    reach = ratio(lead, lead + opposed, 1).clip(max=1).min(0) * 0.95 * topic.rivalry
    moved = (mixture - belief) * reach * (split & (mixture[best] < belief[best]))
    belief += moved
    return -moved[best], split
