"""The model for a topic where one answer is right. docs/methods/adaptive.md states it in full.

A fit sets copies and rings aside, weighs the votes by what verdicts alone say of their sources, learns
each source's confusions from there, and last fits how far the summed weights can be believed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.adaptive import choices, confusion, constants, odds, tiers
from tribe_trust.core.adaptive.accuracy import Assessor, accuracy_of
from tribe_trust.core.adaptive.ballots import Ballots, blocks, each, joined, ratio
from tribe_trust.core.adaptive.bursts import Bursts, burst_groups
from tribe_trust.core.adaptive.choices import ChoiceSources, ChoiceState, ChoiceTopic
from tribe_trust.core.adaptive.confusion import Learned
from tribe_trust.core.adaptive.copies import find_copies
from tribe_trust.core.adaptive.records import Records, borrowed
from tribe_trust.core.adaptive.rings import Rings, find_rings
from tribe_trust.core.adaptive.weights import Weights
from tribe_trust.core.facts import Facts, Roster
from tribe_trust.core.model import Conclusion, Fit, State


@dataclass(frozen=True)
class ChoiceModel:
    answers: int
    half_life: float

    def prior(self) -> ChoiceTopic:
        return ChoiceTopic(
            base=np.zeros(self.answers),
            lift=np.eye(confusion.width(self.answers)),
            patience=constants.PATIENCE,
            newcomer_accuracy=odds.stranger_accuracy(self.answers),
        )

    def newcomers(self, roster: Roster, topic: ChoiceTopic) -> ChoiceSources:
        nothing, (right, said) = np.zeros(len(roster)), borrowed(roster, 0)
        accuracy = accuracy_of(roster, right, said, topic.newcomer_accuracy, self.answers)
        weight = odds.overall_weight(accuracy, self.answers)
        # A good record elsewhere sets a source apart from the throwaway accounts here.
        stranger = roster.hits_elsewhere < 2 * roster.misses_elsewhere + constants.OWN_PRIOR
        return ChoiceSources(
            accuracy=accuracy,
            weight=weight[:, None].repeat(confusion.width(self.answers), 1),
            verified=weight,
            tier=tiers.tiers(roster, right, nothing),
            known=nothing > 0,
            blameless=right + 1 >= said / 2,
            share=nothing + 1,
            suspicion=np.where(stranger, topic.newcomer_suspicion, 0.0),
            named=nothing > 0,
            camp=nothing + 0.5,
        )

    def conclude(self, facts: Facts, state: ChoiceState, *, explain: bool) -> Conclusion:
        def part(block: Ballots) -> Conclusion:
            return choices.conclude(block, facts.roster, state, self.half_life, explain)

        return Conclusion.joined(each(part, blocks(facts, facts.opinions, self.answers)))

    def fit(self, facts: Facts) -> Fit[ChoiceSources, ChoiceTopic]:
        roster, ballots = facts.roster, blocks(facts, facts.answerable(), self.answers)
        records = Records(facts, ballots, self.half_life, 1 / self.answers)
        copies = find_copies(ballots, records)
        rings = find_rings(ballots, records, copies.share)
        assessor = Assessor(ballots, records, (1 - rings.suspicion) * copies.share)

        state = self._start(ballots, assessor, copies.share, rings)
        learned = self._learn(ballots, assessor, state)
        state = self._with_learned(ballots, assessor, state, learned)
        sources, said = state.sources, learned.agreement.said.sum(0) * assessor.own

        def review(block: Ballots) -> tuple[Bursts, Floats, Floats]:
            weights, bursts = choices.weigh(block, roster, state, self.half_life)
            heard = block.tally(weights.kept * (weights.earned > 0))[: confusion.width(self.answers)]
            fair = _fair_tally(block, weights, records, sources.accuracy, said)
            return bursts, heard @ learned.belief[: len(heard), block.span].T, fair

        bursts, confusions, fair = zip(*each(review, ballots), strict=True)
        topic = replace(state.topic, lift=odds.lift_of(np.sum(confusions, 0)))
        topic = replace(topic, patience=_patience(ballots, joined(fair), topic))
        earned = np.maximum(said * records.ages.pace, constants.VERDICT_WORTH * records.tested)
        # Hosts grant privileges by tier, and a record that was earned as cover deserves none.
        tier = sources.tier * ((sources.suspicion < 0.5) & (sources.share == 1))
        return Fit(
            state=State(sources, topic),
            sources=records.columns(choices.trust_of(sources, roster), sources.accuracy, earned, tier),
            groups=[
                *rings.groups,
                *(group for group in copies.groups if not rings.named[group.sources].all()),
                *burst_groups(ballots, bursts, rings.named | (copies.share < 1), records.votes),
            ],
            converged=learned.converged,
        )

    def _start(
        self, ballots: Sequence[Ballots], assessor: Assessor, share: Floats, rings: Rings
    ) -> ChoiceState:
        """The state that verdicts and vouching give alone. Activity stands in for agreement."""
        records = assessor.records
        tier = assessor.tiers(odds.stranger_accuracy(self.answers) * records.votes)
        young = records.teaching * (records.votes < tiers.credit_for(tiers.ESTABLISHED))
        topic = replace(
            self.prior(),
            newcomer_suspicion=young @ rings.suspicion / (young.sum() + constants.OWN_PRIOR),
            usual=tiers.usual_of(ballots, records.roster, tier),
        )
        sources = replace(
            self.newcomers(records.roster, topic),
            weight=assessor.verified[:, None],
            verified=assessor.verified,
            tier=tier,
            share=share,
            suspicion=rings.suspicion,
            named=rings.named,
        )
        if rivals := rings.rivals:
            sources = replace(sources, camp=rivals.camp)
            topic = replace(topic, rivals=True, lockstep=rivals.lockstep, edge=rivals.edge)
        return State(sources, topic)

    def _learn(self, ballots: Sequence[Ballots], assessor: Assessor, state: ChoiceState) -> Learned:
        records = assessor.records
        # Established sources have the first word, or throwaway accounts would confirm each other.
        tier: Ints = tiers.held(records.roster, state.sources.tier).clip(max=tiers.ESTABLISHED)
        seniority = constants.TIER_STEP ** (tier - tiers.ESTABLISHED)

        def weigh(block: Ballots) -> confusion.Heard:
            weights, _ = choices.weigh(block, records.roster, state, self.half_life)
            tally = block.tally(weights.votes * seniority[block.source])
            return weights.kept, records.heed(block), ratio(tally, tally.sum(0))

        return confusion.learn(confusion.parts_of(ballots, weigh, records.size), assessor.assess)

    def _with_learned(
        self, ballots: Sequence[Ballots], assessor: Assessor, state: ChoiceState, learned: Learned
    ) -> ChoiceState:
        records, (accuracy, weight) = assessor.records, assessor.assess(learned.agreement)
        right, said = learned.agreement.right.sum(0), learned.agreement.said.sum(0)
        tier = assessor.tiers((right - constants.VERDICT_WORTH * records.upheld).clip(0))
        sources = replace(
            state.sources,
            accuracy=accuracy,
            weight=np.ascontiguousarray(weight.T),
            tier=tier,
            known=said * assessor.own >= 2 * constants.OWN_PRIOR,
            blameless=right * assessor.own + 1 >= said * assessor.own / 2,
        )
        counts = learned.belief.sum(1) * assessor.informative + constants.COHORT_PRIOR / 2
        topic = replace(
            state.topic,
            base=np.log(counts / counts.mean()),
            newcomer_accuracy=assessor.by_cohort(right, said)[0],
            usual=tiers.usual_of(ballots, records.roster, tier),
        )
        return State(sources, topic)


def _fair_tally(block: Ballots, weights: Weights, records: Records, accuracy: Floats, said: Floats) -> Floats:
    """The weights on each settled proposition, with its verdict taken out of the records that it shaped."""
    rows, answers = block.judged, block.answers
    source, firmness = block.source[rows], block.firmness[block.proposition[rows]]
    whole = said[source] + constants.OWN_PRIOR
    own = constants.VERDICT_WORTH * firmness * records.heed(block, rows)
    without = (accuracy[source] * whole - own * block.hit) / (whole - own).clip(1)
    change = odds.overall_weight(without, answers) - odds.overall_weight(accuracy[source], answers)
    fair = np.zeros(len(block))
    fair[rows] = (odds.one_vote(answers) * weights.earned[rows] + change).clip(0) * weights.kept[rows]
    return block.tally(fair)[:, block.settled]


def _patience(ballots: Sequence[Ballots], tally: Floats, topic: ChoiceTopic) -> float:
    """The one under which the verdicts are likeliest."""
    if not tally.any():
        return constants.PATIENCE
    truth = joined(block.truth[block.settled] for block in ballots), np.arange(tally.shape[1])
    score, total = odds.scores(tally, topic.base, topic.lift), tally.sum(0)
    chances = np.array([odds.tempered(score, total, patience)[truth] for patience in odds.PATIENCES])
    # A verdict may itself be wrong, so no single one costs without bound.
    losses = -np.log(chances + constants.FALSE_ALARM)
    return odds.best_patience(losses @ joined(block.firmness[block.settled] for block in ballots))
