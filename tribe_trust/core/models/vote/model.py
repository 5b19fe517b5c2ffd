"""Each honest vote weighs 1, whichever way it goes. `up` and `down` are sums of weights.

    points = up - down
    score, low, high: see `shares`
    support in a camp = (its up + CAMP_PRIOR * score) / (its votes + CAMP_PRIOR)
    common ground = the expected lesser of the two, allowing for the error of each
    hot = (the time of the first vote) / HOT_HALF_LIFE + log2(1 + points), or + points if those are negative

So `hot` orders propositions as points that halve with their age would, and is never rewritten as time passes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import erf

from tribe_trust.common.columns import Floats
from tribe_trust.core.accounts.state import Accounts, Norms
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import dot, joined, ratio
from tribe_trust.core.constants import DAY
from tribe_trust.core.facts import Claims, Facts, Roster
from tribe_trust.core.model import CONTESTED, DECIDED, INSUFFICIENT, Conclusion, State
from tribe_trust.core.models.pipeline import Lessons
from tribe_trust.core.models.preferences import PreferenceModel, earned_trust, liking, moments
from tribe_trust.core.models.vote.shares import EVEN_PRIOR, learn_prior, share_of
from tribe_trust.core.models.vote.viewpoints import place_voters
from tribe_trust.core.survey import Survey
from tribe_trust.core.weights import Weights

HOT_HALF_LIFE = DAY / 2
# How soon a camp's own votes outweigh everyone's.
CAMP_PRIOR = 6.0
# The interval within which an even split is `contested`.
WIDEST = 0.4


@dataclass(frozen=True, kw_only=True)
class VoteAccounts(Accounts):
    camp: Floats  # the chance that it is in the smaller one


@dataclass(frozen=True, kw_only=True)
class VoteNorms(Norms):
    prior: Floats  # the votes up and down that a proposition starts with
    camp_sizes: Floats  # the voters that count in the larger and the smaller camp; 0 if there are no camps
    division: float  # from 0, where there are no camps, to 1


VoteState = State[VoteAccounts, VoteNorms]


@dataclass(frozen=True)
class VoteModel(PreferenceModel[VoteAccounts, VoteNorms]):
    def prior(self) -> VoteNorms:
        return VoteNorms(**vars(Norms.unknown()), prior=EVEN_PRIOR, camp_sizes=np.zeros(2), division=0.0)

    def newcomers(self, roster: Roster, topic: VoteNorms) -> VoteAccounts:
        camp = np.full(len(roster), ratio(topic.camp_sizes[1], topic.camp_sizes.sum()))
        return VoteAccounts(**vars(Accounts.of_strangers(roster)), camp=camp)

    def evidence_in(self, facts: Facts) -> Claims:
        return facts.opinions

    def reliability(self, block: Ballots, roster: Roster, state: VoteState) -> Floats:
        return np.ones(len(block))

    def learn(
        self, survey: Survey, state: VoteState, weights: list[Weights]
    ) -> Lessons[VoteAccounts, VoteNorms]:
        for part in weights:
            part.fade(self.half_life)
        votes, value, accounts = joined(part.votes for part in weights), survey.value, state.sources
        faith = accounts.good_faith(survey.roster)
        trust = earned_trust(survey.roster, accounts.credit, accounts.credit) * faith
        prior = learn_prior(survey.by_proposition(votes * value), survey.by_proposition(votes * (1 - value)))
        camp, division = place_voters(survey, votes)
        counted = ratio(survey.by_source(votes), survey.by_source(survey.eligible)) * (division > 0)
        norms = replace(
            state.topic, prior=prior, camp_sizes=dot(np.array([1 - camp, camp]), counted), division=division
        )
        return Lessons(
            state=State(replace(accounts, trust=trust, camp=camp), norms),
            accuracy=trust,
            observations=accounts.credit,
            merit=votes,
            merit_of_works=liking(survey, votes),
            authors=survey.ties.evidence(votes, value) if survey.ties else None,
        )

    def add_up(self, facts: Facts, weights: Weights, state: VoteState, explain: bool) -> Conclusion:
        weights.fade(self.half_life)
        block, votes, topic = weights.block, weights.votes, state.topic
        evidence = moments(block, votes, block.value)
        total, up = evidence[:, 0], evidence[:, 1]
        score, interval = share_of(up, total - up, topic.prior)
        support, common = np.stack([score, score]), score
        if topic.division:
            second = moments(block, votes * state.sources.camp[block.source], block.value)
            heads, ups, _ = np.stack([evidence - second, second]).transpose(2, 0, 1)
            means = (ups + CAMP_PRIOR * score) / (heads + CAMP_PRIOR)
            lesser = _expected_lesser(means, score * (1 - score) / (heads + CAMP_PRIOR)).clip(0)
            support, common = (score + topic.division * (each - score) for each in (means, lesser))
        clear, narrow = (interval[:, 0] > 0.5) | (interval[:, 1] < 0.5), np.diff(interval)[:, 0] < WIDEST
        return Conclusion(
            distribution=np.stack([score, 1 - score], 1),
            uncertainty=1 / (1 + total),
            status=np.where(clear, DECIDED, np.where(narrow, CONTESTED, INSUFFICIENT)),
            interval=interval,
            evidence=evidence,
            columns={
                "points": 2 * up - total,
                "common_ground": common,
                "hot": _hot(block, weights.without("faded"), 2 * up - total),
                "larger_camp": support[0],
                "smaller_camp": support[1],
            },
            opinions=weights.explained(votes) if explain else {},
        )


def _expected_lesser(means: Floats, variances: Floats) -> Floats:
    """Of two normal variables. Their distance apart has a folded normal distribution."""
    gap, error = means[0] - means[1], np.sqrt(variances.sum(0))
    z = gap / error
    apart = gap * erf(z / np.sqrt(2)) + error * np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2)
    lesser: Floats = means.mean(0) - apart / 2
    return lesser


def _hot(block: Ballots, votes: Floats, points: Floats) -> Floats:
    """A vote with no time is the oldest, and one that is held back does not date its proposition."""
    born, dating = np.full(block.size, np.inf), (votes > 0.5) | (block.source == block.author)
    if block.time is not None:
        np.minimum.at(born, block.proposition[dating], np.nan_to_num(block.time[dating]))
    hot: Floats = (
        np.nan_to_num(born, posinf=0) / HOT_HALF_LIFE + np.log2(1 + points.clip(0)) + points.clip(max=0)
    )
    return hot
