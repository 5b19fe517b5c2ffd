"""Regret and interval coverage of advice scores in simulated worlds.

python -m benchmarks.advice_quality [--seeds 3] [--first-seed 0] [--world NAME]

Every way of choosing learns from the same history, then picks one of eight offers. Regret is the true
worth of the best offer less that of the pick.
"""

import argparse

import numpy as np

from benchmarks.advice_worlds import SHAPES, Shape, World
from consuasor_advice.core import score
from tribe_trust.common.columns import Floats, Ints

REQUESTS, OFFERS = 150, 8


def baselines(
    world: World, past: tuple[Ints, ...], success: Floats, offers: tuple[Ints, ...]
) -> dict[str, Floats]:
    known = ~np.isnan(success)
    adviser, person, goal, plan = (column[known] for column in past)
    success, shape = success[known], world.shape
    total, count = (np.bincount(adviser, values, shape.advisers) for values in (success, None))
    record = ((total + 4 * success.mean()) / (count + 4))[offers[0]]
    likeness = world.likeness**6 if shape.ontology else np.eye(len(world.plans))
    neighbours = []
    for prior, who, aim, what in zip(record, *offers[1:], strict=True):
        rows = np.flatnonzero(goal == aim)
        weight = likeness[what, plan[rows]] * np.where(person[rows] == who, 4, 1)
        neighbours.append((weight @ success[rows] + 2 * prior) / (weight.sum() + 2))
    return {"record": record, "neighbours": np.array(neighbours)}


def measure(shape: Shape, seed: int) -> dict[str, float]:
    world = World(shape, seed)
    experiences, past, success = world.history()
    offers = world.offers(REQUESTS, OFFERS)
    worth, picks = world.worth(offers), baselines(world, past, success, offers)
    for method in ("consuasor", "adaptive"):
        scores = score(
            experiences,
            world.table(offers),
            actions=world.action_table,
            goals=world.goal_table,
            method=method,
        )
        picks[method] = scores["trust"]
    choices = worth.reshape(REQUESTS, OFFERS)
    regrets = {
        name: (choices.max(1) - choices[np.arange(REQUESTS), merit.reshape(choices.shape).argmax(1)]).mean()
        for name, merit in picks.items()
    }
    covered = (scores["low"] <= worth) & (worth <= scores["high"])
    return regrets | {"coverage": covered.mean(), "bias": (scores["trust"] - worth).mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--world", action="append", choices=SHAPES)
    options = parser.parse_args()
    rows = []
    for name in options.world or SHAPES:
        runs = [measure(SHAPES[name], options.first_seed + seed) for seed in range(options.seeds)]
        if not rows:
            print(f"{'world':18}" + "".join(f"{column:>12}" for column in runs[0]))
        rows.append(np.mean([list(run.values()) for run in runs], 0))
        print(f"{name:18}" + "".join(f"{value:12.3f}" for value in rows[-1]), flush=True)
    print(f"{'mean':18}" + "".join(f"{value:12.3f}" for value in np.mean(rows, 0)))


if __name__ == "__main__":
    main()
