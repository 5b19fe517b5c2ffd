"""CPU time and memory of `score`, and of scoring with a fitted model, on a short and a long history.

python -m benchmarks.advice_score [--experiences 1000000] [--plans 10000] [--advisees 2000]
"""

import argparse
from functools import partial
from typing import Any

import numpy as np

from benchmarks.advice_worlds import DAY, random_sets, tree
from benchmarks.timing import cpu_seconds, peak_megabytes
from consuasor_advice.core import Adaptive, score
from consuasor_advice.core.arrays import named
from consuasor_advice.core.experiences import read_experiences, read_offers

SHORT, OFFERS, ADVISERS = 10_000, 100, 200
NOW = 1.7e9


def history(count: int, plans: list[str], goals: list[str], advisees: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)

    def strayed(codes: Any, names: list[str], kept: float) -> Any:
        lapse = np.where(rng.random(count) < 0.5, len(names), rng.integers(len(names), size=count))
        return np.where((rng.random(count) < kept) | (codes == len(names)), codes, lapse)

    plan, goal = rng.integers(len(plans), size=count), rng.integers(len(goals), size=count)
    committed = strayed(plan, plans, 0.8)
    return {
        "adviser": named([f"r{n}" for n in range(ADVISERS)], rng.integers(ADVISERS, size=count)),
        "advisee": named([f"u{n}" for n in range(advisees)], rng.integers(advisees, size=count)),
        "goal": named(goals, goal),
        "plan": named(plans, plan),
        "committed": named([*plans, "-"], committed),
        "executed": named([*plans, "-"], strayed(committed, plans, 0.8)),
        "outcome": named([*goals, "-"], strayed(goal, goals, 0.5)),
        "time": NOW - np.linspace(700, 0, count) * DAY,
    }


def measure(adaptive: Adaptive, table: dict[str, Any], offers: dict[str, list[str]]) -> dict[str, float]:
    scoring = partial(score, table, offers, actions=adaptive.actions, goals=adaptive.goals)
    past, asked = read_experiences(table), read_offers(offers)
    model = adaptive.learn(past, NOW)
    personal, _ = adaptive.personal(model, past.take(past.advisee == past.advisees.index("u0")), NOW)
    with_parameters = partial(scoring, parameters=model.parameters)
    from_model = partial(model.score, asked, personal, adaptive.actions, adaptive.goals)
    return {
        "score, s": cpu_seconds(scoring, 1),
        "score with given parameters, s": cpu_seconds(with_parameters, 1),
        "score, peak MB beyond the table": peak_megabytes(with_parameters),
        "stored model, MB": len(model.to_bytes()) / 1e6,
        "score from the model, ms": 1000 * cpu_seconds(from_model, 21),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiences", type=int, default=1_000_000)
    parser.add_argument("--plans", type=int, default=10_000)
    parser.add_argument("--advisees", type=int, default=2_000)
    options = parser.parse_args()
    (actions, terms), (aims, goals) = tree("a", (6, 6, 8, 8)), tree("g", (4, 5, 5))
    plans = random_sets(terms, options.plans, 3, np.random.default_rng(0))
    offers = {
        "adviser": [f"r{n}" for n in range(OFFERS)],
        "advisee": ["u0"] * OFFERS,
        "goal": goals[:1] * OFFERS,
        "plan": named(plans, np.random.default_rng(1).integers(len(plans), size=OFFERS)),
    }
    short, long = (
        measure(Adaptive(actions, aims), history(count, plans, goals, options.advisees), offers)
        for count in (SHORT, options.experiences)
    )
    print(f"{f'{OFFERS} offers; experiences':34}{SHORT:10,}{options.experiences:12,}{'ratio':>8}")
    for name in short:
        print(f"{name:34}{short[name]:10.2f}{long[name]:12.2f}{long[name] / short[name]:8.1f}")


if __name__ == "__main__":
    main()
