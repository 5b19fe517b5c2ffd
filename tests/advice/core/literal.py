"""The paper, step by step and slowly, sharing no code with the package."""

import math
from functools import cache

import numpy as np
import ot
from scipy.optimize import minimize

EPSILON = 0.03


class Terms:
    def __init__(self, table):
        self.parents = {term: set() for term in table["term"]}
        for term, parent in zip(table["term"], table["parent"], strict=True):
            self.parents[term] |= {parent} - {""}
        self.roots = [term for term, parents in self.parents.items() if not parents]
        self.up, self.similar = cache(self.up), cache(self.similar)

    def up(self, term):
        steps = {term: 0}
        for parent in self.parents[term]:
            for ancestor, count in self.up(parent).items():
                steps[ancestor] = min(count + 1, steps.get(ancestor, math.inf))
        return steps

    def depth(self, term):
        return min(self.up(term).get(root, math.inf) for root in self.roots) + (len(self.roots) > 1)

    def li(self, a, b):
        common = self.up(a).keys() & self.up(b).keys()
        through = [
            math.exp(-0.2 * (self.up(a)[c] + self.up(b)[c])) * math.tanh(0.6 * self.depth(c)) for c in common
        ]
        return 1 if a == b else max(through, default=0)

    def leaves(self, term):
        inner = set().union(*self.parents.values())
        return {leaf for leaf in self.parents.keys() - inner if term in self.up(leaf)}

    def similar(self, first, second):
        if "-" in (first, second):
            return float(first == second)
        a, b = set(first.split("|")), set(second.split("|"))
        return (
            sum(np.mean([max(self.li(x, y) for y in other) for x in one]) for one, other in ((a, b), (b, a)))
            / 2
        )

    def empowers(self, first, second):
        if "-" in (first, second):
            return float(first == second)
        needs = [self.leaves(term) for term in set(second.split("|"))]
        return np.mean(
            [max(len(need & self.leaves(t)) / len(need) for t in first.split("|")) for need in needs]
        )


def project(before, wanted):
    """Equation 4, numerically: the least KL from `before` that has the wanted probability at some places."""
    free = [at for at in range(len(before)) if at not in wanted]

    def candidate(logs):
        after = np.zeros(len(before))
        after[list(wanted)] = list(wanted.values())
        after[free] = np.exp(logs) / np.exp(logs).sum() * (1 - sum(wanted.values()))
        return after

    def divergence(logs):
        return before @ np.log(before / candidate(logs))

    return candidate(minimize(divergence, np.zeros(len(free)), jac="3-point", tol=1e-9).x)


def update(before, targets, relevance):
    """Equations 3 and 4. Tied targets share the update evenly."""
    if not relevance:
        return before
    step = EPSILON * relevance
    return np.mean([project(before, {x: before[x] + (1 - before[x]) * step}) for x in targets], 0)


def trust(rows, offer, actions, goals, plans, outcomes):
    """`rows` are complete experiences in time order. Returns trust and the distribution of outcomes."""
    _, advisee, goal, plan = offer

    def equally_far(origin, before, after):
        gaps = [abs(actions.similar(origin, x) - actions.similar(before, after)) for x in plans]
        return [at for at, gap in enumerate(gaps) if gap <= min(gaps) + 1e-9]

    compliance = np.full(len(plans), 1 / len(plans))
    honour = np.full((len(plans), len(plans)), 1 / len(plans))
    causality = np.full((len(plans), len(outcomes)), 1 / len(outcomes))
    for _, who, aimed, advised, committed, executed, outcome, *_ in rows:
        if who == advisee:
            relevance = (goals.similar(aimed, goal) + actions.empowers(advised, plan)) / 2
            compliance = update(compliance, equally_far(plan, advised, committed), relevance)
        for at, other in enumerate(plans):
            if who == advisee:
                targets = equally_far(other, committed, executed)
                honour[at] = update(honour[at], targets, actions.empowers(committed, other))
            causality[at] = update(causality[at], [outcomes.index(outcome)], actions.similar(executed, other))

    expected = compliance @ honour @ causality
    promise = np.array([float(outcome == goal) for outcome in outcomes])
    cost = np.array([[1 - goals.similar(a, b) for b in outcomes] for a in outcomes])
    return 1 - ot.emd2(promise, expected, cost), dict(zip(outcomes, expected, strict=True))
