"""Turns a source's agreement with what was concluded into its accuracy, weights and tier."""

from collections.abc import Sequence

import numpy as np

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.adaptive import constants, odds, tiers
from tribe_trust.core.adaptive.ballots import Ballots, ratio, summed, sums
from tribe_trust.core.adaptive.confusion import Agreement
from tribe_trust.core.adaptive.records import COHORTS, Records, borrowed, smoothed
from tribe_trust.core.facts import Roster


def accuracy_of(
    roster: Roster, right: Floats, said: Floats, expected: Floats | float, answers: int
) -> Floats:
    accuracy, word = smoothed(right, said, expected), constants.COHORT_PRIOR
    if roster.vouched.any():
        vouched = np.maximum(accuracy, (right + word * constants.FLAWLESS) / (said + word))
        accuracy = np.where(roster.vouched, vouched, accuracy)
    accuracy[roster.anonymous] = accuracy[roster.anonymous].clip(max=odds.stranger_accuracy(answers))
    return accuracy


class Assessor:
    """`honest` is how far each source may speak for its cohort.

    `verified` is the weight that verdicts and vouching alone give it, and `own` the share of its agreement
    that counts.
    """

    def __init__(self, blocks: Sequence[Ballots], records: Records, honest: Floats) -> None:
        self.records, self.answers, roster = records, blocks[0].answers, records.roster
        self.borrowed = borrowed(roster, records.votes)
        # Where only one answer was ever given, agreeing with it shows nothing.
        given = summed(lambda block: sums(block.answer, ~roster.banned[block.source], self.answers), blocks)
        self.informative = bool(np.count_nonzero(given) > 1 or records.tested.any())
        self.honest = honest * self.informative
        # Each vote helps to conclude what it is then judged by, so one of them is not counted.
        own = np.where(records.tested > 0, 1, 1 - 1 / records.votes.clip(1))
        self.own = own * ~roster.anonymous * self.informative

        agreed, met = self._with_vouched(blocks)
        worth = constants.VERDICT_WORTH
        self._verified_accuracy = accuracy = self._accuracy(
            worth * records.upheld + agreed, worth * records.tested + met
        )
        least = np.where(roster.vouched, odds.stranger_accuracy(self.answers), 0)
        self.verified = odds.overall_weight(np.maximum(accuracy, least), self.answers)

    def _with_vouched(self, blocks: Sequence[Ballots]) -> Floats:
        """Agreements and meetings with vouched sources, which count as any agreement does."""
        records = self.records
        vouched = records.roster.vouched & ~records.roster.banned

        def count(block: Ballots) -> Floats:
            tally = block.tally(vouched[block.source] * block.strength * ~block.settled[block.proposition])
            shares, heed = ratio(tally, tally.sum(0)), records.heed(block) * ~vouched[block.source]
            found = shares.ravel()[block.cell], shares.sum(0)[block.proposition]
            return np.stack([sums(block.source, part * heed, records.size) for part in found])

        return summed(count, blocks) if vouched.any() else np.zeros((2, records.size))

    def by_cohort(self, right: Floats, said: Floats) -> Floats:
        """The accounts with one opinion are presumed no better than the topic's sources as a whole."""
        stranger, prior = odds.stranger_accuracy(self.answers), constants.COHORT_PRIOR
        right, said, teaching = right * self.honest, said * self.honest, self.records.teaching
        overall = float((right @ teaching + prior * stranger) / (said @ teaching + prior))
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
        if (pace := self.records.ages.pace).min(initial=1) < 1:
            # Agreement that was collected in a rush may have been copied, so it cannot raise a source.
            accuracy -= (1 - pace) * (accuracy - self._verified_accuracy).clip(0)
            weight -= (1 - pace) * (weight - self.verified).clip(0)
        return accuracy, np.maximum(weight, self.verified * self.records.roster.vouched)

    def tiers(self, agreed: Floats) -> Ints:
        # One verdict that a source got right establishes it.
        verified = (tiers.credit_for(tiers.ESTABLISHED) + 1) * self.records.upheld + self.borrowed[0]
        ages = self.records.ages
        return tiers.tiers(
            self.records.roster, verified, agreed * ages.maturity, ages.seasoned & (self.honest > 0.5)
        )
