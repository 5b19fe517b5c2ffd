"""The experiment in section 2 of the paper: one user asks the same advisers for a plan, step after step."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from consuasor_advice import limits
from consuasor_advice.columns import OFFER_FIELDS, STAGES
from consuasor_advice.core.adaptive import Adaptive
from consuasor_advice.core.arrays import named
from consuasor_advice.core.experiences import read_experiences, read_offers
from consuasor_advice.core.published import Published
from consuasor_advice.core.scoring import score_with
from consuasor_advice.core.vocabulary import Vocabulary
from consuasor_advice.sets import SEPARATOR
from tribe_trust.common.columns import Floats, Ints
from tribe_trust.exceptions import InvalidInput

TERMS = 10
STRATEGIES = ("random", "eigentrust", "thompson", "consuasor", "adaptive")
REFIT_GROWTH = 1.5


class Case(NamedTuple):
    """A panel of figure 1. `straying` is the paper's d1 and d2."""

    name: str
    straying: float
    advisers: int

    def __str__(self) -> str:
        return f"({self.name}) {'bad' if self.straying else 'good'} user, {self.advisers} advisers"

    def ignorance(self, rng: np.random.Generator) -> Floats:
        """The paper's d3, d4 and d5 for each adviser: 0.8 on average, or spread from 0.6 to 1."""
        if self.advisers > 5:
            return rng.uniform(0.6, 1, (self.advisers, 3))
        return np.repeat(np.linspace(0.6, 1, self.advisers)[:, None], 3, 1)


CASES = (Case("a", 0, 30), Case("b", 0, 5), Case("c", 1, 30), Case("d", 1, 5))


@dataclass(frozen=True)
class Curves:
    """For each strategy, the success of the advice chosen: runs × steps."""

    case: Case
    redrawn: bool
    success: dict[str, Floats]

    def running_mean(self, strategy: str) -> Floats:
        by_step = self.success[strategy].mean(0)
        return np.asarray(by_step.cumsum() / np.arange(1, len(by_step) + 1))


class Space:
    """Every set of one or two terms from a random tree."""

    def __init__(self, prefix: str, rng: np.random.Generator) -> None:
        terms = [f"{prefix}{number}" for number in range(TERMS)]
        parents = ["", *(terms[rng.integers(number)] for number in range(1, TERMS))]
        self.vocabulary = Vocabulary({"term": terms, "parent": parents})
        self.names = terms + list(map(SEPARATOR.join, combinations(terms, 2)))
        self.similarity = self.vocabulary.similarity(self.names, self.names)

    def near(self, sets: Ints, distance: Floats | float, rng: np.random.Generator) -> Ints:
        """For each set, a random one whose similarity to it is at least 1 − distance."""
        allowed = self.similarity[sets] >= 1 - np.reshape(distance, (-1, 1)) - 1e-9
        return np.asarray((allowed * rng.uniform(1, 2, allowed.shape)).argmax(1))


class World:
    def __init__(self, case: Case, rng: np.random.Generator) -> None:
        self.plans, self.goals = Space("a", rng), Space("g", rng)
        every = np.arange(len(self.plans.names))
        self.causes = rng.integers(len(self.goals.names), size=len(every))
        self.complies, self.honours = (self.plans.near(every, case.straying, rng) for _ in range(2))
        self.goal = int(rng.choice(self.causes))
        self.ignorance = case.ignorance(rng)

    def advice(self, rng: np.random.Generator) -> Ints:
        """Each adviser works back from the goal, by blurred inverses of causality, honour and compliance."""
        plans = np.full(len(self.ignorance), self.goal)
        steps = ((self.goals, self.causes), (self.plans, self.honours), (self.plans, self.complies))
        for (space, function), distance in zip(steps, self.ignorance.T, strict=True):
            # Where nothing leads to the target, take what leads nearest.
            inverse = space.similarity[plans][:, function].argmax(1)
            plans = self.plans.near(inverse, distance, rng)
        return plans

    def follow(self, plan: int) -> tuple[list[str], float]:
        """The three later stages, and the success."""
        stages = np.array([self.complies[plan], self.honours[self.complies[plan]]])
        outcome = self.causes[stages[-1]]
        success = float(self.goals.similarity[self.goal, outcome])
        return [*named(self.plans.names, stages), self.goals.names[outcome]], success


def simulate(
    *, runs: int = 5, steps: int = 100, seed: int = 0, advance: Callable[[], object] = lambda: None
) -> Iterator[Curves]:
    """Each case with fixed, then with redrawn advice. `advance` is called after each run of each."""
    for name, value, most in (
        ("runs", runs, limits.SIMULATED_RUNS),
        ("steps", steps, limits.SIMULATED_STEPS),
    ):
        if not 1 <= value <= most:
            raise InvalidInput(f"{name} must be between 1 and {most:,}", name)
    if seed < 0:
        raise InvalidInput("seed must not be negative", "seed")
    for redrawn, case in product((False, True), CASES):
        success = {strategy: np.zeros((runs, steps)) for strategy in STRATEGIES}
        for run in range(runs):
            rng = np.random.default_rng([seed, run, CASES.index(case)])
            world = World(case, rng)
            advice = [world.advice(rng) for _ in range(steps)] if redrawn else [world.advice(rng)] * steps
            for strategy in STRATEGIES:
                success[strategy][run] = play(world, advice, strategy, np.random.default_rng([seed, run]))
            advance()
        yield Curves(case, redrawn, success)


def play(world: World, advice: list[Ints], strategy: str, rng: np.random.Generator) -> list[float]:
    """The success at each step of a user who starts knowing nothing."""
    adaptive, fitted = Adaptive(world.plans.vocabulary, world.goals.vocabulary), -1
    history: dict[str, list[str]] = {column: [] for column in OFFER_FIELDS + STAGES}
    good, bad = np.zeros((2, len(world.ignorance)))
    successes = []
    for step, plans in enumerate(advice):
        offers = {
            "adviser": [str(adviser) for adviser in range(len(plans))],
            "advisee": ["user"] * len(plans),
            "goal": [world.goals.names[world.goal]] * len(plans),
            "plan": named(world.plans.names, plans),
        }
        if strategy == "adaptive":
            past = read_experiences(history)
            if step > fitted * REFIT_GROWTH:
                model, fitted = adaptive.learn(past, 0), step
            merit = score_with(adaptive, model, past, read_offers(offers), 0)["priority"]
        elif strategy == "consuasor":
            published = Published(
                read_experiences(history), read_offers(offers), adaptive.actions, adaptive.goals
            )
            merit = published.score(explain=False)["priority"]
        elif strategy == "thompson":
            merit = rng.beta(1 + good, 1 + bad)
        elif strategy == "eigentrust":
            # This is its local trust. Normalising it would not change who is on top.
            merit = np.maximum(good - bad, 0)
        else:
            merit = np.zeros(len(plans))
        chosen = int(rng.choice(np.flatnonzero(merit == merit.max())))
        stages, success = world.follow(plans[chosen])
        taken = [cells[chosen] for cells in offers.values()]
        for column, cell in zip(history, taken + stages, strict=True):
            history[column].append(cell)
        good[chosen] += success
        bad[chosen] += 1 - success
        successes.append(success)
    return successes
