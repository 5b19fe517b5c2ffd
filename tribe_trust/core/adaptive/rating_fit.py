"""The model for a topic on a scale. Each setting is the one that best predicts ratings from the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from tribe_trust.common.columns import BLANK, Bools, Floats
from tribe_trust.core.adaptive import constants, preferences, ratings, tiers
from tribe_trust.core.adaptive.ages import DAY, YEAR
from tribe_trust.core.adaptive.ballots import Ballots, blocks, each, joined, ratio, softmax, summed, sums
from tribe_trust.core.adaptive.bursts import burst_groups
from tribe_trust.core.adaptive.changes import Changes, ages_of, find_changes
from tribe_trust.core.adaptive.preferences import Conduct
from tribe_trust.core.adaptive.ratings import RatingSources, RatingState, RatingTopic
from tribe_trust.core.adaptive.records import Records, borrowed, fading, smoothed
from tribe_trust.core.facts import HIT, Facts, Roster
from tribe_trust.core.model import Conclusion, Fit, State, Z
from tribe_trust.core.reputation import Prior, reputation

PULLS = 2.0 ** np.arange(-2, 5)
HALF_LIVES = np.append(np.inf, 4096 * DAY / 4.0 ** np.arange(5))
PRESUMED = 1 - HIT  # a stranger's accuracy
VERDICT = 2.0  # in ratings. Less than on a choice, since honest tastes differ from a moderator's.
# A block of ratings, with their weights.
Rated = tuple[Ballots, Floats]


@dataclass(frozen=True)
class RatingModel:
    """A `half_life` of NaN is learned."""

    half_life: float

    def prior(self) -> RatingTopic:
        half_life = np.inf if np.isnan(self.half_life) else self.half_life
        pull, room = np.full(2, PULLS[0]), np.zeros(tiers.TIERS)
        return RatingTopic(mean=0.5, noise=HIT**2, pull=pull, half_life=half_life, room=room, usual=0.0)

    def newcomers(self, roster: Roster, topic: RatingTopic) -> RatingSources:
        (right, said), nothing = borrowed(roster, 0), np.zeros(len(roster))
        return RatingSources(
            **vars(Conduct.clean(len(roster))),
            trust=preferences.earned_trust(roster, right, said),
            weight=_weight(roster, right, said),
            repute=nothing + 1,
            leniency=nothing,
            tier=tiers.tiers(roster, right, nothing),
            witnessed=nothing,
            usually_witnessed=nothing,
            prolific=nothing > 0,
        )

    def conclude(self, facts: Facts, state: RatingState, *, explain: bool) -> Conclusion:
        def part(block: Ballots) -> Conclusion:
            return ratings.conclude(block, facts.roster, state, self.half_life != np.inf, explain)

        return Conclusion.joined(each(part, blocks(facts, facts.opinions, 2, graded=True)))

    def fit(self, facts: Facts) -> Fit[RatingSources, RatingTopic]:
        roster, claims = facts.roster, facts.answerable()
        ballots, heard = blocks(facts, claims, 2, graded=True), ~facts.roster.banned[claims.source]
        records = Records(facts, ballots, YEAR if np.isnan(self.half_life) else self.half_life, HIT)
        middle = float(ratio(claims.expectations(2)[heard, 0].sum(), heard.sum()))
        found = preferences.screen(facts, claims, ballots, records, middle)
        faith = np.where(roster.above_suspicion, 1, found.conduct.good_faith())
        right, said = borrowed(roster, records.votes)
        right, said = right + VERDICT * records.upheld, said + VERDICT * records.tested
        credit = preferences.activity(ballots, records, _earning(ballots, roster))
        tier = tiers.tiers(roster, right * (faith == 1), credit * (faith == 1), records.ages.seasoned)
        prolific = (tier >= tiers.ESTABLISHED) & (credit > tiers.credit_for(tiers.PROVEN))
        room = tiers.room_of(ballots, roster, np.where(prolific, tiers.PROVEN, tier))
        usual = tiers.usual_of(ballots, roster, tier)
        _, noise = _mean_and_noise(
            [(block, heard[block.rows].astype(float)) for block in ballots], np.zeros(len(roster))
        )
        topic = replace(self.prior(), room=room, usual=usual, noise=noise)
        sources = replace(
            self.newcomers(roster, topic),
            **vars(found.conduct),
            weight=_weight(roster, right, said),
            tier=tier,
            prolific=prolific,
        )

        weights, bursts = zip(
            *each(lambda block: ratings.weigh(block, roster, State(sources, topic)), ballots), strict=True
        )
        votes, authors = joined(part.votes for part in weights), None
        received, blamed = np.zeros((2, len(roster)))
        if found.ties and _members_are_rated(facts):
            received, blamed, _ = found.ties.evidence(votes, found.value < 0.5).T
            repute = _repute(found.ties.evidence(votes, found.value))
            sources = replace(sources, repute=np.maximum(repute, roster.above_suspicion))
            votes *= sources.repute[claims.source]
        rated = [(block, votes[block.rows]) for block in ballots]
        sources = replace(
            sources, leniency=_leniency(rated, records.votes > constants.TIER_CREDIT) * ~roster.anonymous
        )
        topic = _learn_topic(rated, sources, topic)
        if self.half_life != np.inf and claims.time is not None:
            sources, unstaged = _hear_witnesses(
                rated, sources, topic, sums(claims.source, votes, len(roster))
            )
            if np.isnan(self.half_life):
                topic = replace(topic, half_life=_half_life(unstaged, sources, topic))
        if found.ties:
            values = joined(ratings.levelled(block, sources.leniency) for block in ballots)
            if self.half_life != np.inf:
                state = State(sources, topic)
                votes = joined(each(lambda p: p[1] * ratings.faded(*p, values[p[0].rows], state), rated))
            authors = found.ties.evidence(votes, values)

        good = credit + received - blamed
        earned = preferences.earned_trust(roster, good + right, good + said + constants.BLAME * blamed)
        sources = replace(sources, trust=earned * faith * sources.weight.clip(max=1) * sources.repute)
        return Fit(
            state=State(sources, topic),
            sources=records.columns(sources.trust, smoothed(right, said, PRESUMED), said + credit, tier)
            | {"leniency": sources.leniency},
            groups=[*found.groups, *burst_groups(ballots, bursts, found.named, records.votes)],
            authors=authors,
        )


def _weight(roster: Roster, right: Floats, said: Floats) -> Floats:
    """1 for a stranger, and 0 for a rater who is no nearer to the verdicts than a guess."""
    weight = ((smoothed(right, said, PRESUMED) - HIT) / (PRESUMED - HIT)).clip(0)
    return np.where(roster.anonymous, weight.clip(max=1), weight)


def _earning(ballots: Sequence[Ballots], roster: Roster) -> list[Bools]:
    """Piling on with an extreme that is rare on the topic earns no credit: bombing must not."""
    earning = [block.source != block.author for block in ballots]
    for end in (0, 1):
        extreme = [
            (np.abs(b.value - end) <= constants.DRIFT + 1e-9) & ~roster.banned[b.source] for b in ballots
        ]
        counts = joined(block.total(rows) for block, rows in zip(ballots, extreme, strict=True))
        voters = joined(block.total(~roster.banned[block.source]) for block in ballots)
        if ratio(counts, voters).sum() < constants.RARE * np.count_nonzero(voters):
            piled = (counts >= constants.BURST_SIZE) & (counts > constants.PILE * voters)
            for block, rows, earns in zip(ballots, extreme, earning, strict=True):
                earns &= ~(rows & piled[block.span][block.proposition])
    return earning


def _members_are_rated(facts: Facts) -> bool:
    """Whether most ratings are on an author's only proposition. Poor works say nothing of them as raters."""
    assert facts.authors is not None
    _, author, written = np.unique(facts.authors, return_inverse=True, return_counts=True)
    personal = ((written[author] == 1) & (facts.authors != BLANK))[facts.opinions.proposition]
    return bool(2 * personal.sum() > len(personal))


def _repute(evidence: Floats) -> Floats:
    """Twice the chance that a member's own reputation is above the scale's middle or the usual, up to 1."""
    prior = Prior.of(evidence)
    score, low, high = reputation(evidence, prior)
    chance: Floats = ndtr(ratio(score - min(prior.mean, 0.5), (high - low) / (2 * Z)))
    return (2 * chance).clip(max=1)


def _others(block: Ballots, votes: Floats, value: Floats) -> tuple[Floats, Floats]:
    """For each rating, the weight and the weighted sum of the others on its proposition."""
    total, whole = (block.total(part)[block.proposition] for part in (votes, votes * value))
    return (total - votes).clip(0), whole - votes * value


def _leniency(rated: Sequence[Rated], regular: Bools) -> Floats:
    """How far above the other raters each one is, on average. One rating alone shows nothing.

    Only `regular` raters count, or bombing by new accounts would make the honest look lenient.
    """
    size = len(regular)

    def gaps(part: Rated) -> Floats:
        block, votes = part[0], part[1] * regular[part[0].source]
        others, whole = _others(block, votes, block.value)
        known = (votes > 0) * others / (others + 1)
        return np.stack(
            [sums(block.source, x, size) for x in (known * (block.value - ratio(whole, others)), known)]
        )

    gap, count = summed(gaps, rated)
    leniency: Floats = gap / (count + constants.LENIENCY_PRIOR) * (1 - 1 / count.clip(1))
    return leniency


def _mean_and_noise(rated: Sequence[Rated], leniency: Floats) -> tuple[float, float]:
    """The mean of the propositions' means, and the variance of ratings about those."""

    def moments(part: Rated) -> Floats:
        block, votes = part
        total, whole, squares = preferences.evidence(block, votes, ratings.levelled(block, leniency)).T
        mean, known = ratio(whole, total), total / (total + 1)
        freedom = total - ratio(block.total(votes**2), total)
        return np.array([(squares - whole * mean).sum(), freedom.sum(), known @ mean, known.sum()])

    squares, freedom, level, known = summed(moments, rated)
    return float(ratio(level, known, 0.5)), float(smoothed(squares, freedom, HIT**2))


def _learn_topic(rated: Sequence[Rated], sources: RatingSources, topic: RatingTopic) -> RatingTopic:
    mean, noise = _mean_and_noise(rated, sources.leniency)

    def losses(part: Rated) -> Floats:
        block, votes = part
        value = ratings.levelled(block, sources.leniency) - mean
        others, lead = _others(block, votes, value)
        sides = votes * np.stack([lead <= 0, lead > 0])
        return np.array([sides @ (lead / (others + pull) - value) ** 2 for pull in PULLS])

    grid = np.log(PULLS)
    pull = np.exp(grid @ softmax(-summed(losses, rated) / (2 * noise) - grid[:, None] ** 2 / 2))
    return replace(topic, mean=mean, noise=noise, pull=pull)


def _hear_witnesses(
    rated: Sequence[Rated], sources: RatingSources, topic: RatingTopic, given: Floats
) -> tuple[RatingSources, list[Rated]]:
    """Also the ratings, with no weight where a change was staged. `given` is each source's weight in all."""

    def changes_in(part: Rated) -> Changes:
        return find_changes(*part, ratings.levelled(part[0], sources.leniency), topic.noise)

    found = list(zip(rated, each(changes_in, rated), strict=True))
    witnessed = sums(joined(block.source[changes.witness] for (block, _), changes in found), None, len(given))
    usually = given * ratio(witnessed.sum(), given.sum())
    return replace(sources, witnessed=witnessed, usually_witnessed=usually), [
        (block, votes * ~changes.staged(block, witnessed, usually)[block.proposition])
        for (block, votes), changes in found
    ]


def _half_life(rated: Sequence[Rated], sources: RatingSources, topic: RatingTopic) -> float:
    """The one that best predicts each proposition's newest rating, if it clearly beats no fading."""

    def losses(part: Rated) -> Floats:
        block, votes = part
        age, value = ages_of(block, votes), ratings.levelled(block, sources.leniency) - topic.mean
        newest, earlier = np.flatnonzero(age == 0), votes * (age > 0)
        age, where = ages_of(block, earlier), block.proposition[newest]

        def loss(half_life: float) -> float:
            weight = earlier * fading(age, half_life)
            guess = block.total(weight * value) / (block.total(weight) + topic.pull.mean())
            return float(votes[newest] @ (guess[where] - value[newest]) ** 2)

        return np.array([loss(half_life) for half_life in HALF_LIVES])

    odds = -summed(losses, rated) / (2 * topic.noise)
    if odds.max() - odds[0] <= -np.log(constants.FALSE_ALARM):
        return np.inf
    # A mean, since the best alone would jump when two are close, and every score with it.
    return float(np.exp(np.log(HALF_LIVES[1:]) @ softmax(odds[1:])))
