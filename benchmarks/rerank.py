"""Times reranking and recording a stage through the database, as a domain's history grows a hundredfold.

python -m benchmarks.rerank [--small 10000] [--large 1000000] [--plans 10000] [--database sqlite]
"""

import argparse
import statistics
import time
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from django.db import connection
from django.test.utils import CaptureQueriesContext, override_settings

from benchmarks.harness import site
from benchmarks.timing import seconds

OFFERS = 100
ADVISERS = 20
GOALS = 100
BATCH = 50_000
YEAR = 365 * 86_400


class Shop:
    """Plans are the leaves of a category tree. People, plans and goals are skewed towards a popular few."""

    def __init__(self, plans: int, people: int, seed: int | None = 0) -> None:
        self.rng, self.plans, self.people = np.random.default_rng(seed), plans, people

    def tree(self, prefix: str, leaves: int) -> dict[str, list[str]]:
        links = {f"{prefix}{leaf}": f"{prefix}c{leaves // 10 + leaf // 10}" for leaf in range(leaves)}
        links |= {
            f"{prefix}c{node}": f"{prefix}c{node // 6}" if node else "" for node in range(leaves // 5 + 1)
        }
        return {"term": list(links), "parent": list(links.values())}

    def skewed(self, among: int, count: int) -> Any:
        return (among * self.rng.random(count) ** 2).astype(int)

    def experiences(self, count: int) -> dict[str, list[Any]]:
        def keys(prefix: str, numbers: Any) -> list[str]:
            return [f"{prefix}{number}" if number >= 0 else "-" for number in numbers.tolist()]

        def onward(plan: Any, keeps: float) -> Any:
            luck, sibling = self.rng.random(count), plan // 10 * 10 + self.rng.integers(10, size=count)
            return np.where((plan < 0) | (luck > keeps + 0.1), -1, np.where(luck > keeps, sibling, plan))

        plan = self.skewed(self.plans, count)
        suits = plan * GOALS // self.plans
        goal = np.where(self.rng.random(count) < 0.7, suits, self.skewed(GOALS, count))
        committed = onward(plan, 0.6)
        executed = onward(committed, 0.75)
        outcome = np.where((executed >= 0) & (self.rng.random(count) < 0.3 + plan % 7 / 10), suits, -1)
        return {
            "adviser": keys("a", self.rng.integers(ADVISERS, size=count)),
            "advisee": keys("u", self.skewed(self.people, count)),
            "goal": keys("g", goal),
            "plan": keys("p", plan),
            "committed": keys("p", committed),
            "executed": keys("p", executed),
            "outcome": keys("g", outcome),
            "time": (time.time() - YEAR * self.rng.random(count)).tolist(),
        }

    def request(self) -> dict[str, Any]:
        offers = self.experiences(OFFERS)
        return {
            "offers": {column: offers[column] for column in ("adviser", "plan")},
            "advisee": offers["advisee"][0],
            "goal": offers["goal"][0],
        }


def fill(shop: Shop, name: str, count: int) -> None:
    from consuasor_advice import services
    from tribe_trust.common import jobs

    with jobs.postponed():
        services.save_domain(name, actions="products", goals="needs")
        services.register(name, plans=[f"p{plan}" for plan in range(shop.plans)])
        loader, sizes = services.ExperienceLoader(name), np.diff([*range(0, count, BATCH), count])
        stored = sum(seconds(partial(loader.add, shop.experiences(size))) for size in sizes)
    print(
        f"{count:,} experiences: stored in {stored:.1f} s, learned in {seconds(services.catch_up):.1f} s",
        flush=True,
    )


def measure(shop: Shop, name: str, request: dict[str, Any]) -> dict[str, tuple[float, int]]:
    from consuasor_advice import queries, services
    from consuasor_advice.jobs import LEARN
    from tribe_trust.common import jobs

    tokens = [offer.token for offer in services.rerank(name, **shop.request())]
    offer = {column: cells[0] for column, cells in request["offers"].items()}
    steps = {
        f"rerank {OFFERS} offers": partial(services.rerank, name, **request),
        "record a stage": partial(services.record_stages, tokens[0], outcome=True),
        "learn from that stage": partial(jobs.queue.work, jobs.queue.JOBS[LEARN]),
        "explain one score": partial(
            queries.score_advice,
            name,
            advisee=request["advisee"],
            goal=request["goal"],
            own_evidence=False,
            **offer,
        ),
        "leaderboard": partial(queries.leaderboard, name),
        "drift": partial(queries.drift, name, offer["adviser"]),
    }
    found = {}
    for step, work in steps.items():
        with override_settings(TRIBE_TRUST={"WORKER": "cron"}), CaptureQueriesContext(connection) as made:
            found[step] = seconds(work), len(made)
    return found


def compare(shop: Shop, repeats: int) -> None:
    """The two domains take turns, so that a busy machine slows both alike."""
    runs = defaultdict(list)
    for _ in range(repeats):
        request = shop.request()
        for name in ("small", "large"):
            for step, figures in measure(shop, name, request).items():
                runs[step, name].append(figures)
    print(f"Medians of {repeats}:")
    for step in dict.fromkeys(step for step, _ in runs):
        (small, few), (large, many) = (
            map(statistics.median, zip(*runs[step, name], strict=True)) for name in ("small", "large")
        )
        print(
            f"  {step:<22} {small * 1000:6.1f} ms, then {large * 1000:6.1f} ms: {large / small:.2f} times;"
            f" {few:.0f}, then {many:.0f} queries"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--plans", type=int, default=10_000)
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=41)
    parser.add_argument("--database", choices=["postgres", "sqlite"], default="postgres")
    arguments = parser.parse_args()
    with site(arguments.database):
        run(arguments)


def run(arguments: argparse.Namespace) -> None:
    from consuasor_advice import services

    shop = Shop(arguments.plans, arguments.people)
    services.save_ontology("products", shop.tree("p", shop.plans))
    services.save_ontology("needs", shop.tree("g", GOALS))
    fill(shop, "small", arguments.small)
    fill(shop, "large", arguments.large)
    compare(shop, arguments.repeats)


if __name__ == "__main__":
    main()
