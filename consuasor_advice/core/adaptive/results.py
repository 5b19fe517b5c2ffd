"""Causality: how close did those who carried out this plan, or something in its place, come to this goal?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from consuasor_advice.core.adaptive import cells as c
from consuasor_advice.core.adaptive.branches import Relatives, saturation
from consuasor_advice.core.adaptive.cells import Cells
from consuasor_advice.core.adaptive.estimates import EDGE, Estimate
from consuasor_advice.core.adaptive.parameters import STRENGTHS, Parameters
from consuasor_advice.core.adaptive.records import (
    FIRST_STRENGTH,
    FIRST_SUCCESS,
    RECORD_STRENGTH,
    Records,
    overall,
)
from consuasor_advice.core.arrays import distinct, largest, named, places, spans, totals
from consuasor_advice.core.experiences import Offers
from consuasor_advice.core.vocabulary import Vocabulary
from tribe_trust.common.columns import BLANK, Floats, Ints

# A plan with this many outcomes of its own borrows none, so a longer history means less to read.
SELF_SUFFICIENT = 48
SUBSTITUTES = 3
SUBSTITUTE_STRENGTH = 2
ANYTHING_STRENGTH = 4
# Until a domain has about SETTLING outcomes, plans may differ more than its parameters say.
DOUBT = 0.1
SETTLING = 300
GOALS_PER_BLOCK = 256
# Evidence has three weights, each followed by its success.
AIMED, SUBSTITUTED, OTHERS = 0, 2, 4
SUCCESS = 1


class Substitutes(NamedTuple):
    """The plans that each offer's advisee has carried out in place of the offered one."""

    offer: Ints
    plan: list[str]
    weight: Floats

    @classmethod
    def of(cls, offers: Offers, swaps: Cells) -> "Substitutes":
        pairs = [label.split(c.PAIR) for label in swaps.labels]
        advised = places(offers.plans, [pair[0] for pair in pairs])[swaps.label]
        rows = np.flatnonzero(advised != BLANK)
        keys, weight = swaps.owner[rows] * len(offers.plans) + advised[rows], swaps.values[rows, 0]
        best = largest(keys, weight.astype(np.float32).astype(float), SUBSTITUTES)
        wanted = offers.advisee * len(offers.plans) + offers.plan
        first, last = np.searchsorted(keys[best], [wanted, wanted + 1])
        offer, at = spans(first, last - first)
        return cls(
            offer, [pairs[label][1] for label in swaps.label[rows[best[at]]].tolist()], weight[best[at]]
        )


class Results:
    """Gathers the evidence once; the estimates are then cheap for any parameters."""

    def __init__(
        self,
        offers: Offers,
        goals: Vocabulary,
        records: Records,
        substitutes: Substitutes,
        plans: Cells,
        instead: Cells,
        related: Relatives,
        branches: Cells,
    ) -> None:
        self.records, self.substitutes = records, substitutes
        first = Estimate.of(FIRST_SUCCESS, len(offers))
        self.as_advised = first.pooled(*_as_advised(records.everyone), FIRST_STRENGTH)
        self.otherwise = overall(records.everyone, c.INSTEAD_SUCCESS, c.INSTEAD, FIRST_SUCCESS / 2)
        self.settled = records.everyone[:, c.DONE] / (records.everyone[:, c.DONE] + SETTLING)
        self.substitute_plan = places(plans.owners, substitutes.plan)
        own = _towards(
            plans,
            goals,
            offers.goals,
            np.concatenate([offers.plan, self.substitute_plan]),
            np.concatenate([offers.goal, offers.goal[substitutes.offer]]),
        )
        self.plan, self.substitute = np.split(own, [len(offers)])
        self.instead = _towards(instead, goals, offers.goals, offers.plan, offers.goal)

        need = neediness(plans)[: len(offers.plans)]
        starts = np.searchsorted(related.plan, np.arange(len(offers.plans) + 1))
        self.borrower, link = spans(starts[offers.plan], (np.diff(starts) * (need > 0))[offers.plan])
        signs = related.cells[link].tocoo()
        cell = places(branches.owners, related.branches)[signs.col]
        lent = _towards(branches, goals, offers.goals, cell, offers.goal[self.borrower[signs.row]])
        self.lenders = csr_array((signs.data, (signs.row, cell)), (len(link), len(branches.owners)))
        total = csr_array((signs.data, (signs.row, np.arange(len(cell)))), (len(link), len(cell))) @ lent
        self.branch = _possible(total - related.includes_plan[link, None] * self.plan[self.borrower])
        self.similarity = related.similarity[link]
        self.share = related.share[link] * need[related.plan[link]]

    def causality(self, parameters: Parameters) -> Estimate:
        spread, strength = parameters.spread, parameters.causality_plan
        adviser = self._effect(self.records.adviser, parameters.causality_record, spread)
        hits, weight = _weighed(self.plan, parameters)
        estimate = (
            self.as_advised.pooled(*_as_advised(self.records.goal), parameters.causality_goal, spread)
            .pooled(*self._borrowed(parameters), parameters.causality_branch, spread)
            .shifted(*adviser)
            .pooled(hits, weight, strength, spread)
        )
        doubt = DOUBT * (1 - self.settled) * RECORD_STRENGTH / (RECORD_STRENGTH + weight)
        estimate = Estimate(estimate.mean, estimate.variance + doubt * estimate.mean * (1 - estimate.mean))
        # The record is the prior in full. Once the plan is known, only a share of it is the adviser's doing.
        return self._between_people(estimate, adviser, weight / (weight + strength), parameters)

    def success_instead(self, parameters: Parameters) -> Estimate:
        """The success of whatever this person carries out in place of the plan."""
        goal, spread, swaps = self.records.goal, parameters.spread, self.substitutes
        estimate = self.otherwise.pooled(
            goal[:, c.INSTEAD_SUCCESS], goal[:, c.INSTEAD], parameters.causality_goal, spread
        ).pooled(*_weighed(self.instead, parameters), parameters.instead_plan, spread)
        before = Estimate(estimate.mean[swaps.offer], estimate.variance[swaps.offer])
        in_full = _weighed(self.substitute, parameters, max(STRENGTHS))
        each = before.pooled(*in_full, parameters.causality_plan).mean
        hits, weight = (totals(swaps.offer, swaps.weight * x, len(goal)) for x in (each, 1))
        estimate = estimate._replace(mean=estimate.pooled(hits, weight, SUBSTITUTE_STRENGTH).mean)
        adviser = self._effect(self.records.adviser, parameters.causality_record, spread)
        return self._between_people(estimate, adviser, 1, parameters)

    def lender_weights(self, parameters: Parameters) -> Floats:
        _, weight = _weighed(self.branch, parameters)
        return self.share * self.similarity**parameters.causality_sharpness * saturation(weight)

    def _borrowed(self, parameters: Parameters) -> tuple[Floats, Floats]:
        weights = self.lender_weights(parameters)
        hits, weight = (
            totals(self.borrower, weights * x, len(self.plan)) for x in _weighed(self.branch, parameters)
        )
        return hits, weight

    def _scaled(self, estimate: Estimate, share: Floats | float) -> Estimate:
        """By how often this adviser's plans lead to anything at all, which choosing well hardly affects."""
        everyone = overall(self.records.everyone, c.DONE_ANYTHING, c.DONE, FIRST_SUCCESS)
        record = self.records.adviser
        adviser = everyone.pooled(record[:, c.DONE_ANYTHING], record[:, c.DONE], ANYTHING_STRENGTH)
        ratio = (adviser.mean / everyone.mean) ** share
        # Near 1 there is no room to grow in proportion.
        mean = np.minimum(estimate.mean * ratio, 1 - (1 - estimate.mean) / np.maximum(ratio, 1) ** 4)
        variance = estimate.variance * ratio**2 + (mean * share / adviser.mean) ** 2 * adviser.variance
        return Estimate(mean.clip(EDGE, 1 - EDGE), variance)

    def _between_people(
        self,
        estimate: Estimate,
        adviser: tuple[Estimate, Floats],
        share: Floats | float,
        parameters: Parameters,
    ) -> Estimate:
        estimate = estimate.shifted(*adviser, parameters.causality_adviser * share)
        if parameters.causality_anything:
            estimate = self._scaled(estimate, parameters.causality_anything * share)
        return estimate.shifted(
            *self._effect(self.records.advisee, parameters.causality_person, parameters.spread)
        )

    def _effect(self, record: Floats, strength: float, spread: float) -> tuple[Estimate, Floats]:
        """Someone's success, and the usual success with their mix of advised plans and substitutes."""
        done, swapped = record[:, c.DONE], record[:, c.INSTEAD]
        usual = self.as_advised.mean + swapped / (done + strength) * (
            self.otherwise.mean - self.as_advised.mean
        )
        hits = record[:, c.DONE_SUCCESS] + strength * (self.as_advised.mean - usual)
        return Estimate(usual, np.zeros(len(usual))).pooled(hits, done, strength, spread), usual


def neediness(plans: Cells) -> Floats:
    """How far each plan still relies on its branches: 1 with no outcomes, falling to 0."""
    return (2 - 2 * plans.totals()[:, c.SEEN] / SELF_SUFFICIENT).clip(0, 1)


def _as_advised(record: Floats) -> tuple[Floats, Floats]:
    return record[:, c.DONE_SUCCESS] - record[:, c.INSTEAD_SUCCESS], record[:, c.DONE] - record[:, c.INSTEAD]


def _weighed(evidence: Floats, parameters: Parameters, as_substitute: float = 0) -> tuple[Floats, Floats]:
    """Success and weight. Two kinds of experience may mislead, and weigh only so much.

    Those who fall back on a plan may differ from those advised to follow it, and people may report
    only on their own goal.
    """
    substituted = saturation(evidence[:, SUBSTITUTED], as_substitute or parameters.causality_as_substitute)
    others = saturation(evidence[:, OTHERS], parameters.causality_other_goals)
    hits, weight = (
        evidence[:, AIMED + at]
        + substituted * evidence[:, SUBSTITUTED + at]
        + others * evidence[:, OTHERS + at]
        for at in (SUCCESS, 0)
    )
    return hits, weight


def _possible(evidence: Floats) -> Floats:
    """Keeps differences of sums between no success and full success."""
    evidence = evidence.clip(0)
    evidence[:, 1::2] = np.minimum(evidence[:, 1::2], evidence[:, 0::2])
    return evidence


def _towards(cells: Cells, goals: Vocabulary, names: Sequence[str], owner: Ints, goal: Ints) -> Floats:
    """For each owner and goal: the evidence of those who aimed at the goal, and of all others."""
    seen = csr_array(
        (cells.values[:, c.SEEN], cells.label, cells.starts()), (len(cells.owners), len(cells.labels))
    )
    success = np.zeros(len(owner))
    order = np.argsort(goal, kind="stable")
    for part in np.split(
        order, np.unique(goal[order], return_index=True)[1][GOALS_PER_BLOCK::GOALS_PER_BLOCK]
    ):
        (owners, row), (wanted, column) = (
            distinct(owner[part], seen.shape[0]),
            distinct(goal[part], len(names)),
        )
        some = seen[owners]
        if some.nnz:
            outcomes, _ = distinct(some.indices, len(cells.labels))
            similarity = goals.similarity(named(names, wanted), named(cells.labels, outcomes))
            success[part] = (some[:, outcomes] @ similarity.T)[row, column]
    aimed = cells.at(owner, places(cells.labels, names)[goal])[:, c.AIMED : -1]
    everything = np.column_stack([cells.totals()[owner, c.SEEN], success])
    return _possible(np.hstack([aimed, everything - aimed[:, :2] - aimed[:, 2:]]))
