"""Causality: how close did those who carried out this plan, or something in its place, come to this goal?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from consuasor_advice.core.adaptive import cells as c
from consuasor_advice.core.adaptive.branches import Relatives, saturation
from consuasor_advice.core.adaptive.cells import Cells
from consuasor_advice.core.adaptive.estimates import EDGE, Estimate
from consuasor_advice.core.adaptive.parameters import Parameters
from consuasor_advice.core.adaptive.records import FIRST_SUCCESS, Records, overall, usual_success
from consuasor_advice.core.arrays import distinct, largest, named, places, spans
from consuasor_advice.core.experiences import Offers
from consuasor_advice.core.vocabulary import Vocabulary
from tribe_trust.core.columns import BLANK, Floats, Ints

# A plan with this many outcomes of its own borrows none, so a longer history means less to read.
SELF_SUFFICIENT = 48
SUBSTITUTES = 3
SUBSTITUTE_STRENGTH = 2
GOALS_PER_BLOCK = 256
AIMED, AIMED_SUCCESS, OTHERS, OTHERS_SUCCESS = range(4)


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
        first, last = (np.searchsorted(keys[best], wanted, side) for side in ("left", "right"))  # type: ignore[call-overload]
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
        records, spread = self.records, parameters.spread
        everyone = usual_success(records.everyone)
        goal = everyone.pooled(*_done(records.goal), parameters.causality_goal, spread)
        adviser = everyone.pooled(*_done(records.adviser), parameters.causality_record, spread)
        hits, weight = _weighed(self.plan, parameters)
        estimate = (
            goal.pooled(*self._borrowed(parameters), parameters.causality_branch, spread)
            .shifted(adviser, everyone.mean)
            .pooled(hits, weight, parameters.causality_plan, spread)
        )
        # The adviser's record is the prior in full. Beyond that, only a share of it is the adviser's own doing.
        learned = weight / (weight + parameters.causality_plan)
        estimate = estimate.shifted(adviser, everyone.mean, parameters.causality_adviser * learned)
        return self._for_person(self._scaled(estimate, parameters.causality_anything * learned), parameters)

    def success_instead(self, parameters: Parameters) -> Estimate:
        """The success of whatever this person carries out in place of the plan."""
        records, spread, swaps = self.records, parameters.spread, self.substitutes
        estimate = (
            overall(records.everyone, c.INSTEAD_SUCCESS, c.INSTEAD, FIRST_SUCCESS / 2)
            .pooled(
                records.goal[:, c.INSTEAD_SUCCESS],
                records.goal[:, c.INSTEAD],
                parameters.causality_goal,
                spread,
            )
            .pooled(*_weighed(self.instead, parameters), parameters.causality_instead, spread)
        )
        before = Estimate(estimate.mean[swaps.offer], estimate.variance[swaps.offer])
        each = before.pooled(*_weighed(self.substitute, parameters), parameters.causality_plan).mean
        hits, weight = (np.bincount(swaps.offer, swaps.weight * x, len(estimate.mean)) for x in (each, 1))
        estimate = estimate._replace(mean=estimate.pooled(hits, weight, SUBSTITUTE_STRENGTH).mean)
        return self._for_person(self._scaled(estimate, parameters.causality_anything), parameters)

    def lender_weights(self, parameters: Parameters) -> Floats:
        _, weight = _weighed(self.branch, parameters)
        return self.share * self.similarity**parameters.causality_sharpness * saturation(weight)

    def _borrowed(self, parameters: Parameters) -> tuple[Floats, Floats]:
        weights = self.lender_weights(parameters)
        hits, weight = (
            np.bincount(self.borrower, weights * x, len(self.plan)) for x in _weighed(self.branch, parameters)
        )
        return hits, weight

    def _scaled(self, estimate: Estimate, share: Floats | float) -> Estimate:
        """By how often this adviser's plans lead to anything at all, which choosing well hardly affects."""
        everyone = overall(self.records.everyone, c.DONE_ANYTHING, c.DONE, FIRST_SUCCESS)
        record = self.records.adviser
        adviser = everyone.pooled(record[:, c.DONE_ANYTHING], record[:, c.DONE], SUBSTITUTE_STRENGTH * 2)
        ratio = (adviser.mean / everyone.mean) ** share
        # Near 1 there is no room to grow in proportion.
        mean = np.minimum(estimate.mean * ratio, 1 - (1 - estimate.mean) / np.maximum(ratio, 1) ** 4)
        variance = estimate.variance * ratio**2 + (mean * share / adviser.mean) ** 2 * adviser.variance
        return Estimate(mean.clip(EDGE, 1 - EDGE), variance)

    def _for_person(self, estimate: Estimate, parameters: Parameters) -> Estimate:
        everyone = usual_success(self.records.everyone).mean
        person = Estimate(everyone, np.zeros_like(everyone)).pooled(
            *_done(self.records.advisee), parameters.causality_person, parameters.spread
        )
        return estimate.shifted(person, everyone)


def neediness(plans: Cells) -> Floats:
    """How far each plan still relies on its branches: 1 with no outcomes, falling to 0."""
    return (2 - 2 * plans.totals()[:, c.SEEN] / SELF_SUFFICIENT).clip(0, 1)


def _done(record: Floats) -> tuple[Floats, Floats]:
    return record[:, c.DONE_SUCCESS], record[:, c.DONE]


def _weighed(evidence: Floats, parameters: Parameters) -> tuple[Floats, Floats]:
    """Success and weight. People may only report on their own goal, so other goals weigh only so much."""
    others = saturation(evidence[:, OTHERS], parameters.causality_other_goals)
    return (
        evidence[:, AIMED_SUCCESS] + others * evidence[:, OTHERS_SUCCESS],
        evidence[:, AIMED] + others * evidence[:, OTHERS],
    )


def _possible(evidence: Floats) -> Floats:
    """Keeps differences of sums between no success and full success."""
    evidence = evidence.clip(0)
    evidence[:, 1::2] = np.minimum(evidence[:, 1::2], evidence[:, 0::2])
    return evidence


def _towards(cells: Cells, goals: Vocabulary, names: Sequence[str], owner: Ints, goal: Ints) -> Floats:
    """For each owner and goal: weight and success of those who aimed at the goal, then of all others."""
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
    aimed = cells.at(owner, places(cells.labels, names)[goal])[:, [c.AIMED, c.AIMED_SUCCESS]]
    everything = np.column_stack([cells.totals()[owner, c.SEEN], success])
    return _possible(np.hstack([aimed, everything - aimed]))
