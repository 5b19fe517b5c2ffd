"""CONSUASOR as published by Osman, Gutierrez and Sierra. docs/methods/consuasor.md has our readings.

Equations 3 and 4 together are p ← (1 − εR)·p + εR·δ, so a whole history has a closed form: each
experience keeps the share εR·∏(1 − εR of every later one), and the uniform start keeps the rest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from consuasor_advice import limits
from consuasor_advice.core.arrays import distinct, named, places, sums
from consuasor_advice.core.experiences import Experiences, Offers
from consuasor_advice.core.scores import (
    SHOWN_EXPERIENCES,
    Evidence,
    Scores,
    distribution_of,
    heaviest,
    scores_of,
)
from consuasor_advice.core.vocabulary import Vocabulary
from tribe_trust.common.columns import BLANK, Floats, Ints
from tribe_trust.exceptions import InvalidInput

EPSILON = 0.03
# ζg / (ζg + ζp)
GOAL_SHARE = 0.5
# Similarities this close are equal.
TIE = 1e-9
# Once later experiences leave less than this share, earlier ones are below rounding.
NEGLIGIBLE = 1e-14
PLANS_PER_BLOCK = 256
OFFERS_PER_BLOCK = 512
ROWS_PER_BLOCK = 2_048
# So few plans are quicker to compare all at once than person by person.
FEW_PLANS = 500


class Updates(NamedTuple):
    """Experiences, latest first. `relevance[kind[i], j]` is that of experience i to distribution j."""

    rows: Ints
    kind: Ints
    relevance: Floats

    def learn(self, result: Ints, results: int) -> tuple[Floats, Floats]:
        """Distributions × the share of each result, and the share that each leaves to the uniform start."""
        left = np.ones(self.relevance.shape[1])
        shares, matters = np.zeros((results, len(left))), self.relevance > 0
        for part in _blocks(len(self.kind), ROWS_PER_BLOCK):
            if not len(live := np.flatnonzero(left > NEGLIGIBLE)):
                break
            part = part[matters[self.kind[part]][:, live].any(1)]
            added, left[live] = _shares(self.relevance[np.ix_(self.kind[part], live)], left[live])
            shares[:, live] += sums(result[part], added, results)
        return shares.T, left


class BySimilarity:
    """All plans in order of their similarity to each of some plans."""

    def __init__(self, similarity: Floats) -> None:
        self.order = np.argsort(similarity, axis=1)
        # Rows are set further apart than any two similarities, so that one search serves them all.
        self.offset = 4.0 * np.arange(len(similarity))[:, None]
        self.values = (np.take_along_axis(similarity, self.order, 1) + self.offset).ravel()

    def spread(self, levels: Floats, shares: Floats, left: Floats) -> Floats:
        """Gives each level's share to the plans whose similarity is nearest to it, evenly."""
        wanted = levels + self.offset
        above = np.searchsorted(self.values, wanted).clip(max=len(self.values) - 1)
        below = np.maximum(above - 1, 0)
        gap = np.minimum(abs(self.values[above] - wanted), abs(self.values[below] - wanted)) + TIE
        first, end = np.searchsorted(self.values, wanted - gap), np.searchsorted(self.values, wanted + gap)
        each = (shares / (end - first)).ravel()
        # A running sum of these steps adds each share to its whole range of plans.
        size = len(self.values) + 1
        steps = np.bincount(first.ravel(), each, size) - np.bincount(end.ravel(), each, size)
        chances = np.empty(self.order.shape)
        np.put_along_axis(chances, self.order, steps[:-1].cumsum().reshape(chances.shape), 1)
        return np.asarray(chances.clip(0) + left[:, None] / self.order.shape[1])


class Published:
    """Every distribution is over the plans or goals of the experiences and offers, and nothing."""

    def __init__(self, past: Experiences, offers: Offers, actions: Vocabulary, goals: Vocabulary) -> None:
        self.plans = past.plans + sorted(set(offers.plans) - set(past.plans))
        self.goals = past.goals + sorted(set(offers.goals) - set(past.goals))
        refuse_too_many_sets(max(len(self.plans), len(self.goals)))
        self.row = past.in_time_order()[::-1]
        self.past, self.actions = past.take(self.row).completed(), actions
        self.plan = places(self.plans, offers.plans)[offers.plan]
        self.advisee = places(past.advisees, offers.advisees)[offers.advisee]
        aims, self.aim = distinct(offers.goal, len(offers.goals))
        # The similarity of each goal that is aimed at to each outcome.
        self.worth = goals.similarity(named(offers.goals, aims), self.goals)
        # With few plans, the similarity and the empowerment of every pair are worked out once.
        self.tables = None
        if len(self.plans) <= FEW_PLANS:
            self.tables = (
                actions.similarity(self.plans, self.plans),
                actions.empowerment(self.plans, self.plans),
            )
        # The experiences that have an outcome: their rows, what was executed, and that outcome.
        reached = np.flatnonzero(self.past.outcome != BLANK)
        self.reached = reached, self.past.executed[reached], self.past.outcome[reached]

    def score(self, *, explain: bool) -> Scores:
        trust, compliance, honour, causality = np.zeros((4, len(self.plan)))
        outcomes: list[dict[str, float]] = [{} for _ in self.plan]
        order = np.argsort(self.advisee, kind="stable")
        for block in _blocks(len(order), OFFERS_PER_BLOCK):
            offers = order[block]
            compliance[offers], honour[offers], causes, expected = self._expect(offers)
            # Equation 5. The whole promise is on one goal, so there is only one way to move the earth.
            worth = self.worth[self.aim[offers]]
            trust[offers], causality[offers] = (expected * worth).sum(1), (causes * worth).sum(1)
            if explain:
                for offer, chances in zip(offers, expected, strict=True):
                    outcomes[offer] = distribution_of(self.goals, chances)
        scores = scores_of(trust.clip(0, 1), (compliance, honour, causality))
        if explain:
            scores |= {"outcomes": outcomes, "evidence": list(map(self._evidence, range(len(order))))}
        return scores

    def _expect(self, offers: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """Equations 1 and 2: compliance, honour, and the outcomes of the plan and of the advice."""
        plan, each = self.plan[offers], np.arange(len(offers))
        people = [
            (np.flatnonzero(self.advisee[offers] == advisee), np.flatnonzero(self.past.advisee == advisee))
            for advisee in np.unique(self.advisee[offers])
        ]
        commits, executes = np.zeros((2, len(offers), len(self.plans)))
        honouring = []
        for theirs, own in people:
            updates = self._compliance(own, offers[theirs])
            levels, level = self._levels(self.past.plan[updates.rows], self.past.committed[updates.rows])
            ordered = BySimilarity(self._similarity(plan[theirs]))
            commits[theirs] = ordered.spread(levels, *updates.learn(level, len(levels)))
            tried = own[self.past.executed[own] != BLANK]
            honouring.append(
                (theirs, tried, *self._levels(self.past.committed[tried], self.past.executed[tried]))
            )

        honour, causes = np.zeros(len(offers)), np.zeros((len(self.plans), len(self.goals)))
        rows, executed, outcome = self.reached
        for block in _blocks(len(self.plans), PLANS_PER_BLOCK):
            similarity = self._similarity(block)
            shares, left = Updates(rows, executed, similarity.T.copy()).learn(outcome, len(self.goals))
            causes[block] = shares + left[:, None] / len(self.goals)
            ordered = BySimilarity(similarity)
            for theirs, tried, levels, level in honouring:
                honours = ordered.spread(levels, *self._honour(tried, block).learn(level, len(levels)))
                executes[theirs] += commits[np.ix_(theirs, block)] @ honours
                inside = theirs[np.isin(plan[theirs], block)]
                honour[inside] = honours[plan[inside] - block[0], plan[inside]]
        return commits[each, plan], honour, causes[plan], executes @ causes

    def _similarity(self, plans: Ints) -> Floats:
        if self.tables:
            return self.tables[0][plans]
        return self.actions.similarity(named(self.plans, plans), self.plans)

    def _levels(self, before: Ints, after: Ints) -> tuple[Floats, Ints]:
        """How far the person strayed in each experience, as distinct similarities and places among them."""
        strayed = (
            self.tables[0][before, after] if self.tables else self.actions.paired(self.plans, before, after)
        )
        return np.unique(strayed, return_inverse=True)

    def _empowering(self, rows: Ints, past_plans: Ints, plans: Ints) -> Updates:
        known, kind = distinct(past_plans[rows], len(self.plans))
        if self.tables:
            return Updates(rows, kind, self.tables[1][np.ix_(known, plans)])
        return Updates(
            rows, kind, self.actions.empowerment(named(self.plans, known), named(self.plans, plans))
        )

    def _compliance(self, own: Ints, offers: Ints) -> Updates:
        rows, plan, empowers = self._empowering(
            own[self.past.committed[own] != BLANK], self.past.plan, self.plan[offers]
        )
        pairs, kind = np.unique(plan * len(self.goals) + self.past.goal[rows], return_inverse=True)
        plan, goal = np.divmod(pairs, len(self.goals))
        alike = self.worth[np.ix_(self.aim[offers], goal)].T
        return Updates(rows, kind, GOAL_SHARE * alike + (1 - GOAL_SHARE) * empowers[plan])

    def _honour(self, tried: Ints, plans: Ints) -> Updates:
        return self._empowering(tried, self.past.committed, plans)

    def _evidence(self, offer: int) -> list[Evidence]:
        own, plan = np.flatnonzero(self.past.advisee == self.advisee[offer]), self.plan[[offer]]
        factors = {
            "compliance": self._compliance(own, np.array([offer])),
            "honour": self._honour(own[self.past.executed[own] != BLANK], plan),
            "causality": Updates(*self.reached[:2], self._similarity(plan).T),
        }
        found = []
        for factor, (rows, kind, relevance) in factors.items():
            shares, _ = _shares(relevance[kind], np.ones(1))
            found += heaviest(factor, self.row[rows], shares[:, 0], SHOWN_EXPERIENCES)
        return found


def refuse_too_many_sets(count: int) -> None:
    if count > limits.PUBLISHED_SETS:
        most = f"{limits.PUBLISHED_SETS:,} plans and as many goals"
        raise InvalidInput(f"the method 'consuasor' takes at most {most}; use 'adaptive'", "method")


def _shares(relevance: Floats, left: Floats) -> tuple[Floats, Floats]:
    step = EPSILON * relevance
    remaining = np.cumprod(np.vstack([left, 1 - step]), axis=0)
    return step * remaining[:-1], remaining[-1]


def _blocks(count: int, size: int) -> Iterator[Ints]:
    return (np.arange(start, min(start + size, count)) for start in range(0, count, size))
