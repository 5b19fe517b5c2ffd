"""The steps of a fit, which are the same for every kind of topic. docs/methods/adaptive.md explains them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Generic, TypeVar

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.accounts.links import links_of
from tribe_trust.core.accounts.records import Records
from tribe_trust.core.accounts.state import Accounts, Norms
from tribe_trust.core.accounts.suspicion import Suspicion
from tribe_trust.core.accounts.tiers import tier_columns
from tribe_trust.core.arrays.ballots import Ballots, blocks
from tribe_trust.core.arrays.sums import joined
from tribe_trust.core.arrays.threads import each
from tribe_trust.core.constants import OWN_PRIOR, YEAR
from tribe_trust.core.detectors.arrivals import bursts, crowds, swings
from tribe_trust.core.detectors.findings import Finding, named_once
from tribe_trust.core.facts import Claims, Facts, Roster
from tribe_trust.core.model import Arrays, Conclusion, Fit, State
from tribe_trust.core.risk.model import assess
from tribe_trust.core.risk.signs import Signs
from tribe_trust.core.survey import Survey
from tribe_trust.core.weights import Weights

AccountsT = TypeVar("AccountsT", bound=Accounts)
NormsT = TypeVar("NormsT", bound=Norms)
Detector = Callable[[Survey], list[Finding]]


@dataclass(frozen=True, kw_only=True)
class Lessons(Generic[AccountsT, NormsT]):
    """What a model has learned from the weighed opinions."""

    state: State[AccountsT, NormsT]
    # By source: its accuracy, and the number of observations behind its trust.
    accuracy: Floats
    observations: Floats
    # How well each opinion turned out, and each author's proposition, from -1 to 1.
    merit: Floats
    merit_of_works: Floats | None = None
    columns: Arrays = field(default_factory=dict)
    authors: Floats | None = None
    converged: bool = True


@dataclass(frozen=True)
class Pipeline(ABC, Generic[AccountsT, NormsT]):
    """A model says how reliable a source is, what it learns from the weights, and how they add up."""

    answers: int
    half_life: float

    # Whether opinions are degrees of favour, of which `answers` counts the bands.
    graded: ClassVar[bool] = False
    detectors: ClassVar[Sequence[Detector]]

    @abstractmethod
    def prior(self) -> NormsT: ...

    @abstractmethod
    def newcomers(self, roster: Roster, topic: NormsT) -> AccountsT: ...

    @abstractmethod
    def reliability(self, block: Ballots, roster: Roster, state: State[AccountsT, NormsT]) -> Floats:
        """By opinion, in votes."""

    @abstractmethod
    def start(
        self, survey: Survey, state: State[AccountsT, NormsT], findings: list[Finding]
    ) -> State[AccountsT, NormsT]:
        """Adds the credit and the reliability that are known before any opinion is weighed."""

    @abstractmethod
    def learn(
        self, survey: Survey, state: State[AccountsT, NormsT], weights: list[Weights]
    ) -> Lessons[AccountsT, NormsT]: ...

    @abstractmethod
    def add_up(
        self, facts: Facts, weights: Weights, state: State[AccountsT, NormsT], explain: bool
    ) -> Conclusion:
        """On the block of these weights."""

    def evidence_in(self, facts: Facts) -> Claims:
        """The opinions that a fit learns from."""
        return facts.answerable()

    @property
    def guessing(self) -> float:
        """How often a guess meets a verdict."""
        return 1 / self.answers

    def weigh(self, block: Ballots, roster: Roster, state: State[AccountsT, NormsT]) -> Weights:
        weights = Weights(block, roster, state.sources, self.reliability(block, roster, state))
        weights.cut_ineligible()
        weights.cut_suspects()
        weights.cut_linked(state.topic)
        weights.cut_crowds(state.topic)
        weights.cut_risk(state.sources.discount)
        return weights

    def conclude(self, facts: Facts, state: State[AccountsT, NormsT], *, explain: bool) -> Conclusion:
        def part(block: Ballots) -> Conclusion:
            weights = self.weigh(block, facts.roster, state)
            conclusion = self.add_up(facts, weights, state, explain)
            return replace(conclusion, counted=block.total(weights.without("faded")))

        return Conclusion.joined(each(part, blocks(facts, facts.opinions, self.answers, graded=self.graded)))

    def fit(self, facts: Facts) -> Fit[AccountsT, NormsT]:
        roster, survey = facts.roster, self._survey(facts)
        findings = [finding for detect in self.detectors for finding in detect(survey)]
        accounts = replace(self.newcomers(roster, self.prior()), **vars(Suspicion.of(roster, findings)))
        link, linked = links_of(roster, facts.evidence)
        accounts = replace(accounts, link=link, linked=linked)
        state = self.with_norms(survey, self.start(survey, State(accounts, self.prior()), findings))

        weights = list(each(lambda block: self.weigh(block, roster, state), survey.blocks))
        findings = named_once([*findings, *bursts.find(survey, weights)])
        findings += swings.find(survey, weights, findings)

        named = np.zeros(survey.size, bool)
        for finding in findings:
            named[finding.sources] = True
        risk = assess(Signs(survey, state.sources, joined(part.plausible for part in weights), named))
        state = State(replace(state.sources, discount=risk.discount), state.topic)
        for part in weights:
            part.cut_risk(risk.discount)

        lessons = self.learn(survey, state, weights)
        return Fit(
            state=lessons.state,
            sources=_source_columns(survey, lessons) | risk.columns,
            risk=risk.report,
            groups=[finding.group() for finding in findings if finding.is_named],
            authors=lessons.authors,
            converged=lessons.converged,
        )

    def _survey(self, facts: Facts) -> Survey:
        claims = self.evidence_in(facts)
        ballots = blocks(facts, claims, self.answers, graded=self.graded)
        # A model that learns how fast opinions fade still needs a half-life for records.
        memory = YEAR if np.isnan(self.half_life) else self.half_life
        return Survey(facts, claims, ballots, Records(facts, claims, ballots, memory, self.guessing))

    def with_norms(self, survey: Survey, state: State[AccountsT, NormsT]) -> State[AccountsT, NormsT]:
        """Adds what is usual for accounts with this credit."""
        norms, company = crowds.usual_crowds(survey, state.sources.credit)
        return State(replace(state.sources, company=company), replace(state.topic, **vars(norms)))


def _source_columns(survey: Survey, lessons: Lessons[AccountsT, NormsT]) -> Arrays:
    roster, records, accounts = survey.roster, survey.records, lessons.state.sources
    # Hosts grant privileges by tier, and a record that was earned as cover deserves none.
    good_days = survey.activity.days(lessons.merit, lessons.merit_of_works) * accounts.good_faith(roster)
    return {
        "trust": accounts.trust * ~roster.banned,
        "uncertainty": OWN_PRIOR / (OWN_PRIOR + lessons.observations),
        "opinions": np.bincount(survey.facts.opinions.source, minlength=survey.size),
        "hits": records.hits.astype(np.intp),
        "misses": records.misses.astype(np.intp),
        "accuracy": lessons.accuracy,
        **tier_columns(roster, good_days, survey.activity.days_in_company + records.hits),
        **lessons.columns,
    }
