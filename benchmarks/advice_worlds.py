"""Simulated sites where the true worth of every piece of advice is known.

The first world has the shape that the adaptive method expects. Each of the others breaks one assumption.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from consuasor_advice.core import Vocabulary
from consuasor_advice.core.arrays import named
from tribe_trust.common.columns import Floats, Ints

DAY = 86_400
YEARS = 4


@dataclass(frozen=True, kw_only=True)
class Shape:
    experiences: int = 4_000
    plans: int = 150
    people: int = 60
    advisers: int = 12
    goals: int = 12
    aversions: bool = True
    # Standard deviations, in log odds, of what moves compliance and honour, and of what moves success.
    tastes: float = 0.3
    popularity: float = 0.3
    persuasion: float = 0
    coaching: float = 0
    talent: float = 0
    only_own_goal: bool = False
    ontology: bool = True
    unreported: float = 0
    effects_change: bool = False


SHAPES = {
    "aversions": Shape(),
    "smooth tastes": Shape(aversions=False, tastes=1.3),
    "popular plans": Shape(aversions=False, popularity=1.2),
    "advisers matter": Shape(persuasion=0.8, coaching=0.8),
    "talent matters": Shape(talent=0.9),
    "own goal only": Shape(only_own_goal=True),
    "bare keys": Shape(ontology=False),
    "half unreported": Shape(unreported=0.5),
    "effects change": Shape(effects_change=True),
    "short history": Shape(experiences=300),
    "many plans": Shape(plans=1_500, people=400),
    "long history": Shape(experiences=60_000),
}


def tree(prefix: str, levels: tuple[int, ...]) -> tuple[dict[str, list[str]], list[str]]:
    """An ontology table whose terms spell their own path, and its leaves."""
    table, level = {"term": [prefix], "parent": [""]}, [prefix]
    for width in levels:
        table["parent"] += [parent for parent in level for _ in range(width)]
        level = [f"{parent}.{child}" for parent in level for child in range(width)]
        table["term"] += level
    return table, level


def random_sets(terms: list[str], count: int, longest: int, rng: np.random.Generator) -> list[str]:
    sets: set[str] = set()
    while len(sets) < count:
        sets.add(
            "|".join(sorted({terms[at] for at in rng.integers(len(terms), size=rng.integers(longest) + 1)}))
        )
    return sorted(sets)


class World:
    def __init__(self, shape: Shape, seed: int) -> None:
        self.shape, self.rng = shape, np.random.default_rng(seed)
        rng = self.rng
        actions, leaves = tree("a", (4, 4, 4))
        self.goal_table, aims = tree("g", (4, shape.goals // 4))
        self.action_table = actions if shape.ontology else None
        self.plans, self.goals = [*random_sets(leaves, shape.plans, 3, rng), "-"], [*aims, "-"]
        self.likeness = Vocabulary(actions).similarity(self.plans, self.plans)
        self.closeness = Vocabulary(self.goal_table).similarity(self.goals, self.goals)
        if shape.only_own_goal:
            self.goal_table, self.closeness = None, np.eye(len(self.goals))
        branches = actions["term"][1:]
        self.uses = np.array([[branch in plan for branch in branches] for plan in self.plans[:-1]], float)
        self.keeping = [self._keeping(), self._keeping()]
        self.gives_up = rng.uniform(0.3, 0.9, shape.people)
        self.fallback = np.argsort(-self.likeness[:-1, :-1])[:, 1:5]
        self.effects = [self._smooth(shape.goals).T * 1.2 - 0.6] * 2
        if shape.effects_change:
            self.effects[0] = self._smooth(shape.goals).T * 1.2 - 0.6
        self.side_effect = rng.integers(shape.goals, size=shape.plans)
        self.persuasion, self.coaching = rng.normal(size=(2, shape.advisers)) * [
            [shape.persuasion],
            [shape.coaching],
        ]
        self.talent = rng.normal(0, shape.talent, shape.people)
        self.blur = rng.uniform(0.5, 4, shape.advisers)

    def offers(self, requests: int, each: int, era: Ints | int = 1) -> tuple[Ints, Ints, Ints, Ints]:
        """Each adviser suggests what seems best to them among a few plans."""
        rng, shape = self.rng, self.shape
        person = np.repeat((shape.people * rng.random(requests) ** 2).astype(int), each)
        goal = np.repeat(rng.integers(shape.goals, size=requests), each)
        adviser = rng.integers(shape.advisers, size=len(goal))
        known = rng.integers(shape.plans, size=(len(goal), 12))
        seems = np.array(self.effects)[np.reshape(era, (-1, 1)), known, goal[:, None]]
        seems += self.blur[adviser, None] * rng.normal(size=known.shape)
        return adviser, person, goal, known[np.arange(len(goal)), seems.argmax(1)]

    def follow(self, offers: tuple[Ints, ...], era: Ints | int = 1) -> tuple[Ints, Ints, Ints]:
        (adviser, person, goal, plan), rng = offers, self.rng
        stages, nothing = [plan], self.shape.plans
        for keeping in self.keeping:
            before = np.minimum(stages[-1], nothing - 1)
            kept = rng.random(len(plan)) < expit(keeping[person, before] + self.persuasion[adviser])
            other = self.fallback[before, rng.integers(4, size=len(plan))]
            lapse = np.where(rng.random(len(plan)) < self.gives_up[person], nothing, other)
            stages.append(np.where(kept | (stages[-1] == nothing), stages[-1], lapse))
        executed = np.minimum(stages[-1], nothing - 1)
        odds = np.array(self.effects)[era, executed, goal] + self.coaching[adviser] + self.talent[person]
        aside = (rng.random(len(plan)) < 0.5) & (not self.shape.only_own_goal)
        outcome = np.where(aside, self.side_effect[executed], self.shape.goals)
        outcome = np.where(rng.random(len(plan)) < expit(odds), goal, outcome)
        return stages[1], stages[2], np.where(stages[2] == nothing, self.shape.goals, outcome)

    def worth(self, offers: tuple[Ints, ...], trials: int = 2_000) -> Floats:
        """The expected success, to about ±0.01."""
        return np.mean([self.closeness[offers[2], self.follow(offers)[2]] for _ in range(trials)], 0)

    def table(self, offers: tuple[Ints, ...]) -> dict[str, list[str]]:
        adviser, person, goal, plan = offers
        people = {"adviser": adviser.astype(str).tolist(), "advisee": person.astype(str).tolist()}
        return people | {"goal": named(self.goals, goal), "plan": named(self.plans, plan)}

    def history(self) -> tuple[dict[str, list[str] | Floats], tuple[Ints, ...], Floats]:
        """The table of experiences, their offers, and their success (NaN where it is unreported)."""
        count = self.shape.experiences
        when = np.linspace(0, 1, count)
        era = (when > 0.5).astype(int)
        offers = self.offers(count, 1, era)
        committed, executed, outcome = self.follow(offers, era)
        success = self.closeness[offers[2], outcome]
        silent = self.rng.random(count) < self.shape.unreported
        executed[silent & (self.rng.random(count) < 0.5)] = outcome[silent] = -1
        success[silent] = np.nan
        stages = {
            "committed": named(self.plans, committed),
            "executed": named([*self.plans, ""], executed),
            "outcome": named([*self.goals, ""], outcome),
        }
        times = {"time": 1.5e9 + when * YEARS * 365 * DAY} if self.shape.effects_change else {}
        return {**self.table(offers), **stages, **times}, offers, success

    def _smooth(self, count: int) -> Floats:
        """count × plans of standard normal values, alike for plans that share branches."""
        shared = self.rng.normal(size=(count, self.uses.shape[1])) @ self.uses.T / np.sqrt(self.uses.sum(1))
        return np.asarray(0.9 * shared + 0.44 * self.rng.normal(size=shared.shape))

    def _keeping(self) -> Floats:
        shape, rng = self.shape, self.rng
        odds = 1.6 + rng.normal(0, 0.5, (shape.people, 1)) + shape.tastes * self._smooth(shape.people)
        avoided = (rng.random((shape.people, self.uses.shape[1])) < 0.04 * shape.aversions) @ self.uses.T
        return np.asarray(odds + shape.popularity * self._smooth(1) - 2.5 * (avoided > 0))
