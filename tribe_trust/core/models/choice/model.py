"""Weighs the votes by what verdicts alone say of their sources, and learns their confusions from there.

Last, it fits how far the summed weights can be believed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core import constants
from tribe_trust.core.accounts import credit
from tribe_trust.core.accounts.records import Records, borrowed
from tribe_trust.core.accounts.state import Accounts, Norms
from tribe_trust.core.accounts.suspicion import SUSPECT
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import dot, joined, ratio
from tribe_trust.core.arrays.threads import each
from tribe_trust.core.detectors.covoting import blocs
from tribe_trust.core.detectors.findings import Finding
from tribe_trust.core.facts import Facts, Roster
from tribe_trust.core.model import Conclusion, State
from tribe_trust.core.models.choice import conclusion, confusion, odds
from tribe_trust.core.models.choice.accuracy import Assessor, accuracy_of
from tribe_trust.core.models.choice.state import ChoiceAccounts, ChoiceNorms, ChoiceState
from tribe_trust.core.models.pipeline import Lessons, Pipeline
from tribe_trust.core.survey import Survey
from tribe_trust.core.weights import Weights

# At the start of learning, a source of one rank has this many times the say of one in the rank below.
SENIORITY = 4.0


@dataclass(frozen=True)
class ChoiceModel(Pipeline[ChoiceAccounts, ChoiceNorms]):
    detectors = (blocs.find,)

    def prior(self) -> ChoiceNorms:
        return ChoiceNorms(
            **vars(Norms.unknown()),
            base=np.zeros(self.answers),
            lift=np.eye(confusion.width(self.answers)),
            patience=odds.PATIENCE,
            newcomer_accuracy=odds.stranger_accuracy(self.answers),
        )

    def newcomers(self, roster: Roster, topic: ChoiceNorms) -> ChoiceAccounts:
        right, said = borrowed(roster, 0)
        accuracy = accuracy_of(roster, right, said, topic.newcomer_accuracy, self.answers)
        weight = odds.overall_weight(accuracy, self.answers)
        # A good record elsewhere sets a source apart from the throwaway accounts here.
        doubt = topic.newcomer_doubt * (
            roster.hits_elsewhere < 2 * roster.misses_elsewhere + constants.OWN_PRIOR
        )
        accounts = replace(
            Accounts.of_strangers(roster),
            trust=accuracy * (1 - doubt * ~roster.above_suspicion),
            credit=right,
            doubt=np.asarray(doubt, float),
            doubt_reason=np.full(len(roster), SUSPECT, np.int8),
        )
        return ChoiceAccounts(
            **vars(accounts),
            weight=weight[:, None].repeat(confusion.width(self.answers), 1),
            verified=weight,
            known=np.zeros(len(roster), bool),
            blameless=right + 1 >= said / 2,
            camp=np.full(len(roster), 0.5),
        )

    def reliability(self, block: Ballots, roster: Roster, state: ChoiceState) -> Floats:
        table, source = state.sources.weight, block.source
        weight = table.ravel()[source * table.shape[1] + block.answer if table.shape[1] > 1 else source]
        if roster.above_suspicion.any():
            least = odds.overall_weight(odds.stranger_accuracy(self.answers), self.answers)
            weight = np.maximum(weight, least * roster.above_suspicion[source])
        return weight / odds.one_vote(self.answers)

    def start(self, survey: Survey, state: ChoiceState, findings: list[Finding]) -> ChoiceState:
        """Activity stands in for agreement."""
        records, assessor = survey.records, Assessor(survey, state.sources)
        young = records.teaching * (records.votes < credit.LIMITS[credit.UNPROVEN])
        doubt = dot(young, state.sources.doubt) / (young.sum() + constants.OWN_PRIOR)
        topic = replace(state.topic, newcomer_doubt=doubt)
        accounts = replace(
            state.sources,
            weight=assessor.verified[:, None],
            verified=assessor.verified,
            credit=assessor.credit(odds.stranger_accuracy(self.answers) * records.votes),
        )
        for rivals in findings:
            if isinstance(rivals, blocs.Rivals):
                accounts = replace(accounts, camp=rivals.camp)
                topic = replace(
                    topic, rivalry=float(rivals.belief), lockstep=rivals.lockstep, edge=rivals.edge
                )
        return State(accounts, topic)

    def learn(
        self, survey: Survey, state: ChoiceState, weights: list[Weights]
    ) -> Lessons[ChoiceAccounts, ChoiceNorms]:
        records, assessor = survey.records, Assessor(survey, state.sources)
        starts = list(each(lambda part: self._first_word(part, records), weights))
        learned = confusion.learn(confusion.parts_of(survey.blocks, starts, survey.size), assessor.assess)
        accuracy, weight = assessor.assess(learned.agreement)
        right, said = learned.agreement.right.sum(0), learned.agreement.said.sum(0)
        own_right, own_said = right * assessor.own, said * assessor.own
        accounts = replace(
            state.sources,
            # A ring's good record is only cover.
            trust=accuracy * (1 - state.sources.doubt * survey.suspects),
            credit=assessor.credit((right - constants.VERDICT_WORTH * records.upheld).clip(0)),
            weight=np.ascontiguousarray(weight.T),
            known=own_said >= 2 * constants.OWN_PRIOR,
            blameless=own_right + 1 >= own_said / 2,
        )
        counts = learned.belief.sum(1) * assessor.informative + constants.COHORT_PRIOR / 2
        topic = replace(
            state.topic,
            base=np.log(counts / counts.mean()),
            newcomer_accuracy=assessor.by_cohort(right, said)[0],
        )
        state = self.with_norms(survey, State(accounts, topic))

        def review(part: Weights) -> tuple[Floats, Floats, Floats]:
            block, belief = part.block, learned.belief[:, part.block.span]
            part.reliability = self.reliability(block, survey.roster, state)
            given = block.tally(part.kept * (part.reliability > 0))[: confusion.width(self.answers)]
            merit = (2 * belief.ravel()[block.cell] - belief.sum(0)[block.proposition]) * block.eligible
            return given @ belief[: len(given)].T, _fair_tally(part, records, accuracy, own_said), merit

        confusions, fair, merit = zip(*each(review, weights), strict=True)
        topic = replace(state.topic, lift=odds.lift_of(np.sum(confusions, 0)))
        topic = replace(topic, patience=_patience(survey.blocks, joined(fair), topic))
        return Lessons(
            state=State(state.sources, topic),
            accuracy=accuracy,
            observations=np.maximum(
                own_said * survey.activity.maturity, constants.VERDICT_WORTH * records.tested
            ),
            merit=joined(merit) * assessor.informative,
            converged=learned.converged,
        )

    def _first_word(self, weights: Weights, records: Records) -> confusion.Start:
        """Established sources have it, or throwaway accounts would confirm each other."""
        weights.fade(self.half_life)
        weights.cap_ranks()
        tally = weights.block.tally(weights.votes * SENIORITY ** weights.risen[: credit.ESTABLISHED].sum(0))
        return confusion.Start(weights.kept, records.relevance(weights.block), ratio(tally, tally.sum(0)))

    def add_up(self, facts: Facts, weights: Weights, state: ChoiceState, explain: bool) -> Conclusion:
        weights.fade(self.half_life)
        return conclusion.conclude(weights, state, explain)


def _fair_tally(weights: Weights, records: Records, accuracy: Floats, said: Floats) -> Floats:
    """The weights on each settled proposition, with its verdict taken out of the records that it shaped."""
    block, rows, answers = weights.block, weights.block.judged, weights.block.answers
    source, firmness = block.source[rows], block.firmness[block.proposition[rows]]
    whole = said[source] + constants.OWN_PRIOR
    own = constants.VERDICT_WORTH * firmness * records.relevance(block, rows)
    without = (accuracy[source] * whole - own * block.hit) / (whole - own).clip(1)
    change = odds.overall_weight(without, answers) - odds.overall_weight(accuracy[source], answers)
    fair = np.zeros(len(block))
    fair[rows] = (odds.one_vote(answers) * weights.reliability[rows] + change).clip(0) * weights.kept[rows]
    return block.tally(fair)[:, block.settled]


def _patience(ballots: Sequence[Ballots], tally: Floats, topic: ChoiceNorms) -> float:
    """The one under which the verdicts are likeliest."""
    if not tally.any():
        return odds.PATIENCE
    truth = joined(block.truth[block.settled] for block in ballots), np.arange(tally.shape[1])
    score, total = odds.scores(tally, topic.base, topic.lift), tally.sum(0)
    chances = np.array([odds.tempered(score, total, patience)[truth] for patience in odds.PATIENCES])
    # A verdict may itself be wrong, so no single one costs without bound.
    losses = -np.log(chances + odds.WRONG_VERDICTS)
    return odds.best_patience(losses @ joined(block.firmness[block.settled] for block in ballots))
