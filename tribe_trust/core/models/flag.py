"""The model for reports. `score` is the chance that a moderator upholds them.

    record = (upheld + RECORD_PRIOR * usual) / (judged + RECORD_PRIOR), leaving out the case at hand
    weight = logit(record) - logit(HOPELESS * usual), and never below 0
    logit(score) = θ0 + θ1 w1 + θ2 w2 + θ3 w3 + θ4 * 2 (√(1 + Σ max(logit(record), 0)) - 1)
                   + θ5 (logit(the author's record) - logit(the usual author's))

`usual` is the topic's share of upheld reports, and w1 to w3 are the three heaviest weights. The root allows
for people erring together. An author's record is the share of the cases against them that were upheld. θ is
fitted to the verdicts, from a cautious prior and with no negative slope. Where the reports that count add up
to less than one, the score is that much less.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core.accounts.state import Accounts, Norms
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.regression import logistic
from tribe_trust.core.arrays.sums import dot, joined, sums
from tribe_trust.core.arrays.threads import each
from tribe_trust.core.constants import BEST_ACCURACY, VERDICT_WORTH
from tribe_trust.core.detectors.authors import campaigns
from tribe_trust.core.detectors.covoting import copies, lockstep
from tribe_trust.core.detectors.findings import Finding
from tribe_trust.core.facts import Claims, Facts, Roster
from tribe_trust.core.model import CONTESTED, DECIDED, INSUFFICIENT, SURE, Conclusion, State, Z
from tribe_trust.core.models.pipeline import Lessons, Pipeline
from tribe_trust.core.survey import Survey
from tribe_trust.core.weights import Weights

# How soon a reporter's or an author's own record outweighs the topic's.
RECORD_PRIOR = 7.0
# The share of the usual record below which a reporter adds nothing.
HOPELESS = 0.5
LEADING = 3
# The prior on θ, and its variances. One report from a stranger is upheld about one time in four.
CAUTIOUS = np.array([-2.0, 0.5, 0.25, 0.25, 0.15, 0.5])
VARIANCES = np.array([4, 0.5, 0.5, 0.5, 0.5, 0.5])


@dataclass(frozen=True, kw_only=True)
class FlagAccounts(Accounts):
    upheld: Floats
    judged: Floats
    # The same for the cases against it as an author.
    lost_cases: Floats
    cases: Floats


@dataclass(frozen=True, kw_only=True)
class FlagNorms(Norms):
    usual: float  # the share of reports that are upheld
    usual_case: float  # and of cases
    slopes: Floats
    covariance: Floats


FlagState = State[FlagAccounts, FlagNorms]


@dataclass(frozen=True)
class FlagModel(Pipeline[FlagAccounts, FlagNorms]):
    detectors = (lockstep.find_in_reports, copies.find, campaigns.find_in_reports)

    def prior(self) -> FlagNorms:
        return FlagNorms(
            **vars(Norms.unknown()), usual=0.5, usual_case=0.5, slopes=CAUTIOUS, covariance=np.diag(VARIANCES)
        )

    def newcomers(self, roster: Roster, topic: FlagNorms) -> FlagAccounts:
        nothing = np.zeros(len(roster))
        accounts = replace(
            Accounts.of_strangers(roster), trust=_record(roster, nothing, nothing, topic.usual)
        )
        return FlagAccounts(
            **vars(accounts), upheld=nothing, judged=nothing, lost_cases=nothing, cases=nothing
        )

    def evidence_in(self, facts: Facts) -> Claims:
        """Anything but a yes is no report. Such rows come from a topic that was a choice before."""
        claims = facts.answerable()
        return claims[claims.expectations(2)[:, 0] > 0.5]

    def reliability(self, block: Ballots, roster: Roster, state: FlagState) -> Floats:
        """It depends on the case, so `Reports` sets it."""
        return np.ones(len(block))

    def start(self, survey: Survey, state: FlagState, findings: list[Finding]) -> FlagState:
        records, roster, activity = survey.records, survey.roster, survey.activity
        faith = state.sources.good_faith(roster)
        counted = faith * ~roster.banned
        usual = float((dot(records.upheld, counted) + 1) / (dot(records.tested, counted) + 2))
        reported = survey.by_proposition(survey.eligible) > 0
        cases = joined(block.firmness for block in survey.blocks) * reported
        lost = cases * (joined(block.truth for block in survey.blocks) == 0)
        author = np.full(len(cases), BLANK) if survey.facts.authors is None else survey.facts.authors
        lost_cases, all_cases = (sums(author + 1, part, survey.size + 1)[1:] for part in (lost, cases))
        accounts = replace(
            state.sources,
            trust=_record(roster, records.upheld, records.tested, usual) * faith,
            credit=(records.votes * activity.pace * activity.maturity + VERDICT_WORTH * records.upheld)
            * faith,
            upheld=records.upheld,
            judged=records.tested,
            lost_cases=lost_cases,
            cases=all_cases,
        )
        return State(
            accounts, replace(state.topic, usual=usual, usual_case=(lost.sum() + 1) / (cases.sum() + 2))
        )

    def learn(
        self, survey: Survey, state: FlagState, weights: list[Weights]
    ) -> Lessons[FlagAccounts, FlagNorms]:
        def cases(part: Weights) -> Floats:
            block = part.block
            # A campaign is known from these very verdicts, so its cut would give them away.
            reports = Reports(part, state, survey.records.relevance(block), part.without("campaign"))
            counted = block.firmness * reports.presence()
            return np.vstack([reports.features(), block.truth == 0, counted])[:, counted > 0]

        *features, upheld, firmness = joined(each(cases, weights))
        bounded = np.arange(len(CAUTIOUS)) > 0
        fitted = logistic(np.array(features), upheld, firmness, CAUTIOUS, VARIANCES, not_negative=bounded)
        outcomes = joined((np.where(b.truth == 0, 1, -1) * b.firmness)[b.proposition] for b in survey.blocks)
        accounts = state.sources
        return Lessons(
            state=State(accounts, replace(state.topic, slopes=fitted.slopes, covariance=fitted.covariance)),
            accuracy=_record(survey.roster, accounts.upheld, accounts.judged, state.topic.usual),
            observations=accounts.judged,
            merit=outcomes * survey.eligible,
            converged=fitted.converged,
        )

    def add_up(self, facts: Facts, weights: Weights, state: FlagState, explain: bool) -> Conclusion:
        """A dismissed case is scored on the reports that came after, if any did."""
        block, topic = weights.block, state.topic
        seen = _judged(facts, block)
        weights.cut("uncertain", block.answer == 0)
        renewed = block.settled & (block.truth == 1) & (block.total(~seen & (weights.kept > 0)) > 0)
        weights.cut("dismissed", ~(seen & renewed[block.proposition]))
        reports = Reports(weights, state, seen.astype(float), weights.kept)
        weights.reliability = reports.reliability
        weights.cut("unreliable", weights.reliability > 0)

        # Accounts cost nothing, so those without an upheld report have no part in hiding or reopening.
        features, backed = reports.features(), reports.features(reports.tried)
        untried = block.total(weights.kept * ~reports.tried).clip(max=0.5)
        reporters = (block.total(weights.kept * reports.tried) + untried).round(6)
        odds, reported = topic.slopes @ features, reports.presence()
        margin = Z * np.sqrt(np.einsum("ij,ik,kj->j", features, topic.covariance, features))
        score, low, high = expit([odds, odds - margin, odds + margin]) * reported
        decided = (reported == 1) & ((low > 0.5) & (score >= SURE) | (high < 0.5) & (score <= 1 - SURE))
        return Conclusion(
            distribution=np.stack([score, 1 - score], 1),
            uncertainty=1 - reported + high - low,
            status=np.where(decided, DECIDED, np.where(reporters > 1, CONTESTED, INSUFFICIENT)),
            interval=np.stack([low, high], 1),
            columns={
                "forecast": expit(topic.slopes @ backed) * reports.presence(reports.tried),
                "reporters": reporters,
                "renewed": renewed,
            },
            opinions=weights.explained(weights.votes) if explain else {},
        )


class Reports:
    """One block's reports. `own` is how much each one's case counted in its source's record.

    A `tried` source is vouched for, or has had a report upheld.
    """

    def __init__(self, weights: Weights, state: FlagState, own: Floats, kept: Floats) -> None:
        self.block = block = weights.block
        self.kept = kept
        roster, accounts, usual, source = weights.roster, state.sources, state.topic.usual, block.source
        own = np.minimum(own * block.firmness[block.proposition], accounts.judged[source])
        judged = accounts.judged[source] - own
        upheld = (accounts.upheld[source] - own * (block.truth[block.proposition] == 0)).clip(0, judged)
        self.odds = logit(_record(roster, upheld, judged, usual, source))
        self.reliability = (self.odds - logit(HOPELESS * usual)).clip(0)
        self.tried = (upheld > 0) | roster.vouched[source]
        self.against_author = _against_authors(block, state)

    def presence(self, among: Bools | bool = True) -> Floats:
        """How far each proposition has been reported at all, by up to one report that counts."""
        return self.block.total(self.kept * among).clip(max=1)

    def features(self, among: Bools | bool = True) -> Floats:
        """The terms that θ multiplies, by proposition."""
        block, where, kept = self.block, self.block.proposition, self.kept * among
        votes = self.reliability * kept
        order = np.argsort(where - votes / (votes.max(initial=0) + 1), kind="stable")
        rank = np.arange(len(block)) - (block.voters.cumsum() - block.voters)[where]
        leading = np.zeros((LEADING, block.size))
        leading[rank[rank < LEADING], where[rank < LEADING]] = votes[order][rank < LEADING]
        # Any number of reporters without an upheld report add as much as LEADING of them do.
        untried = kept * ~self.tried
        crowding = 1 - (LEADING / block.total(untried).clip(LEADING))[where]
        rest = block.total(self.odds.clip(0) * (kept - untried * crowding))
        return np.vstack([np.ones(block.size), leading, 2 * (np.sqrt(1 + rest) - 1), self.against_author])


def _against_authors(block: Ballots, state: FlagState) -> Floats:
    """By proposition: the log odds that its author's other cases add."""
    author, usual = np.full(block.size, BLANK), state.topic.usual_case
    if block.author is None or not len(block):
        return np.zeros(block.size)
    author[block.proposition] = block.author
    cases = (state.sources.cases[author] - block.firmness).clip(0)
    lost = (state.sources.lost_cases[author] - block.firmness * (block.truth == 0)).clip(0, cases)
    odds = logit((lost + RECORD_PRIOR * usual) / (cases + RECORD_PRIOR)) - logit(usual)
    return np.where(author == BLANK, 0, odds)


def _judged(facts: Facts, block: Ballots) -> Bools:
    """Which of the block's rows are the very ones that a verdict judged."""
    claims = facts.opinions[block.rows]
    judged = facts.judged[
        slice(*np.searchsorted(facts.judged.proposition, [block.span.start, block.span.stop]))
    ]
    pairs, known = (rows.proposition * len(facts.roster) + rows.source for rows in (claims, judged))
    place = np.searchsorted(known, pairs)
    found: Bools = (np.append(known, -1)[place] == pairs) & (
        np.append(judged.times(-1), 0)[place] == claims.times(-1)
    )
    return found


def _record(
    roster: Roster, upheld: Floats, judged: Floats, usual: float, source: Ints | slice = slice(None)
) -> Floats:
    """The vouched are presumed flawless. The cleared are never worse than usual, nor a guest better."""
    presumed = np.where(roster.vouched[source], BEST_ACCURACY, usual)
    record = (upheld + RECORD_PRIOR * presumed) / (judged + RECORD_PRIOR)
    least = np.where(roster.above_suspicion[source], usual, 1e-6)
    return record.clip(least, np.where(roster.anonymous[source], usual, 1 - 1e-6))
