"""Finds the branches that a person avoids: one who refuses every plan with running in it, say.

Each branch is avoided or not, and a plan with any avoided branch is kept less often (a noisy OR).
Weighing the branches together lets one of them explain a refusal, which clears the plan's other branches.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from consuasor_advice.core.adaptive.estimates import EDGE, Estimate
from consuasor_advice.core.arrays import entries, totals
from tribe_trust.common.columns import Floats, Ints

ROUNDS = 10
# An avoided plan is kept this share as often as the average plan.
KEPT_WHEN_AVOIDED = 0.45
TYPICAL_BRANCHES = 4


class Graph(NamedTuple):
    """Ties people's past plans, and the plans now offered to them, to their own copy of each branch."""

    past: Ints
    past_node: Ints
    offer: Ints
    offer_node: Ints
    node_person: Ints
    past_person: Ints
    offer_person: Ints
    people: int

    @classmethod
    def of(
        cls, members: csr_array, past: tuple[Ints, Ints], offers: tuple[Ints, Ints], people: int
    ) -> "Graph":
        """`past` and `offers` are each a person and a plan per row; `members` is plans × branches."""
        (past_row, past_at), (offer_row, offer_at) = entries(members, past[1]), entries(members, offers[1])
        width = max(members.shape[1], 1)
        person = np.concatenate([past[0][past_row], offers[0][offer_row]])
        nodes, node = np.unique(
            person * width + members.indices[np.concatenate([past_at, offer_at])], return_inverse=True
        )
        past_node, offer_node = np.split(node, [len(past_row)])
        return cls(past_row, past_node, offer_row, offer_node, nodes // width, past[0], offers[0], people)


class Aversion(NamedTuple):
    """For each offer: the chance that nothing in it is avoided, and the person's record on such plans."""

    clear: Floats
    kept: Floats
    asked: Floats
    usual_clear: float
    rate_if_clear: float
    rate_if_avoided: float

    def rate(self, strength: float) -> Estimate:
        """How often this person keeps such a plan, leaving aside how popular the plan is."""
        count = len(self.clear)
        usual = Estimate.of(self.rate_if_clear, count).pooled(self.kept, self.asked, strength)
        clear = Estimate(self.clear, self.clear * (1 - self.clear))
        return clear.either(usual, Estimate.of(self.rate_if_avoided, count))


def infer(graph: Graph, kept: Floats, asked: Floats, average: float, explained: float) -> Aversion:
    """`explained` is the share of all lapses that aversions account for, and `average` everyone's rate."""
    high, low = average + (1 - average) * explained, average * KEPT_WHEN_AVOIDED
    usual_clear = (average - low) / (high - low)
    past_clear, clear = np.ones(len(kept)), np.ones(len(graph.offer_person))
    if explained:
        past_clear, clear = _chances_of_clear(graph, kept, asked, high, low, usual_clear)
    kept, asked = (
        totals(graph.past_person, past_clear * amount, graph.people)[graph.offer_person]
        for amount in (kept, asked)
    )
    return Aversion(clear, kept, asked, usual_clear, high, low)


def _chances_of_clear(
    graph: Graph, kept: Floats, asked: Floats, high: float, low: float, usual_clear: float
) -> tuple[Floats, Floats]:
    """Loopy belief propagation, damped, for a fixed number of rounds so that no person affects another."""
    plans = np.bincount(graph.past_person, minlength=graph.people)
    branches = np.bincount(graph.past_person[graph.past], minlength=graph.people)
    clear_branch = usual_clear ** ((plans + 1) / (branches + TYPICAL_BRANCHES))
    prior = logit((1 - clear_branch).clip(1e-9, 1 - EDGE))[graph.node_person]
    support = kept * np.log(high / low) + (asked - kept) * np.log((1 - high) / (1 - low))
    support = np.exp(support.clip(-30, 30))

    informative = asked[graph.past] > 0
    row, node = graph.past[informative], graph.past_node[informative]
    excess = support[row] - 1
    message, odds = np.zeros(len(row)), prior
    all_clear = np.zeros(len(kept))
    for _ in range(ROUNDS):
        own = np.log1p(np.exp(np.minimum(odds[node] - message, 30)))
        all_clear = -totals(row, own, len(kept))
        message = (message - np.log1p(np.exp(np.minimum(all_clear[row] + own, 0)) * excess)) / 2
        odds = prior + totals(node, message, len(prior))

    before = np.exp(all_clear)
    past_clear = before * support / (before * support + 1 - before)
    # Only the change from the prior counts, so with no history a longer plan is no worse than a short one.
    now, at_first = (
        np.exp(-totals(graph.offer, np.logaddexp(0, x)[graph.offer_node], len(graph.offer_person)))
        for x in (odds, prior)
    )
    change = logit(now.clip(1e-12, 1 - 1e-12)) - logit(at_first.clip(1e-12, 1 - 1e-12))
    return past_clear, expit(logit(usual_clear) + change)
