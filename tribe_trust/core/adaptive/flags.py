"""The model for reports. `score` is the chance that a moderator upholds them.

    record = (upheld + REPORTER_PRIOR * usual) / (judged + REPORTER_PRIOR), leaving out the case at hand
    weight = logit(record) - logit(HOPELESS * usual), and never below 0
    logit(score) = θ0 + θ1 w1 + θ2 w2 + θ3 w3 + θ4 * 2 (√(1 + Σ max(logit(record), 0)) - 1)

`usual` is the topic's share of upheld reports, and w1 to w3 are the three heaviest weights. The root allows
for people erring together. θ is fitted to the verdicts, from a cautious prior and with no negative slope, so
a further report never lowers a score.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import bdtrc, expit, logit

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants, lockstep, tiers
from tribe_trust.core.adaptive.ballots import Ballots, blocks, each, joined, sums
from tribe_trust.core.adaptive.copies import find_copies
from tribe_trust.core.adaptive.records import Records
from tribe_trust.core.adaptive.weights import Weights
from tribe_trust.core.facts import Claims, Facts, Roster
from tribe_trust.core.model import CONTESTED, DECIDED, INSUFFICIENT, SURE, Conclusion, Fit, Group, State, Z

LEADING = 3
# The prior on θ. One report from a stranger is upheld about one time in four.
CAUTIOUS = np.array([-2.0, 0.5, 0.25, 0.25, 0.15])
WIDTHS = np.array([8, 1, 1, 1, 1])  # its variances times FIRMNESS. Sites differ most in θ0.


@dataclass(frozen=True, kw_only=True)
class FlagSources:
    upheld: Floats
    judged: Floats
    ringed: Bools
    tier: Ints


@dataclass(frozen=True, kw_only=True)
class FlagTopic:
    usual: float
    slopes: Floats
    covariance: Floats


FlagState = State[FlagSources, FlagTopic]


def _reports(claims: Claims) -> Claims:
    """Anything but a yes is no report. Such rows come from a topic that was a choice before."""
    return claims[claims.expectations(2)[:, 0] > 0.5]


@dataclass(frozen=True)
class FlagModel:
    half_life: float

    def prior(self) -> FlagTopic:
        return FlagTopic(usual=0.5, slopes=CAUTIOUS, covariance=np.diag(WIDTHS / constants.FIRMNESS))

    def newcomers(self, roster: Roster, topic: FlagTopic) -> FlagSources:
        nothing = np.zeros(len(roster))
        return FlagSources(upheld=nothing, judged=nothing, ringed=nothing > 0, tier=nothing.astype(np.int8))

    def fit(self, facts: Facts) -> Fit[FlagSources, FlagTopic]:
        roster, reports = facts.roster, _reports(facts.answerable())
        ballots = blocks(facts, reports, 2)
        records = Records(facts, ballots, self.half_life, 0.5)
        copies, (ringed, rings) = find_copies(ballots, records), _find_rings(facts, reports, ballots)
        ringed |= copies.share < 1
        counted = ~roster.banned & ~ringed
        usual = float((records.upheld @ counted + 1) / (records.tested @ counted + 2))
        wrongly = records.tested - records.upheld
        credit = (tiers.credit_for(tiers.UNPROVEN) * (records.upheld - wrongly)).clip(0) * counted
        tier = tiers.tiers(roster, credit * records.ages.maturity, 0 * credit)
        sources = FlagSources(upheld=records.upheld, judged=records.tested, ringed=ringed, tier=tier)
        state = State(sources, replace(self.prior(), usual=usual))

        def cases(block: Ballots) -> Floats:
            features = _weigh(block, roster, state, records.heed(block)).features(block)
            return np.vstack([features, block.truth == 0, block.firmness])[
                :, block.settled & (features[0] > 0)
            ]

        *features, upheld, firmness = joined(each(cases, ballots))
        slopes, covariance, converged = _regress(np.array(features), upheld, firmness)
        record = _record(roster, sources.upheld, sources.judged, usual)
        return Fit(
            state=State(sources, FlagTopic(usual=usual, slopes=slopes, covariance=covariance)),
            sources=records.columns(
                record * (~ringed | roster.above_suspicion), record, records.tested, tier
            ),
            groups=[*rings, *copies.groups],
            converged=converged,
        )

    def conclude(self, facts: Facts, state: FlagState, *, explain: bool) -> Conclusion:
        """A dismissed case is scored on the reports that came after, if any did."""
        claims, topic = facts.opinions, state.topic
        judged = _among(claims, facts.judged, len(facts.roster))
        trust = _record(facts.roster, state.sources.upheld, state.sources.judged, topic.usual)

        def part(block: Ballots) -> Conclusion:
            dismissed, seen = block.settled & (block.truth == 1), judged[block.rows]
            renewed = dismissed & (block.total(~seen & (block.answer == 0)) > 0)
            own, current = seen.astype(float), ~(seen & renewed[block.proposition])
            reports = _weigh(block, facts.roster, state, own, current)
            features, weights, tried = reports.features(block), reports.weights, reports.tried
            # Accounts cost nothing, so those without an upheld report have no part in hiding.
            backed = reports.features(block, tried)
            forecast = expit(topic.slopes @ backed) * backed[0]
            untried = block.total(weights.kept * ~tried).clip(max=0.5)
            reporters = (block.total(weights.kept * tried) + untried).round(6)
            odds = topic.slopes @ features
            margin = Z * np.sqrt(np.einsum("ij,ik,kj->j", features, topic.covariance, features))
            heard = features[0] > 0
            score, low, high = expit([odds, odds - margin, odds + margin]) * heard
            decided = heard & ((low > 0.5) & (score >= SURE) | (high < 0.5) & (score <= 1 - SURE))
            return Conclusion(
                distribution=np.stack([score, 1 - score], 1),
                uncertainty=np.where(heard, high - low, 1),
                status=np.where(decided, DECIDED, np.where(reporters > 1, CONTESTED, INSUFFICIENT)),
                interval=np.stack([low, high], 1),
                columns={"forecast": forecast, "reporters": reporters, "renewed": renewed},
                opinions=weights.explained((trust * ~facts.roster.banned)[block.source], weights.votes)
                if explain
                else {},
            )

        return Conclusion.joined(each(part, blocks(facts, claims, 2)))


def _among(claims: Claims, judged: Claims, sources: int) -> Bools:
    """Which rows are the very ones that a verdict judged."""
    pairs, known = (rows.proposition * sources + rows.source for rows in (claims, judged))
    place = np.searchsorted(known, pairs)
    found: Bools = (np.append(known, -1)[place] == pairs) & (
        np.append(judged.times(-1), 0)[place] == claims.times(-1)
    )
    return found


def _record(
    roster: Roster, upheld: Floats, judged: Floats, usual: float, source: Ints | slice = slice(None)
) -> Floats:
    """A vouched reporter is presumed flawless, and the anonymous one never better than usual."""
    presumed = np.where(roster.vouched[source], constants.FLAWLESS, usual)
    record = (upheld + constants.REPORTER_PRIOR * presumed) / (judged + constants.REPORTER_PRIOR)
    return record.clip(1e-6, np.where(roster.anonymous[source], usual, 1 - 1e-6))


@dataclass(frozen=True, kw_only=True)
class Reports:
    """By row: whether it is `heard`, the log `odds` of its source's record, and if that source is `tried`.

    A tried source is vouched for, or has had a report upheld.
    """

    weights: Weights
    heard: Bools
    odds: Floats
    tried: Bools

    def features(self, block: Ballots, among: Bools | bool = True) -> Floats:
        """The terms that θ multiplies, by proposition."""
        where, kept = block.proposition, self.weights.kept * among
        votes = self.weights.earned * kept
        order = np.argsort(where - votes / (votes.max(initial=0) + 1), kind="stable")
        rank = np.arange(len(block)) - (block.voters.cumsum() - block.voters)[where]
        leading = np.zeros((LEADING, block.size))
        leading[rank[rank < LEADING], where[rank < LEADING]] = votes[order][rank < LEADING]
        # Any number of reporters without an upheld report add as much as LEADING of them do.
        untried = kept * ~self.tried
        crowding = 1 - (LEADING / block.total(untried).clip(LEADING))[where]
        rest = block.total(self.odds.clip(0) * (kept - untried * crowding))
        return np.vstack([block.total(self.heard & among) > 0, leading, 2 * (np.sqrt(1 + rest) - 1)])


def _weigh(
    block: Ballots, roster: Roster, state: FlagState, own: Floats, current: Bools | None = None
) -> Reports:
    """`own` is how much each row's case counted in its source's record."""
    sources, source, where, usual = state.sources, block.source, block.proposition, state.topic.usual
    own = np.minimum(own * block.firmness[where], sources.judged[source])
    upheld = (sources.upheld[source] - own * (block.truth[where] == 0)).clip(0, sources.judged[source] - own)
    odds = logit(_record(roster, upheld, sources.judged[source] - own, usual, source))
    weights = Weights((odds - logit(constants.HOPELESS * usual)).clip(0))
    weights.cut_sources("banned", ~roster.banned, source)
    weights.cut_own(block)
    weights.cut("uncertain", block.strength * (block.answer == 0))
    weights.cut("dismissed", 1.0 if current is None else current)
    heard = weights.kept > 0
    weights.cut("unreliable", weights.earned > 0)
    weights.pool("ring", block, (sources.ringed & ~roster.above_suspicion)[source])
    return Reports(weights=weights, heard=heard, odds=odds, tried=(upheld > 0) | roster.vouched[source])


def _regress(features: Floats, upheld: Floats, firmness: Floats) -> tuple[Floats, Floats, bool]:
    """Bayesian logistic regression: the most probable θ, and Laplace's approximation to its covariance."""
    precision = constants.FIRMNESS / WIDTHS

    def loss(slopes: Floats) -> tuple[float, Floats]:
        odds, away = slopes @ features, slopes - CAUTIOUS
        value = firmness @ (np.logaddexp(0, odds) - upheld * odds) + precision @ away**2 / 2
        return value, features @ (firmness * (expit(odds) - upheld)) + precision * away

    bounds = [(None, None)] + [(0, None)] * (len(CAUTIOUS) - 1)
    best = minimize(loss, CAUTIOUS, jac=True, bounds=bounds, options={"ftol": 1e-14, "gtol": 1e-8})
    chance = expit(best.x @ features)
    curvature = (features * firmness * chance * (1 - chance)) @ features.T + np.diag(precision)
    return best.x, np.linalg.inv(curvature), best.status != 1


def _find_rings(facts: Facts, reports: Claims, ballots: list[Ballots]) -> tuple[Bools, list[Group]]:
    """Good reporters also pick the same targets, so verdicts must have dismissed too many of a block's."""
    roster, settled = facts.roster, joined(block.settled for block in ballots)
    dismissed = settled & (joined(block.truth for block in ballots) == 1)
    able = reports[~roster.above_suspicion[reports.source]]
    ringed = np.zeros(len(roster), bool)
    if not dismissed.any():
        return ringed, []
    graph = lockstep.Graph(able, able.answer == 0, (len(roster), facts.propositions))
    losses, trials = (sums(able.source, x[able.proposition], len(roster)) for x in (dismissed, settled))

    def guilty(block: lockstep.Block) -> bool:
        lost, tried = (x.sum() - x[block.members].sum() for x in (losses, trials))
        chance = bdtrc(
            dismissed[block.targets].sum() - 1, settled[block.targets].sum(), (lost + 1) / (tried + 2)
        )
        return bool(chance < constants.FALSE_ALARM)

    groups = []
    for block in graph.blocks(guilty, roster.banned):
        ringed[block.members] = True
        lost, tried = dismissed[block.targets].sum(), settled[block.targets].sum()
        groups.append(block.group(verdicts_lost=float(lost), verdicts_won=float(tried - lost)))
    return ringed, groups
