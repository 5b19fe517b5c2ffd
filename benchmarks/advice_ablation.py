"""What each constant of the default advice model is worth: the same worlds, with one thing changed.

python -m benchmarks.advice_ablation [--seeds 2]
"""

import argparse
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import advice_loop
from benchmarks.advice_quality import measure
from benchmarks.advice_worlds import SHAPES
from consuasor_advice.core.adaptive import (
    features,
    learning,
    model,
    parameters,
    plan_outcomes,
    priors,
    regression,
)

WORLDS = ("aversions", "talent matters", "short history")


def started_at(**slopes: float) -> Any:
    centres = parameters.CENTRES.copy()
    for name, value in slopes.items():
        centres[features.GROUPS.index(name)] = value
    return [patch.multiple(learning, CENTRES=centres), patch.multiple(model, CENTRES=centres)]


def variances(start: float) -> Any:
    return patch.multiple(parameters, START=np.where(parameters.LEARNED, start, parameters.START))


CHANGES = {
    "nothing": [],
    "variances are not learned": [patch.multiple(learning, LEARNED=parameters.LEARNED & False)],
    "variances start at 0.05": [variances(0.05)],
    "variances all start at 0.2": [variances(0.2)],
    "variances start at 0.8": [variances(0.8)],
    "their start weighs 10": [patch.multiple(regression, START_WEIGHT=10)],
    "one simulation": [patch.multiple(regression, SIMULATIONS=1)],
    "steps of variances do not lengthen": [patch.multiple(regression, SPEEDUP=1)],
    "a tolerance of 0.03": [patch.multiple(learning, TOLERANCE=0.03)],
    "the intercept starts at -1": started_at(**{"everyone: any": -1}),
    "the prior's slope starts at 0": started_at(prior=0, place=0),
    "the order counts in full at once": [patch.multiple(priors, FIRST_REPORTS=1e-9)],
    "no usual priors": [patch.multiple(model, PRIOR_POOLING=1e9)],
    "nothing from other goals": [patch.multiple(plan_outcomes, POOLING=1e9)],
    "one branch": [patch.multiple(features, BRANCHES=1)],
    "no bonus": [patch.multiple(model, OPTIMISM=0)],
    "a bonus of 1": [patch.multiple(model, OPTIMISM=1)],
    "no bound on a person": [patch.multiple(learning, influence=lambda past: 1)],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds = range(100, 100 + parser.parse_args().seeds)
    print(f"{'change':34}{'regret':>8}{'early':>8}{'late':>8}{'by order':>10}")
    for name, patches in CHANGES.items():
        for each in patches:
            each.start()
        regret = np.mean([measure(SHAPES[world], seed)["adaptive"] for world in WORLDS for seed in seeds])
        scored, listed = (
            np.mean([advice_loop.library(advice_loop.Shop(seed), True, given) for seed in seeds], 0)
            for given in (True, False)
        )
        patch.stopall()
        print(
            f"{name:34}{regret:8.3f}{scored[:3].mean():+8.1%}{scored[-1]:+8.1%}{listed[-1]:+10.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
