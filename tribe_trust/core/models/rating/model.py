"""Ratings add up to a weighted mean, drawn towards the topic's.

    rating = the proposition's score + the rater's leniency + noise
    score = (Σ weight * (rating - leniency) + pull * the topic's mean) / (Σ weight + pull)

Old ratings fade with the topic's half-life, and much faster where the thing has changed: see `changes`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from tribe_trust.common.columns import BLANK, Floats
from tribe_trust.core import constants
from tribe_trust.core.accounts.records import borrowed, fading, smoothed
from tribe_trust.core.accounts.state import Accounts, Norms
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import dot, joined, ratio
from tribe_trust.core.arrays.threads import each
from tribe_trust.core.degrees import between
from tribe_trust.core.detectors.findings import Finding
from tribe_trust.core.facts import HIT, Facts, Roster
from tribe_trust.core.model import CONTESTED, DECIDED, INSUFFICIENT, Conclusion, State, Z
from tribe_trust.core.models.pipeline import Lessons
from tribe_trust.core.models.preferences import PreferenceModel, earned_trust, liking, moments
from tribe_trust.core.models.rating import estimates
from tribe_trust.core.models.rating.changes import Change
from tribe_trust.core.models.rating.estimates import Rated, levelled
from tribe_trust.core.reputation import Prior, reputation
from tribe_trust.core.survey import Survey
from tribe_trust.core.weights import Weights

# Ratings in the same fifth of the scale count as the same answer.
BANDS = 5
# A stranger's accuracy.
PRESUMED = 1 - HIT
# What a verdict is worth, in ratings. It is less than on a choice, since tastes differ from a moderator's.
VERDICT = 2.0
# How many times more a bad rating says of a member than a good one.
BLAME = 3.0
# What the statuses promise: in shares of the scale, and in ratings.
NARROW, DIVIDED = 0.15, 0.35
ENOUGH_RATINGS = 2.5


@dataclass(frozen=True, kw_only=True)
class RatingAccounts(Accounts):
    weight: Floats  # by its record on verdicts
    repute: Floats  # below 1 if other members rate it badly
    leniency: Floats
    witnessed: Floats  # the changes that its ratings are part of
    usually_witnessed: Floats  # by a rater as active


@dataclass(frozen=True, kw_only=True)
class RatingNorms(Norms):
    mean: float
    noise: float  # the variance of ratings about their proposition's score
    pull: Floats  # below and above the mean
    half_life: float


RatingState = State[RatingAccounts, RatingNorms]


@dataclass(frozen=True)
class RatingModel(PreferenceModel[RatingAccounts, RatingNorms]):
    """A `half_life` of NaN is learned."""

    @property
    def guessing(self) -> float:
        return HIT

    def prior(self) -> RatingNorms:
        return RatingNorms(
            **vars(Norms.unknown()),
            mean=0.5,
            noise=HIT**2,
            pull=np.full(2, estimates.PULLS[0]),
            half_life=np.inf if np.isnan(self.half_life) else self.half_life,
        )

    def newcomers(self, roster: Roster, topic: RatingNorms) -> RatingAccounts:
        (right, said), nothing = borrowed(roster, 0), np.zeros(len(roster))
        return RatingAccounts(
            **vars(
                replace(Accounts.of_strangers(roster), trust=earned_trust(roster, right, said), credit=right)
            ),
            weight=_weight(roster, right, said),
            repute=nothing + 1,
            leniency=nothing,
            witnessed=nothing,
            usually_witnessed=nothing,
        )

    def reliability(self, block: Ballots, roster: Roster, state: RatingState) -> Floats:
        return np.maximum(state.sources.weight, roster.above_suspicion)[block.source]

    def weigh(self, block: Ballots, roster: Roster, state: RatingState) -> Weights:
        weights = super().weigh(block, roster, state)
        weights.cut_swings()
        weights.cut("unreliable", weights.reliability > 0)
        weights.cut_unless_cleared("disreputable", state.sources.repute[block.source])
        return weights

    def start(self, survey: Survey, state: RatingState, findings: list[Finding]) -> RatingState:
        right, said = _record(survey)
        accounts = replace(state.sources, weight=_weight(survey.roster, right, said), credit=right)
        return super().start(survey, State(accounts, state.topic), findings)

    def learn(
        self, survey: Survey, state: RatingState, weights: list[Weights]
    ) -> Lessons[RatingAccounts, RatingNorms]:
        roster, accounts, votes = survey.roster, state.sources, joined(part.votes for part in weights)
        repute, praise, blame = _as_rated(survey, votes)
        votes *= repute[survey.claims.source]
        regular = (survey.records.votes > 2) & ~roster.anonymous
        leniency = estimates.leniency([(block, votes[block.rows]) for block in survey.blocks], regular)
        rated = [Rated(block, votes[block.rows], levelled(block, leniency)) for block in survey.blocks]
        mean, noise = estimates.mean_and_noise(rated)
        state = State(
            replace(accounts, repute=repute, leniency=leniency),
            replace(state.topic, mean=mean, noise=noise, pull=estimates.pull(rated, mean, noise)),
        )
        left: Floats | float = 1.0
        if self.half_life != np.inf and survey.claims.time is not None:
            state, left = self._with_fading(survey, state, rated)

        (right, said), good = _record(survey), accounts.credit + praise
        trust = earned_trust(roster, good, good + said - right + BLAME * blame)
        trust *= accounts.good_faith(roster) * accounts.weight.clip(max=1) * repute
        return Lessons(
            state=State(replace(state.sources, trust=trust), state.topic),
            accuracy=smoothed(right, said, PRESUMED),
            observations=accounts.credit + said - right,
            merit=votes,
            merit_of_works=liking(survey, votes),
            columns={"leniency": leniency},
            authors=survey.ties.evidence(votes * left, joined(part.value for part in rated))
            if survey.ties
            else None,
        )

    def _with_fading(
        self, survey: Survey, state: RatingState, rated: list[Rated]
    ) -> tuple[RatingState, Floats]:
        """Also the share that is left of each rating."""
        topic, changes = state.topic, list(each(lambda part: Change(part, state.topic.noise), rated))
        witnessed = survey.by_source(joined(change.witness for change in changes))
        given = survey.by_source(joined(part.votes for part in rated))
        usually = given * ratio(witnessed.sum(), given.sum())
        genuine = [change.genuine(witnessed, usually) for change in changes]
        if np.isnan(self.half_life):
            unstaged = [
                part._replace(votes=part.votes * share[part.block.proposition])
                for part, share in zip(rated, genuine, strict=True)
            ]
            topic = replace(
                topic, half_life=estimates.half_life(unstaged, topic.mean, topic.noise, topic.pull)
            )
        state = State(replace(state.sources, witnessed=witnessed, usually_witnessed=usually), topic)
        return state, joined(_left(change, state) for change in changes)

    def add_up(self, facts: Facts, weights: Weights, state: RatingState, explain: bool) -> Conclusion:
        block, topic = weights.block, state.topic
        value = levelled(block, state.sources.leniency)
        if self.half_life != np.inf and block.time is not None:
            weights.cut("faded", _left(Change(Rated(block, weights.votes, value), topic.noise), state))
        evidence = moments(block, weights.votes, value)
        total, summed, squares = evidence.T
        mean = ratio(summed, total)
        squares = (squares - summed * mean).clip(0)
        pull = np.where(mean > topic.mean, topic.pull[1], topic.pull[0])
        score = (summed + pull * topic.mean) / (total + pull)
        variance = (squares + constants.OWN_PRIOR * topic.noise) / ((total - 1).clip(0) + constants.OWN_PRIOR)
        margin = Z * np.sqrt(variance / (total + pull))
        divided = (total >= ENOUGH_RATINGS) & (ratio(squares, total) > DIVIDED**2)
        decided = (margin <= NARROW) & (total >= ENOUGH_RATINGS)
        return Conclusion(
            distribution=np.stack([score, 1 - score], 1),
            uncertainty=1 / (1 + total),
            status=np.where(divided, CONTESTED, np.where(decided, DECIDED, INSUFFICIENT)),
            interval=np.stack([score - margin, score + margin], 1).clip(0, 1),
            evidence=evidence,
            opinions=weights.explained(weights.votes) if explain else {},
        )


def _left(change: Change, state: RatingState) -> Floats:
    left = change.left(state.sources.witnessed, state.sources.usually_witnessed)
    return np.minimum(left, fading(change.age, state.topic.half_life))


def _record(survey: Survey) -> tuple[Floats, Floats]:
    """Right and said, on verdicts here and on other topics."""
    right, said = borrowed(survey.roster, survey.records.votes)
    return right + VERDICT * survey.records.upheld, said + VERDICT * survey.records.tested


def _weight(roster: Roster, right: Floats, said: Floats) -> Floats:
    """1 for a stranger, and 0 for a rater who is no nearer to the verdicts than a guess."""
    weight = ((smoothed(right, said, PRESUMED) - HIT) / (PRESUMED - HIT)).clip(0)
    return np.where(roster.anonymous, weight.clip(max=1), weight)


def _as_rated(survey: Survey, votes: Floats) -> tuple[Floats, Floats, Floats]:
    """Each member's repute, and the praise and blame that they got, as far as members rate members here.

    They do where most ratings are on an author's only proposition. Poor works say nothing of them as raters.
    Repute is twice the chance that their reputation is above the scale's middle or the usual, up to 1.
    """
    authors, nothing = survey.facts.authors, np.zeros(survey.size)
    if survey.ties is None or authors is None:
        return nothing + 1, nothing, nothing
    _, author, written = np.unique(authors, return_inverse=True, return_counts=True)
    personal = ((written[author] == 1) & (authors != BLANK))[survey.claims.proposition]
    degree = between(ratio(dot(personal, votes), votes.sum()), 0.4, 0.8)
    evidence = survey.ties.evidence(votes, survey.value)
    prior = Prior.of(evidence)
    score, low, high = reputation(evidence, prior)
    repute = (2 * ndtr(ratio(score - min(prior.mean, 0.5), (high - low) / (2 * Z)))).clip(max=1)
    received, blame, _ = degree * survey.ties.evidence(votes, survey.value < 0.5).T
    return 1 - degree * (1 - repute) * survey.suspects, received - blame, blame
