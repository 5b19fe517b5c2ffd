"""What votes and ratings share. People may differ here, so disagreeing costs nothing."""

from abc import ABC
from dataclasses import dataclass, replace

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core import constants
from tribe_trust.core.accounts import credit
from tribe_trust.core.accounts.records import smoothed
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import joined
from tribe_trust.core.arrays.threads import each
from tribe_trust.core.degrees import held
from tribe_trust.core.detectors.arrivals.crowds import VOICES, allowed_on_a_side
from tribe_trust.core.detectors.authors import campaigns, farms, trading
from tribe_trust.core.detectors.covoting import copies, lockstep
from tribe_trust.core.detectors.findings import Finding
from tribe_trust.core.facts import Roster
from tribe_trust.core.model import State
from tribe_trust.core.models.pipeline import AccountsT, NormsT, Pipeline
from tribe_trust.core.survey import Survey


@dataclass(frozen=True)
class PreferenceModel(Pipeline[AccountsT, NormsT], ABC):
    graded = True
    detectors = (farms.find, trading.find, copies.find, lockstep.find, campaigns.find)

    def start(
        self, survey: Survey, state: State[AccountsT, NormsT], findings: list[Finding]
    ) -> State[AccountsT, NormsT]:
        """Credit comes from opinions that were given at a human pace, and from works that were liked."""
        activity, faith = survey.activity, state.sources.good_faith(survey.roster)
        earned = survey.by_source(joined(each(lambda block: _earning(survey, block), survey.blocks)))
        earned = (earned * activity.pace * activity.maturity + state.sources.credit) * faith
        if survey.ties:
            established = credit.above(earned)[credit.UNPROVEN][survey.claims.source] * survey.eligible
            earned += activity.days(0 * established, liking(survey, established)) * faith
        return State(replace(state.sources, credit=earned), state.topic)


def _earning(survey: Survey, block: Ballots) -> Floats:
    """Piling on with an answer that is rare on the topic earns little, or bombing would earn credit."""
    found, crowd = block.alike(block.eligible), block.beside(block.eligible)
    allowed = allowed_on_a_side(found, crowd, survey.answer_shares[block.answer], VOICES[credit.NEW])
    return survey.records.relevance(block) * block.eligible * held(found, allowed)


def liking(survey: Survey, votes: Floats) -> Floats:
    """By proposition: its net favour, from -1 to 1."""
    net: Floats = survey.by_proposition(votes * np.sign(survey.value - 0.5)).clip(-1, 1)
    return net


def moments(block: Ballots, votes: Floats, value: Floats) -> Floats:
    """By proposition: the weight, sum and sum of squares of what was said."""
    return np.stack([block.total(votes), block.total(votes * value), block.total(votes * value**2)], 1)


def earned_trust(roster: Roster, right: Floats, said: Floats) -> Floats:
    """With no right answer to agree with, trust starts at a half and grows with a record in good faith."""
    word = constants.COHORT_PRIOR * roster.vouched
    return smoothed(right + word, said + word, 0.5)
