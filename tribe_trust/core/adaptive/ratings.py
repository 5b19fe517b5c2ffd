"""Topics on a scale: a weighted mean, drawn towards the topic's own."""

from dataclasses import dataclass, replace

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import surges, tiers
from tribe_trust.core.adaptive.ballots import Ballots, blocks, each, ratio, softmax, summed, sums
from tribe_trust.core.adaptive.bursts import Bursts, burst_groups, find_bursts
from tribe_trust.core.adaptive.copies import find_copies
from tribe_trust.core.adaptive.records import Records, borrowed, smoothed
from tribe_trust.core.adaptive.weights import Weights
from tribe_trust.core.facts import HIT, Facts, Roster
from tribe_trust.core.model import CONTESTED, DECIDED, INSUFFICIENT, Conclusion, Fit, State

PULLS = 2.0 ** np.arange(-2, 4, 0.5)
NOISE = 0.25**2
COVERAGE = 1.645
NARROW, DIVIDED = 0.15, 0.35
PRESUMED = 0.75


@dataclass(frozen=True, kw_only=True)
class RatingSources:
    accuracy: Floats
    tier: Ints
    share: Floats


@dataclass(frozen=True, kw_only=True)
class RatingTopic:
    mean: float
    noise: float
    pull: Floats
    room: Floats
    usual: float


RatingState = State[RatingSources, RatingTopic]


@dataclass(frozen=True)
class RatingModel:
    half_life: float

    def prior(self) -> RatingTopic:
        return RatingTopic(mean=0.5, noise=NOISE, pull=np.full(2, PULLS[0]), room=np.zeros(4), usual=0.0)

    def newcomers(self, roster: Roster, topic: RatingTopic) -> RatingSources:
        right, said = borrowed(roster, 0)
        tier = tiers.tiers(roster, right, 0 * right)
        return RatingSources(accuracy=smoothed(right, said, PRESUMED), tier=tier, share=np.ones(len(roster)))

    def _weigh(self, block: Ballots, roster: Roster, state: RatingState) -> tuple[Weights, Bursts]:
        sources, source, where = state.sources, block.source, block.proposition
        weights = Weights(((sources.accuracy - HIT) / (PRESUMED - HIT)).clip(0)[source])
        tier = tiers.held(roster, sources.tier)[source]
        weights.cut_sources("banned", ~roster.banned, source)
        weights.cut_sources("duplicate", sources.share, source)
        held = weights.votes * (tier >= tiers.ESTABLISHED)
        gap = block.value - ratio(block.total(held * block.value), block.total(held))[where]
        opposed: Bools = np.abs(gap) > 0.2
        others = block.total((held > 0) * (1.0 + roster.vouched)[source])
        bursts = find_bursts(
            block, tier, ~roster.banned[source], opposed, 2 * where + (gap > 0), others, state.topic.usual
        )
        gap = surges.departures(block, weights.votes > 0, state.topic.noise, 0.2)
        rows = np.setdiff1d(np.flatnonzero((gap != 0) & (tier < tiers.ESTABLISHED)), bursts.rows)
        bursts = Bursts(
            rows=np.append(bursts.rows, rows),
            label=np.append(bursts.label, 2 * where[rows] + (gap[rows] > 0)),
            chance=np.append(bursts.chance, 0 * rows),
            others=np.append(bursts.others, others[where[rows]]),
        )
        weights.cut("burst", bursts.cut(weights.votes))
        weights.fade(block, tier, self.half_life)
        weights.cap(block, tier, state.topic.room)
        weights.cut("unreliable", weights.earned > 0)
        return weights, bursts

    def fit(self, facts: Facts) -> Fit[RatingSources, RatingTopic]:
        roster, ballots = facts.roster, blocks(facts, facts.answerable(), 2, graded=True)
        records = Records(facts, ballots, self.half_life, HIT)
        copies = find_copies(ballots, records)
        right, said = borrowed(roster, records.votes)
        right, said = right + 2 * records.upheld, said + 2 * records.tested
        active = summed(lambda block: sums(block.source, records.heed(block), records.size), ballots)
        tier = tiers.tiers(roster, right, active * records.maturity)
        sources = RatingSources(accuracy=smoothed(right, said, PRESUMED), tier=tier, share=copies.share)
        room, usual = tiers.room_of(ballots, roster, tier)
        topic = replace(self.prior(), room=room, usual=usual)
        weighed = [(block, *self._weigh(block, roster, State(sources, topic))) for block in ballots]
        totals, losses = np.zeros(4), np.zeros((len(PULLS), 2))
        for block, weights, _ in weighed:
            total, mean, squares = _moments(block, weights.votes)
            known, freedom = total / (total + 2), total - ratio(block.total(weights.votes**2), total)
            totals += squares.sum(), freedom.sum(), known.sum(), known @ mean
        noise, centre = (totals[0] + 3 * NOISE) / (totals[1] + 3), float(ratio(totals[3], totals[2], 0.5))
        for block, weights, _ in weighed:
            weight, where = weights.votes, block.proposition
            total, mean, _squares = _moments(block, weight)
            others, actual = (total[where] - weight).clip(0), block.value - centre
            lead = (total * (mean - centre))[where] - weight * actual
            sides = weight * np.stack([lead <= 0, lead > 0])
            losses += [sides @ (lead / (others + pull) - actual) ** 2 for pull in PULLS]
        grid = np.log(PULLS)
        pull = np.exp(grid @ softmax(-losses / (2 * noise) - grid[:, None] ** 2 / 2))
        return Fit(
            state=State(sources, replace(topic, mean=centre, noise=noise, pull=pull)),
            sources=records.columns(sources.accuracy, said)
            | {"accuracy": sources.accuracy, "tier": tiers.held(roster, tier)},
            groups=[*copies.groups, *burst_groups(ballots, [part[2] for part in weighed], copies.share < 1)],
        )

    def conclude(self, facts: Facts, state: RatingState, *, explain: bool) -> Conclusion:
        topic = state.topic

        def part(block: Ballots) -> Conclusion:
            weights, _ = self._weigh(block, facts.roster, state)
            total, mean, squares = _moments(block, weights.votes)
            pull = np.where(mean > topic.mean, topic.pull[1], topic.pull[0])
            score = ((total * mean + pull * topic.mean) / (total + pull)).clip(0, 1)
            variance = (squares + 4 * topic.noise) / ((total - 1).clip(0) + 4)
            margin = COVERAGE * np.sqrt(variance / (total + pull))
            divided = (total >= 3) & (ratio(squares, total) > DIVIDED**2)
            decided = (margin <= NARROW) & (total >= 2)
            trust = (state.sources.accuracy * ~facts.roster.banned)[block.source]
            return Conclusion(
                distribution=np.stack([score, 1 - score], 1),
                uncertainty=1 / (1 + total),
                status=np.where(divided, CONTESTED, np.where(decided, DECIDED, INSUFFICIENT)),
                interval=np.stack([score - margin, score + margin], 1).clip(0, 1),
                opinions=weights.explained(trust, weights.votes) if explain else {},
            )

        return Conclusion.joined(each(part, blocks(facts, facts.opinions, 2, graded=True)))


def _moments(block: Ballots, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """Each proposition's weight, mean and sum of squares about it."""
    total = block.total(weight)
    mean = ratio(block.total(weight * block.value), total)
    return total, mean, block.total(weight * (block.value - mean[block.proposition]) ** 2)
