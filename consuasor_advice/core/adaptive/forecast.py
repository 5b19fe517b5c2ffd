"""Fetches the cells that some offers need, in three rounds, and joins the three factors."""

from typing import NamedTuple

import numpy as np

from consuasor_advice.core.adaptive.branches import relatives
from consuasor_advice.core.adaptive.cells import Fetch, Kind
from consuasor_advice.core.adaptive.estimates import Estimate
from consuasor_advice.core.adaptive.habits import Habits
from consuasor_advice.core.adaptive.parameters import Parameters
from consuasor_advice.core.adaptive.records import Records, idle_success
from consuasor_advice.core.adaptive.results import Results, Substitutes, neediness
from consuasor_advice.core.arrays import named
from consuasor_advice.core.experiences import Offers
from consuasor_advice.core.vocabulary import Vocabulary
from tribe_trust.common.columns import Floats


class Factors(NamedTuple):
    compliance: Estimate
    honour: Estimate
    causality: Estimate
    # The chance that nothing replaces a plan that is turned down, or that is accepted but not kept.
    declines: Estimate
    gives_up: Estimate
    success_instead: Estimate
    success_idle: Estimate

    def trust(self) -> Estimate:
        """Equation 1, over three ends: the plan is carried out, another one is, or nothing is."""
        lapsed = self.gives_up.either(self.success_idle, self.success_instead)
        other_plan = self.honour.either(self.success_instead, lapsed)
        return self.compliance.either(
            self.honour.either(self.causality, lapsed), self.declines.either(self.success_idle, other_plan)
        )

    def ends(self) -> Floats:
        """Offers × the chances of those three ends."""
        compliance, honour = self.compliance.mean, self.honour.mean
        declined = (1 - compliance) * self.declines.mean
        idle = declined + (1 - declined) * (1 - honour) * self.gives_up.mean
        return np.column_stack([compliance * honour, 1 - compliance * honour - idle, idle])


class Forecast:
    def __init__(self, offers: Offers, fetch: Fetch, actions: Vocabulary, goals: Vocabulary) -> None:
        people = fetch(
            {Kind.EVERYONE: [""], Kind.ADVISER: offers.advisers, Kind.GOAL: offers.goals}
            | dict.fromkeys([Kind.ADVISEE, Kind.HABITS, Kind.SWAPS], offers.advisees)
        )
        self.records = records = Records(
            people[Kind.EVERYONE].totals()[np.zeros(len(offers), np.intp)],
            people[Kind.ADVISER].totals()[offers.adviser],
            people[Kind.ADVISEE].totals()[offers.advisee],
            people[Kind.GOAL].totals()[offers.goal],
        )
        substitutes, related = Substitutes.of(offers, people[Kind.SWAPS]), relatives(actions, offers.plans)
        plans = fetch(
            {
                Kind.PLAN_STAGES: offers.plans,
                Kind.BRANCH_STAGES: related.branches,
                Kind.INSTEAD_RESULTS: offers.plans,
                Kind.PLAN_RESULTS: offers.plans + sorted(set(substitutes.plan) - set(offers.plans)),
            }
        )
        self.done, self.instead = plans[Kind.PLAN_RESULTS], plans[Kind.INSTEAD_RESULTS]
        lenders = np.unique(related.cells[np.flatnonzero(neediness(self.done)[related.plan])].indices)
        self.branches = fetch({Kind.BRANCH_RESULTS: named(related.branches, lenders)})[Kind.BRANCH_RESULTS]

        stages = plans[Kind.PLAN_STAGES], related, plans[Kind.BRANCH_STAGES]
        self.habits = Habits(offers, actions, records, people[Kind.HABITS], *stages)
        self.results = Results(
            offers, goals, records, substitutes, self.done, self.instead, related, self.branches
        )

    def factors(self, parameters: Parameters) -> Factors:
        records = self.records
        return Factors(
            self.habits.keeps(0, parameters),
            self.habits.keeps(1, parameters),
            self.results.causality(parameters),
            records.drops(0),
            records.drops(1),
            self.results.success_instead(parameters),
            idle_success(records.everyone, records.goal),
        )
