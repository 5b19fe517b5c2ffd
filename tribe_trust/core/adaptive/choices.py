"""Concludes on a topic where one answer is right. `choice_fit` learns the state that this reads."""

from dataclasses import dataclass

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants, odds, tiers
from tribe_trust.core.adaptive.ballots import Ballots, ratio
from tribe_trust.core.adaptive.bursts import Bursts, find_bursts
from tribe_trust.core.adaptive.weights import Weights
from tribe_trust.core.facts import Roster
from tribe_trust.core.model import CONTESTED, DECIDED, INSUFFICIENT, SURE, Conclusion, State

# What `decided` promises.
ENOUGH_VOTES = 1.5
MAJORITY = 2  # to one, over the runner-up
FAINT = 0.02  # votes


@dataclass(frozen=True, kw_only=True)
class ChoiceSources:
    accuracy: Floats
    weight: Floats  # by source and answer
    verified: Floats  # the weight that verdicts alone would give it
    tier: Ints
    known: Bools  # its record is long enough to speak for itself
    blameless: Bools  # nothing that it did itself counts against it
    share: Floats  # of the one vote that it shares with its copies
    suspicion: Floats
    named: Bools  # as a member of a ring
    camp: Floats  # the chance that it is in the second of two rival camps


@dataclass(frozen=True, kw_only=True)
class ChoiceTopic:
    base: Floats
    lift: Floats
    patience: float
    newcomer_accuracy: float
    newcomer_suspicion: float = 0.0
    usual: float = 0.0  # unproven sources per established one
    rivals: bool = False  # two camps are opposed, and neither is shown to be a ring
    lockstep: bool = False  # one of them votes as one
    edge: float = 0.5  # the chance that the second camp is right in a dispute


Cells = tuple[Ints, Ints]
ChoiceState = State[ChoiceSources, ChoiceTopic]


def trust_of(sources: ChoiceSources, roster: Roster) -> Floats:
    """The chance that the source's next opinion is right. A ring's good record is only cover."""
    return sources.accuracy * (1 - sources.suspicion * ~roster.above_suspicion) * ~roster.banned


def weigh(block: Ballots, roster: Roster, state: ChoiceState, half_life: float) -> tuple[Weights, Bursts]:
    sources, source = state.sources, block.source
    columns = sources.weight.shape[1]
    earned = sources.weight.ravel()[source * columns + block.answer if columns > 1 else source]
    if roster.above_suspicion.any():
        least = odds.overall_weight(odds.stranger_accuracy(block.answers), block.answers)
        earned = np.maximum(earned, least * roster.above_suspicion[source])
    weights, tier = Weights(earned / odds.one_vote(block.answers)), tiers.heard(roster, sources.tier)[source]
    suspicion = sources.suspicion * ~roster.above_suspicion
    weights.cut_sources("banned", ~roster.banned, source)
    weights.cut_sources("duplicate", np.maximum(sources.share, roster.above_suspicion), source)
    weights.cut_sources("ring", 1 - suspicion * sources.named, source)
    weights.cut_sources("suspect", 1 - suspicion * ~sources.named, source)
    weights.cut_own(block)
    weights.cut("uncertain", block.strength)

    votes = weights.votes
    held = votes * (tier >= tiers.ESTABLISHED)
    tally = block.tally(held)
    opposed = (tally < tally.sum(0) / 2 - 1e-9).ravel()[block.cell]
    # A vouched source is as credible as two others.
    others = block.total((held > 0) * (1.0 + roster.vouched)[source])
    bursts = find_bursts(block, tier, ~roster.banned[source], opposed, block.cell, others, state.topic.usual)
    weights.cut("burst", bursts.cut(votes))
    weights.fade(block, tier, half_life)
    weights.cap(block, tier)
    return weights, bursts


def conclude(
    block: Ballots, roster: Roster, state: ChoiceState, half_life: float, explain: bool
) -> Conclusion:
    sources, topic, source, unit = state.sources, state.topic, block.source, odds.one_vote(block.answers)
    weights, _ = weigh(block, roster, state, half_life)
    votes = weights.votes
    if (spare := (FAINT - block.total(votes)).clip(0)).any():
        # With nothing else to go on, sources that have done no wrong of their own are heard, faintly.
        blameless = (sources.blameless & ~roster.banned)[source] * block.strength
        votes += blameless * (spare / block.total(blameless).clip(1))[block.proposition]
    tally = block.tally(votes)
    total = tally.sum(0)
    belief = odds.tempered(odds.scores(unit * tally, topic.base, topic.lift), unit * total, topic.patience)

    # Weight that was learned from agreement is circular, so the answer must also win without it.
    verified = sources.verified[source] * weights.uncapped / unit
    plain, best = block.tally(verified), (belief.argmax(0), np.arange(block.size))
    heard, (backing, against) = plain.sum(0), _contest(plain, best)
    divided = (against >= constants.CROWD) & (backing < MAJORITY * against)
    disputed = np.zeros(block.size)
    if topic.rivals:
        second = block.tally(verified * sources.camp[source])
        disputed, split = _doubt(belief, best, [plain - second, second], topic)
        divided |= split
    decided = (total >= ENOUGH_VOTES) & (heard >= 1) & (belief[best] >= SURE) & ~divided
    divided |= (heard >= ENOUGH_VOTES) & (backing < SURE * heard)

    opinions = {}
    if explain:
        nothing = weights.earned == 0
        weights.cut("newcomer", ~(nothing & (sources.blameless & ~sources.known)[source]))
        weights.cut("unreliable", ~nothing)
        opinions = weights.explained(trust_of(sources, roster)[source], unit * votes)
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


def _doubt(belief: Floats, best: Cells, tallies: list[Floats], topic: ChoiceTopic) -> tuple[Floats, Bools]:
    """Either of two rival camps may be the honest one. Lowers `belief` to what they believe between them.

    Returns how far it fell, and where a camp that may be right does not back the answer.
    """
    unit, split = odds.one_vote(len(belief)), np.zeros(belief.shape[1], bool)
    # A camp in lockstep may only be echoing the other, which must then be sure by itself.
    needed, mixture = MAJORITY if topic.lockstep else 1, np.zeros_like(belief)
    for tally, chance in zip(tallies, (1 - topic.edge, topic.edge), strict=True):
        heard = tally.sum(0)
        mixture += chance * heard.clip(max=1) * odds.tempered(unit * tally, unit * heard, topic.patience)
        backing, against = _contest(tally, best)
        split |= (chance > 1 - SURE) & (backing < needed * against - 1e-9)
    mixture = ratio(mixture, mixture.sum(0), 1 / len(belief))
    # The answer is kept, so belief moves at most until the strongest opponent nearly ties with it.
    lead, opposed = belief[best] - belief, mixture - mixture[best]
    reach = ratio(lead, lead + opposed, 1).clip(max=1).min(0) * 0.95
    moved = (mixture - belief) * reach * (split & (mixture[best] < belief[best]))
    belief += moved
    return -moved[best], split
