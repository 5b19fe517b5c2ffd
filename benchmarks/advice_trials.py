"""How many people each kind of trial needs, how often it calls a gain that is not there, and shadow's error.

python -m benchmarks.advice_trials [--data DATA] [--trials 400] [--seeds 6]

With DATA it also uses the ALS replay on MovieLens, which needs `pip install implicit`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from benchmarks import advice_films, advice_loop
from benchmarks.advice_lists import Lists, Reranker
from benchmarks.advice_loop import Shop, as_lists
from consuasor_advice.core import shadow, trials
from consuasor_advice.core.arrays import spans
from consuasor_advice.core.gains import Gain
from consuasor_advice.core.interleaving import RERANKED, SITE, team_draft

HOLDOUTS = {"holdout of 10%": 0.1, "holdout of 50%": 0.5}
DRAFTS = 16
# The errors of a test at 5% with a power of 80%, in standard errors.
CALLED = 1.96 + 0.84
SHADOW_VISITS = (200, 400, 800, 1200)


class Pool:
    """Visits with both orders. A trial draws people from them, each with all their visits."""

    def __init__(self, person: Any, chance: Any, order: Any, slots: int) -> None:
        by_person, coin = np.argsort(person, kind="stable"), Random(0)
        chance, order = chance[by_person], order[by_person]
        self.visits = np.unique(person, return_counts=True)[1]
        self.site, self.reranked = chance[:, :slots], np.take_along_axis(chance, order[:, :slots], 1)
        drafts = [[team_draft(each, coin) for each in order.tolist()] for _ in range(DRAFTS)]
        places = np.array([[list(each)[:slots] for each in own] for own in drafts])
        teams = np.array([[list(each.values())[:slots] for each in own] for own in drafts])
        self.mixed = np.take_along_axis(chance[None], places, 2)
        self.side = 1 / 2 + ((teams == RERANKED) * 1.0 - (teams == SITE)) / 2

    def trial(self, design: str, people: int, rng: np.random.Generator, *, real: bool = True) -> Gain:
        """Without a `real` gain, the two orders change places for half of the people."""
        drawn = rng.integers(len(self.visits), size=people)
        person, visit = spans((self.visits.cumsum() - self.visits)[drawn], self.visits[drawn])
        swapped = (rng.random(people) < (0 if real else 1 / 2))[person, None]
        if design in HOLDOUTS:
            ours = (rng.random(people) >= HOLDOUTS[design])[person, None]
            chance = np.where(ours != swapped, self.reranked[visit], self.site[visit])
            side = np.broadcast_to(1.0 * ours, chance.shape)
        else:
            draft = rng.integers(DRAFTS, size=len(visit))
            chance, side = self.mixed[draft, visit], self.side[draft, visit]
            side = np.where(swapped, 1 - side, side)
        return trials.compare(shown(person, rng.random(chance.shape) < chance), side.ravel())["achieved"]


def shown(person: Any, clicked: Any) -> trials.Shown:
    reached = dict.fromkeys(trials.COUNTED, clicked.ravel())
    return trials.Shown(
        person.repeat(clicked.shape[1]), np.ones(clicked.size), reached, np.full(clicked.size, np.nan)
    )


def shop_pool(visits: int) -> Pool:
    """The reranker has learned from so many visits."""
    shop = Shop(100)
    reranker = Reranker(shop.ontology, advice_loop.SLOTS)
    for _ in range(5):
        reranker.serve(as_lists([shop.visit() for _ in range(visits // 5)]))
    lists = as_lists([shop.visit() for _ in range(1000)])
    return Pool(lists.person, lists.chance, reranker.order(lists), advice_loop.SLOTS)


def film_pool(films: advice_films.Films) -> Pool:
    reranker, visits = Reranker(films.ontology, advice_films.SLOTS), []

    def serve(lists: Lists) -> Any:
        visits.append((lists.person, lists.chance, order := reranker.order(lists)))
        reranker.show(lists, order[:, : reranker.slots])
        return order[:, : reranker.slots]

    films.rates(serve)
    return Pool(*map(np.concatenate, zip(*visits, strict=True)), reranker.slots)


def report_designs(name: str, pool: Pool, people: int, count: int) -> None:
    rng, true, needs = np.random.default_rng(0), (pool.reranked - pool.site).mean(), {}
    print(f"\n{name}: a true gain of {100 * true:.1f} points, and trials of {people} people")
    print(f"{'':16}{'gain':>7}{'called':>8}{'false calls':>13}{'people needed':>15}{'forecast':>10}")
    for design in (*HOLDOUTS, "interleaving"):
        real, null = ([pool.trial(design, people, rng, real=x) for _ in range(count)] for x in (True, False))
        gains = np.array([each.gain for each in real])
        needs[design] = people * (CALLED * gains.std() / (true if design in HOLDOUTS else gains.mean())) ** 2
        called = np.mean([each.low > 0 for each in real])
        wrong = np.mean([each.more_people == 0 for each in null])
        forecast = people + np.median([each.more_people for each in real if each.more_people] or [0])
        print(
            f"{design:16}{100 * gains.mean():+7.1f}{called:8.0%}{wrong:13.1%}"
            f"{needs[design]:15,.0f}{forecast:10,.0f}"
        )
    fifth = round(needs["holdout of 50%"] / 5)
    called = np.mean([pool.trial("interleaving", fifth, rng).low > 0 for _ in range(count // 4)])
    print(f"With a fifth of the best holdout's people, {fifth:,}, interleaving calls it in {called:.0%}.")


class Shadowing:
    """Shows the recommender's own order. People look at each position with the chance in `attention`."""

    def __init__(self, reranker: Reranker, attention: Any = 1) -> None:
        self.reranker, self.attention = reranker, np.broadcast_to(attention, reranker.slots)
        self.batches: list[tuple[Any, ...]] = []

    def serve(self, lists: Lists) -> Any:
        slots, scores = self.reranker.slots, self.reranker.scores(lists)
        order, merit = np.argsort(-scores["priority"], 1, kind="stable"), scores["trust"]
        places, best = np.tile(np.arange(slots), (len(order), 1)), order[:, :slots]
        clicked = self.reranker.show(lists._replace(chance=lists.worth(places) * self.attention), places)
        true = (lists.worth(best) - lists.worth(places)) * self.attention
        log = (
            places + 1,
            np.argsort(order)[:, :slots] + 1,
            merit[:, :slots],
            np.take_along_axis(merit, best, 1),
        )
        self.batches.append((lists.person, clicked, true, *log))
        return places

    def result(self) -> "Shadowed":
        person, clicked, true, *log = map(np.concatenate, zip(*self.batches, strict=True))
        visit = np.arange(len(person)).repeat(self.reranker.slots)
        logged = shadow.Shadowed(visit, *(each.ravel() for each in log))
        return Shadowed(true.mean(), shadow.estimate(shown(person, clicked), logged, "trust")["achieved"])


class Shadowed(NamedTuple):
    true: float
    estimate: Gain


def shadowed_shops(
    seeds: int, *, ontology: bool = True, priors: bool = True, noise: float = 1.2, attention: Any = 1
) -> Iterator[Shadowed]:
    for seed in range(600, 600 + seeds):
        shop = Shop(seed, noise=noise)
        reranker = Reranker(shop.ontology if ontology else None, advice_loop.SLOTS, priors=priors, seed=seed)
        site = Shadowing(reranker, attention)
        for count in SHADOW_VISITS:
            site.serve(as_lists([shop.visit() for _ in range(count)]))
        yield site.result()


def shadowed_films(films: advice_films.Films) -> Iterator[Shadowed]:
    for ontology in (None, films.ontology):
        site = Shadowing(Reranker(ontology, advice_films.SLOTS))
        films.rates(site.serve)
        yield site.result()


def report_shadow(name: str, runs: list[Shadowed]) -> None:
    rows = [(true, each.gain, each.high - each.gain) for true, each in runs]
    true, estimate, margin = 100 * np.mean(rows, 0)
    held = sum(each.low <= true <= each.high for true, each in runs)
    print(f"{name:32}{true:+7.1f}{estimate:+10.1f}{margin:8.1f}{f'{held} of {len(runs)}':>12}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    films = options.data and advice_films.Films(options.data, seed=2)
    report_designs("The shop, after 1,500 visits", shop_pool(1500), 100, options.trials)
    if films:
        report_designs("MovieLens", film_pool(films), 610, options.trials)
    print(f"\n{'Shadow mode, in points':32}{'true':>7}{'estimate':>10}{'margin':>8}{'holds it':>12}")
    worlds: dict[str, dict[str, Any]] = {
        "categories": {},
        "bare keys": {"ontology": False},
        "no priors": {"priors": False},
        "people favour the top": {"attention": (1, 0.7, 0.5)},
        "the same, with no priors": {"attention": (1, 0.7, 0.5), "priors": False},
        "a flawless recommender": {"noise": 0},
    }
    for name, world in worlds.items():
        report_shadow(name, list(shadowed_shops(options.seeds, **world)))
    if films:
        report_shadow("MovieLens, bare and with genres", list(shadowed_films(films)))


if __name__ == "__main__":
    main()
