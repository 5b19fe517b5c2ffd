"""Clicks gained over a recommender's own order, by reranking its candidates and learning from the clicks.

python -m benchmarks.advice_loop [--seeds 3] [--first-seed 100] [--way library|database|vw|oracle ...]

The way "vw" is Vowpal Wabbit's contextual bandit, which needs `pip install vowpalwabbit`. It gets the same
facts, learns after every visit, and the best of its settings in hindsight is reported.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import product
from secrets import token_hex
from typing import Any

import numpy as np
from scipy.special import expit

from benchmarks.advice_lists import Lists, Reranker
from benchmarks.harness import site

CANDIDATES, SLOTS = 25, 3
# Visits between one refit and the next.
STRETCHES = (100, 200, 400, 800, 1500, 2000, 3000)


class Shop:
    """People like some categories. The recommender sees each product's appeal to them through noise."""

    def __init__(
        self, seed: int, products: int = 5000, categories: int = 40, people: int = 250, noise: float = 1.2
    ) -> None:
        self.noise = noise
        self.rng = rng = np.random.default_rng(seed)
        self.kind, self.merit = rng.integers(categories, size=products), rng.normal(0, 0.7, products)
        self.liking = rng.normal(0, 1, (people, categories))
        weights = (1 / np.arange(1, products + 1), rng.lognormal(0, 1.2, people))
        self.popularity, self.eagerness = (each / each.sum() for each in weights)
        shelves = [f"shelf{number}" for number in range(categories)]
        self.ontology = {
            "term": [*shelves, *map(str, range(products))],
            "parent": [""] * categories + [shelves[kind] for kind in self.kind],
        }

    def visit(self) -> tuple[Any, Any, Any, Any]:
        """A person, and the candidates in order: their keys, scores and true chances of a click."""
        person = self.rng.choice(len(self.eagerness), p=self.eagerness)
        products = self.rng.choice(len(self.merit), CANDIDATES, replace=False, p=self.popularity)
        appeal = self.merit[products] + self.liking[person, self.kind[products]] - 2.5
        scores = appeal + self.rng.normal(0, self.noise, CANDIDATES)
        best = np.argsort(-scores)
        return person, products[best], scores[best], expit(appeal[best])


def stretches(shop: Shop) -> Iterator[list[tuple[Any, ...]]]:
    return ([shop.visit() for _ in range(count)] for count in STRETCHES)


def gain(visits: list[tuple[Any, ...]], shown: Any) -> float:
    chances = np.array([visit[3] for visit in visits])
    return float(np.take_along_axis(chances, np.array(shown), 1).sum() / chances[:, :SLOTS].sum() - 1)


def as_lists(visits: list[tuple[Any, ...]]) -> Lists:
    return Lists(*map(np.array, zip(*visits, strict=True)))


def library(shop: Shop, ontology: bool, priors: bool = True) -> list[float]:
    reranker = Reranker(shop.ontology if ontology else None, SLOTS, priors=priors)
    return [gain(visits, reranker.serve(as_lists(visits))) for visits in stretches(shop)]


def oracle(shop: Shop, ontology: bool, priors: bool = True) -> list[float]:
    """The ceiling: it knows every true chance."""
    return [gain(visits, np.argsort(-as_lists(visits).chance, 1)[:, :SLOTS]) for visits in stretches(shop)]


def database(shop: Shop, ontology: bool, priors: bool = True) -> list[float]:
    """As a real site does: it says what was shown, and reports only the clicks."""
    from consuasor_advice import jobs as advice_jobs
    from consuasor_advice import services
    from tribe_trust.common import jobs

    name, gains = token_hex(4), []
    services.save_domain(name, actions=services.save_ontology(name, shop.ontology) if ontology else None)
    for visits in stretches(shop):
        shown = []
        for person, products, scores, chances in visits:
            offers = {"plan": products.tolist()} | ({"prior": scores.tolist()} if priors else {})
            with jobs.postponed():
                ranked = services.rerank(
                    name, offers, adviser="site", advisee=int(person), goal="click", show=SLOTS
                )
                for offer in ranked[:SLOTS]:
                    if shop.rng.random() < chances[offer.index]:
                        services.record_stages(offer.token, outcome=True)
            jobs.queue.work(jobs.queue.JOBS[advice_jobs.LEARN])
            shown.append([offer.index for offer in ranked[:SLOTS]])
        gains.append(gain(visits, shown))
        services.catch_up()
    return gains


def vw(shop: Shop, ontology: bool, priors: bool = True) -> list[float]:
    import vowpalwabbit

    def run(rate: float, epsilon: float, pairs: str) -> list[float]:
        options = f"--cb_explore_adf --epsilon {epsilon} -l {rate} -b 22 {pairs} --quiet"
        bandit, rng, gains = vowpalwabbit.Workspace(options), np.random.default_rng(0), []
        for visits in every:
            shown = []
            for person, products, scores, chances in visits:
                said = scores - usual if priors else -np.log(np.arange(1, len(scores) + 1) / SLOTS)
                actions = [
                    f"|Item {item} |Score prior:{prior:.4f}" + f" |Kind {shop.kind[item]}" * ontology
                    for item, prior in zip(products, said, strict=True)
                ]
                context, left, picked = f"shared |User {person}", list(range(len(actions))), []
                for _ in range(SLOTS):
                    odds = np.array(bandit.predict([context, *(actions[at] for at in left)]))
                    if not gains:
                        # It starts in shadow, or its first choices would be blind.
                        odds = np.eye(len(left))[0]
                    at = rng.choice(len(left), p=odds / odds.sum())
                    picked.append((left.pop(at), odds[at]))
                for at, probability in picked:
                    cost = -int(rng.random() < chances[at])
                    bandit.learn([context, f"0:{cost}:{probability} {actions[at]}"])
                shown.append([at for at, _ in picked])
            gains.append(gain(visits, shown))
        return gains

    every = list(stretches(shop))
    # Without centring, its first clicks teach it that the lowest scores are the best.
    usual = np.mean([visit[2] for visit in every[0]])
    settings = product((0.03, 0.1, 0.5), (0, 0.02), ["-q UK" if ontology else "-q UI", ""])
    return max((run(*each) for each in settings), key=lambda gains: gains[-1])


WAYS: dict[str, Callable[[Shop, bool, bool], list[float]]] = {
    "library": library,
    "database": database,
    "vw": vw,
    "oracle": oracle,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--way", action="append", choices=WAYS)
    parser.add_argument("--no-priors", action="store_true", help="give only the order of the list")
    options = parser.parse_args()
    ways, seeds = options.way or ["library"], range(options.first_seed, options.first_seed + options.seeds)
    print(f"{'visits so far':20}" + "".join(f"{count:8,}" for count in np.cumsum(STRETCHES)) + "     all")
    with ExitStack() as stack:
        if "database" in ways:
            stack.enter_context(site("sqlite"))
        for way, ontology in product(ways, (False, True)):
            gains = np.mean([WAYS[way](Shop(seed), ontology, not options.no_priors) for seed in seeds], 0)
            name = f"{way}, ontology" if ontology else way
            print(
                f"{name:20}"
                + "".join(f"{each:+8.1%}" for each in (*gains, np.average(gains, weights=STRETCHES))),
                flush=True,
            )


if __name__ == "__main__":
    main()
