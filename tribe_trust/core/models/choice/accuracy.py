"""Turns a source's agreement with what was concluded into its accuracy, weights and credit."""

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core import constants
from tribe_trust.core.accounts import credit
from tribe_trust.core.accounts.records import COHORTS, borrowed, smoothed
from tribe_trust.core.accounts.suspicion import Suspicion
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import dot, ratio, sums
from tribe_trust.core.arrays.threads import summed
from tribe_trust.core.facts import Roster
from tribe_trust.core.models.choice import odds
from tribe_trust.core.models.choice.confusion import Agreement
from tribe_trust.core.survey import Survey


def accuracy_of(
    roster: Roster, right: Floats, said: Floats, expected: Floats | float, answers: int
) -> Floats:
    accuracy, word = smoothed(right, said, expected), constants.COHORT_PRIOR
    if roster.vouched.any():
        vouched = np.maximum(accuracy, (right + word * constants.BEST_ACCURACY) / (said + word))
        accuracy = np.where(roster.vouched, vouched, accuracy)
    accuracy[roster.anonymous] = accuracy[roster.anonymous].clip(max=odds.stranger_accuracy(answers))
    return accuracy


class Assessor:
    """`honest` is how far each source may speak for its cohort.

    `verified` is the weight that verdicts and vouching alone give it, and `own` the share of its agreement
    that counts.
    """

    def __init__(self, survey: Survey, suspicion: Suspicion) -> None:
        self.records = records = survey.records
        self.answers, roster = survey.blocks[0].answers, survey.roster
        self.borrowed = borrowed(roster, records.votes)
        # Where only one answer was ever given, agreeing with it shows nothing.
        self.informative = bool(np.count_nonzero(survey.answer_shares) > 1 or records.tested.any())
        self.honest = suspicion.good_faith(roster) * self.informative
        # Each vote helps to conclude what it is then judged by, so one of them is not counted.
        own = np.where(records.tested > 0, 1, 1 - 1 / records.votes.clip(1))
        self.own = own * ~roster.anonymous * self.informative

        agreed, met = self._with_vouched(survey.blocks)
        worth = constants.VERDICT_WORTH
        self._verified_accuracy = accuracy = self._accuracy(
            worth * records.upheld + agreed, worth * records.tested + met
        )
        least = np.where(roster.vouched, odds.stranger_accuracy(self.answers), 0)
        self.verified = odds.overall_weight(np.maximum(accuracy, least), self.answers)

    def _with_vouched(self, blocks: list[Ballots]) -> Floats:
        """Agreements and meetings with vouched sources, which count as any agreement does."""
        records = self.records
        vouched = records.roster.vouched & ~records.roster.banned

        def count(block: Ballots) -> Floats:
            tally = block.tally(vouched[block.source] * block.strength * ~block.settled[block.proposition])
            shares, worth = ratio(tally, tally.sum(0)), records.relevance(block) * ~vouched[block.source]
            found = shares.ravel()[block.cell], shares.sum(0)[block.proposition]
            return np.stack([sums(block.source, part * worth, records.size) for part in found])

        return summed(count, blocks) if vouched.any() else np.zeros((2, records.size))

    def by_cohort(self, right: Floats, said: Floats) -> Floats:
        """The accounts with one opinion are presumed no better than the topic's sources as a whole."""
        stranger, prior = odds.stranger_accuracy(self.answers), constants.COHORT_PRIOR
        right, said, teaching = right * self.honest, said * self.honest, self.records.teaching
        overall = float((dot(right, teaching) + prior * stranger) / (dot(said, teaching) + prior))
        presumed = np.where(np.arange(COHORTS) == 0, min(stranger, overall), stranger)
        return self.records.by_cohort(right, said, presumed, prior)

    def _accuracy(self, right: Floats, said: Floats) -> Floats:
        expected = self.by_cohort(right, said)[self.records.cohort]
        right, said = right * self.own + self.borrowed[0], said * self.own + self.borrowed[1]
        return accuracy_of(self.records.roster, right, said, expected, self.answers)

    def assess(self, agreement: Agreement) -> tuple[Floats, Floats]:
        """Each source's accuracy, and its weight by answer. No crowd can wear down a vouched source."""
        accuracy, own = self._accuracy(agreement.right.sum(0), agreement.said.sum(0)), self.own
        counted = Agreement(said=agreement.said * own, right=agreement.right * own, true=agreement.true * own)
        weight = odds.answer_weights(accuracy, counted, self.answers)
        if (maturity := self.records.activity.maturity).min(initial=1) < 1:
            # Agreement may have been copied in a rush, so it raises a source only as that matures.
            accuracy -= (1 - maturity) * (accuracy - self._verified_accuracy).clip(0)
            weight -= (1 - maturity) * (weight - self.verified).clip(0)
        return accuracy, np.maximum(weight, self.verified * self.records.roster.vouched)

    def credit(self, agreed: Floats) -> Floats:
        """One verdict that a source got right establishes it. Agreement can be farmed, so to prove a source
        it takes days in good company too.
        """
        activity = self.records.activity
        verified = credit.FULLY_ESTABLISHED * self.records.upheld + self.borrowed[0]
        most = np.maximum(credit.FULLY_ESTABLISHED, 2 * activity.days_in_company * self.honest)
        earned: Floats = verified + np.minimum(agreed * activity.pace * activity.maturity, most)
        return earned
