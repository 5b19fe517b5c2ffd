"""The model for up and down votes, and for likes. Each honest vote weighs 1, whichever way it goes.

    score = (up + a) / (up + down + a + b), where Beta(a, b) is fitted to the topic's propositions
    low, high: of Beta(up + VOTE_PRIOR, down + VOTE_PRIOR), so that each has to earn its `low`
    points = up - down
    support in a camp = (its up + CAMP_PRIOR * score) / (its votes + CAMP_PRIOR)
    hot = ±log2(1 + |Σ ±weight * 2^(time / HOT_HALF_LIFE)|)

`hot` orders propositions as their decayed points would, and never needs rewriting as time passes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, betaln

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.adaptive import constants, preferences, tiers
from tribe_trust.core.adaptive.ages import DAY, YEAR
from tribe_trust.core.adaptive.ballots import Ballots, blocks, each, joined, ratio, sums
from tribe_trust.core.adaptive.bursts import Bursts, burst_groups, find_graded_bursts
from tribe_trust.core.adaptive.preferences import Conduct
from tribe_trust.core.adaptive.records import Records
from tribe_trust.core.adaptive.surges import find_surges, is_young
from tribe_trust.core.adaptive.viewpoints import find_camps
from tribe_trust.core.adaptive.weights import Weights
from tribe_trust.core.facts import Facts, Roster
from tribe_trust.core.model import CONTESTED, COVERAGE, DECIDED, INSUFFICIENT, Conclusion, Fit, State

HOT_HALF_LIFE = DAY / 2
WIDEST = 0.4  # the interval within which an even split is `contested`
# The priors to choose from. None expects a proposition to be disliked, so that one without votes is not.
PRIOR_SHARES, PRIOR_VOTES = np.arange(0.5, 1, 0.05), 2.0 ** np.arange(0, 5.5, 0.5)
NOISE = 0.25  # the most that one vote can vary


@dataclass(frozen=True, kw_only=True)
class VoteSources(Conduct):
    trust: Floats
    tier: Ints
    camp: Floats  # the chance that it is in the smaller one


@dataclass(frozen=True, kw_only=True)
class VoteTopic:
    room: float = 0.0  # the usual new heads per head above them
    usual: float = 0.0  # the usual unproven heads per established one
    smaller_camp: float = 0.0  # its share of the voters; 0 if there are no camps
    prior_up: float = constants.VOTE_PRIOR
    prior_down: float = constants.VOTE_PRIOR


VoteState = State[VoteSources, VoteTopic]


@dataclass(frozen=True)
class VoteModel:
    half_life: float

    def prior(self) -> VoteTopic:
        return VoteTopic(prior_up=constants.VOTE_PRIOR, prior_down=constants.VOTE_PRIOR)

    def newcomers(self, roster: Roster, topic: VoteTopic) -> VoteSources:
        size = len(roster)
        return VoteSources(
            **vars(Conduct.clean(size)),
            trust=np.full(size, 0.5),
            tier=np.zeros(size, np.int8),
            camp=np.full(size, topic.smaller_camp),
        )

    def fit(self, facts: Facts) -> Fit[VoteSources, VoteTopic]:
        roster, claims = facts.roster, facts.opinions
        ballots = blocks(facts, claims, 2, graded=True)
        records = Records(facts, ballots, min(self.half_life, YEAR), 0.5)
        found = preferences.screen(facts, claims, ballots, records, 0.5)
        faith = np.where(roster.above_suspicion, 1, found.conduct.good_faith())
        credit = preferences.activity(ballots, records, [block.source != block.author for block in ballots])
        tier = tiers.tiers(roster, 0 * credit, credit * (faith == 1), records.ages.seasoned)
        trust = preferences.earned_trust(roster, credit, credit) * faith
        sources = VoteSources(**vars(found.conduct), trust=trust, tier=tier, camp=np.zeros(len(roster)))
        room, usual = tiers.room_of(ballots, roster, tier), tiers.usual_of(ballots, roster, tier)
        topic = replace(self.prior(), room=room[tiers.NEW], usual=usual)

        weights, bursts = zip(
            *each(lambda block: self._weigh(block, roster, State(sources, topic)), ballots), strict=True
        )
        votes, shape = joined(part.votes for part in weights), (len(roster), facts.propositions)
        up, down = (
            sums(claims.proposition, votes * side, shape[1]) for side in (found.value, 1 - found.value)
        )
        topic = replace(topic, **_learn_prior(up, down))
        if (camp := find_camps(claims.source, claims.proposition, found.value, votes, shape)) is not None:
            sources = replace(sources, camp=camp)
            topic = replace(topic, smaller_camp=float(np.average(camp, weights=records.votes > 0)))
        return Fit(
            state=State(sources, topic),
            sources=records.columns(trust, trust, credit, tier),
            groups=[*found.groups, *burst_groups(ballots, bursts, found.named, records.votes)],
            authors=found.ties.evidence(votes, found.value) if found.ties else None,
        )

    def _weigh(self, block: Ballots, roster: Roster, state: VoteState) -> tuple[Weights, Bursts]:
        weights = preferences.weigh(block, roster, state.sources, np.ones(len(block)))
        tier = tiers.heard(roster, state.sources.tier)[block.source]
        heard = weights.kept > 0
        bursts = find_surges(block, tier, heard, NOISE)
        # A young proposition has no usual pace to compare with. On an older one, a camp may come late.
        if (young := heard & is_young(block)).any():
            bursts |= find_graded_bursts(block, roster, tier, young, weights.votes, state.topic.usual, NOISE)
        weights.cut("burst", bursts.cut(weights.votes))
        weights.fade(block, tier, self.half_life)
        # Sock puppets and a wave of visitors differ only in that the puppets are unanimous.
        new = weights.votes * (tier == tiers.NEW)
        tally = block.tally(new)
        heads, dissent = tally.sum(0), tally.min(0)
        room = (
            constants.BURST_SLACK
            * max(state.topic.room, constants.LEAST_ROOM)
            * (block.total(weights.votes) - heads + 1)
        )
        cap = constants.BURST_SIZE + room + dissent / (1 - constants.FLAWLESS)
        weights.cut("unproven", np.where(new > 0, ratio(cap, tally, 1).clip(max=1).ravel()[block.cell], 1))
        return weights, bursts

    def conclude(self, facts: Facts, state: VoteState, *, explain: bool) -> Conclusion:
        def part(block: Ballots) -> Conclusion:
            weights, _ = self._weigh(block, facts.roster, state)
            votes = weights.votes
            evidence = preferences.evidence(block, votes, block.value)
            total, up = evidence[:, 0], evidence[:, 1]
            score, interval = share_of(up, total - up, state.topic)
            support = np.stack([score, score])
            if state.topic.smaller_camp:
                second = preferences.evidence(block, votes * state.sources.camp[block.source], block.value)
                heads, ups, _ = np.stack([evidence - second, second]).transpose(2, 0, 1)
                support = (ups + constants.CAMP_PRIOR * score) / (heads + constants.CAMP_PRIOR)
            clear, narrow = (interval[:, 0] > 0.5) | (interval[:, 1] < 0.5), np.diff(interval)[:, 0] < WIDEST
            trust = (state.sources.trust * ~facts.roster.banned)[block.source]
            return Conclusion(
                distribution=np.stack([score, 1 - score], 1),
                uncertainty=1 / (1 + total),
                status=np.where(clear, DECIDED, np.where(narrow, CONTESTED, INSUFFICIENT)),
                interval=interval,
                evidence=evidence,
                columns={
                    "points": 2 * up - total,
                    "common_ground": support.min(0),
                    "hot": _hot(block, votes * (2 * block.value - 1)),
                    "larger_camp": support[0],
                    "smaller_camp": support[1],
                },
                opinions=weights.explained(trust, votes) if explain else {},
            )

        return Conclusion.joined(each(part, blocks(facts, facts.opinions, 2, graded=True)))


def _learn_prior(up: Floats, down: Floats) -> dict[str, float]:
    """The likeliest beta prior, if it clearly beats the even one. Likes alone say nothing of a share."""
    counts, times = np.unique(np.rint(up + 1e-6) + 1j * np.rint(down + 1e-6), return_counts=True)
    a, b = (
        np.append(constants.VOTE_PRIOR, np.outer(share, PRIOR_VOTES))[:, None]
        for share in (PRIOR_SHARES, 1 - PRIOR_SHARES)
    )
    odds = (betaln(a + counts.real, b + counts.imag) - betaln(a, b)) @ times
    odds[0] += np.log(len(odds) / constants.FALSE_ALARM)
    best = odds.argmax() if counts.imag.any() else 0
    return {"prior_up": float(a[best, 0]), "prior_down": float(b[best, 0])}


def share_of(up: Floats, down: Floats, topic: VoteTopic) -> tuple[Floats, Floats]:
    """The score and its interval. Counts repeat, so each pair is worked out once."""
    counts, place = np.unique(up + 1j * down.clip(0), return_inverse=True)
    yes, no = counts.real + constants.VOTE_PRIOR, counts.imag + constants.VOTE_PRIOR
    interval = betaincinv(yes[:, None], no[:, None], [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    score = (counts.real + topic.prior_up) / (counts.real + counts.imag + topic.prior_up + topic.prior_down)
    # The topic's good name lifts nothing that is disliked, nor what has no vote that counts.
    even = yes / (yes + no)
    score = even + (score - even) * (counts.real + counts.imag).clip(0, 1)
    score = np.where(no > yes + 1e-9, np.minimum(score, even), score)
    interval = np.stack([np.minimum(interval[:, 0], score), np.maximum(interval[:, 1], score)], 1)
    return score[place], interval[place]


def _hot(block: Ballots, signed: Floats) -> Floats:
    """A vote with no time is the oldest."""
    halvings = np.zeros(len(block)) if block.time is None else np.nan_to_num(block.time) / HOT_HALF_LIFE
    newest = np.zeros(block.size)
    np.maximum.at(newest, block.proposition, halvings * (signed != 0))
    points = block.total(signed * np.exp2((halvings - newest[block.proposition]).clip(max=0)))
    hot: Floats = np.sign(points.round(9)) * np.logaddexp2(0, np.log2(np.abs(points) + 1e-300) + newest)
    return hot
