"""Compliance and honour: will this person keep to this plan?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from consuasor_advice.core.adaptive import cells as c
from consuasor_advice.core.adaptive.aversions import Aversion, Graph, infer
from consuasor_advice.core.adaptive.branches import Relatives, membership, saturation
from consuasor_advice.core.adaptive.cells import Cells
from consuasor_advice.core.adaptive.estimates import Estimate
from consuasor_advice.core.adaptive.parameters import SHARPNESSES, Parameters
from consuasor_advice.core.adaptive.records import RECORD_STRENGTH, Records, usual_rate
from consuasor_advice.core.arrays import distinct, largest, named, places, spans, sums
from consuasor_advice.core.experiences import Offers
from consuasor_advice.core.vocabulary import Vocabulary
from tribe_trust.common.columns import Floats, Ints

FACTORS = ("compliance", "honour")
# A person's weightiest plans, which alone teach about their other plans.
REMEMBERED_PLANS = 256
OFFERS_PER_BLOCK = 128
ASKED, KEPT = slice(c.ASKED, 2 * c.STAGE, c.STAGE), slice(c.KEPT, 2 * c.STAGE, c.STAGE)


class Counts(NamedTuple):
    """Each is rows × the two stages."""

    kept: Floats
    asked: Floats

    @classmethod
    def of(cls, values: Floats) -> "Counts":
        return cls(np.minimum(values[:, KEPT], values[:, ASKED]), values[:, ASKED])

    def at(self, stage: int) -> tuple[Floats, Floats]:
        return self.kept[:, stage], self.asked[:, stage]


class Habits:
    """Gathers the evidence once; `keeps` is then cheap for any parameters."""

    def __init__(
        self,
        offers: Offers,
        actions: Vocabulary,
        records: Records,
        personal: Cells,
        plans: Cells,
        related: Relatives,
        branches: Cells,
    ) -> None:
        self.records = records
        by_plan = plans.totals()
        self.plan = Counts.of(by_plan[offers.plan])
        self.branch = {
            sharpness: Counts.of(values[offers.plan])
            for sharpness, values in _borrowed(by_plan, related, branches.totals()).items()
        }
        own_label = places(personal.labels, offers.plans)[offers.plan]
        self.own = Counts.of(personal.at(offers.advisee, own_label))

        # Single precision, so that rounding in stored sums does not break ties.
        weight = personal.values[:, ASKED].sum(1).astype(np.float32).astype(float)
        rows = np.sort(largest(personal.owner, weight, REMEMBERED_PLANS))
        labels, label = distinct(personal.label[rows], len(personal.labels))
        past = Cells(
            personal.owners,
            named(personal.labels, labels),
            personal.owner[rows],
            label,
            personal.values[rows],
        )
        self.past = Counts.of(past.values)

        asked, self.pair = distinct(
            offers.advisee * len(offers.plans) + offers.plan, len(offers.advisees) * len(offers.plans)
        )
        person, plan = np.divmod(asked, len(offers.plans))
        self.near = {
            sharpness: Counts(near.kept[self.pair], near.asked[self.pair])
            for sharpness, near in _near(actions, past, offers.plans, person, plan).items()
        }
        _, members = membership(actions, [*past.labels, *offers.plans])
        offered = (person, plan + len(past.labels))
        self.graph = Graph.of(members, (past.owner, past.label), offered, len(past.owners))
        self._aversions: dict[tuple[int, float], Aversion] = {}

    def keeps(self, stage: int, parameters: Parameters) -> Estimate:
        factor, column = FACTORS[stage], stage * c.STAGE
        sharpness = parameters.of(factor, "sharpness")
        everyone = usual_rate(self.records.everyone, stage)
        adviser = self.records.adviser
        record = everyone.pooled(adviser[:, column + c.KEPT], adviser[:, column + c.ASKED], RECORD_STRENGTH)
        person = self._aversion(stage, parameters.of(factor, "aversion")).rate(
            parameters.of(factor, "person")
        )
        return (
            everyone.pooled(*self.branch[sharpness].at(stage), parameters.of(factor, "branch"))
            .pooled(*self.plan.at(stage), parameters.of(factor, "plan"))
            .shifted(person, everyone.mean)
            .pooled(*self.near[sharpness].at(stage), parameters.of(factor, "near"))
            .pooled(*self.own.at(stage), parameters.of(factor, "own"))
            .shifted(record, everyone.mean, parameters.of(factor, "adviser"))
        )

    def _aversion(self, stage: int, explained: float) -> Aversion:
        if (stage, explained) not in self._aversions:
            average = float(usual_rate(self.records.everyone[:1], stage).mean[0])
            found = infer(self.graph, *self.past.at(stage), average, explained)
            self._aversions[stage, explained] = found._replace(
                clear=found.clear[self.pair], kept=found.kept[self.pair], asked=found.asked[self.pair]
            )
        return self._aversions[stage, explained]


def relevance(actions: Vocabulary, offered: Sequence[str], past: Sequence[str]) -> tuple[Floats, Floats]:
    """Offered × past plans: how much keeping the past plan says, and how much failing to keep it does.

    Keeping a plan speaks for those that it empowers, and failing one speaks against those that empower it.
    """
    similarity = actions.similarity(offered, past)
    return (
        np.maximum(similarity, actions.empowerment(past, offered).T),
        np.maximum(similarity, actions.empowerment(offered, past)),
    )


def _borrowed(by_plan: Floats, related: Relatives, by_branch: Floats) -> dict[float, Floats]:
    """What everyone did with other plans on the same branches."""
    others = (related.cells @ by_branch - related.includes_plan[:, None] * by_plan[related.plan]).clip(0)
    others = others[:, :-1] * np.repeat(saturation(others[:, ASKED]), c.STAGE, axis=1)
    return {
        sharpness: sums(
            related.plan, others * (related.share * related.similarity**sharpness)[:, None], len(by_plan)
        )
        for sharpness in SHARPNESSES
    }


def _near(
    actions: Vocabulary, past: Cells, plans: Sequence[str], person: Ints, plan: Ints
) -> dict[float, Counts]:
    """What each person did with their other plans, weighted by relevance to the plan now offered."""
    near: dict[float, Counts] = {
        sharpness: Counts(np.zeros((len(plan), 2)), np.zeros((len(plan), 2))) for sharpness in SHARPNESSES
    }
    starts, counts, same = past.starts(), Counts.of(past.values), places(past.labels, plans)
    step = OFFERS_PER_BLOCK * (1 if len(plans) * len(past.labels) > 250_000 else 16)
    for first in range(0, len(plan), step):
        block = slice(first, first + step)
        who, what = person[block], plan[block]
        offer, row = spans(starts[who], starts[who + 1] - starts[who])
        if not len(row):
            continue
        (offered, down), (known, across) = (
            distinct(what, len(plans)),
            distinct(past.label[row], len(past.labels)),
        )
        other = past.label[row] != same[what][offer]
        for_, against = (
            matrix[down[offer], across] * other
            for matrix in relevance(actions, named(plans, offered), named(past.labels, known))
        )
        ends = np.searchsorted(offer, np.arange(len(who) + 1))
        for sharpness, (kept, asked) in near.items():
            weights = [
                csr_array((w**sharpness, row, ends), (len(who), len(past.owner))) for w in (for_, against)
            ]
            kept[block] = weights[0] @ counts.kept
            asked[block] = kept[block] + weights[1] @ (counts.asked - counts.kept)
    return near
