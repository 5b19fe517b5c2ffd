"""Liked films, when the recommendations of `implicit`'s ALS on MovieLens are reranked.

python -m benchmarks.advice_films DATA [--seeds 2] [--vw]

It needs `pip install implicit`, and for --vw `pip install vowpalwabbit`. ALS learns from the first half of
each person's ratings. Everyone then visits again and again, and is shown five of the 30 best films that they
have not been shown. A film is liked if they gave it four stars or more in their second half.
"""

import argparse
import csv
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks.advice_lists import Lists, Reranker
from consuasor_advice.core.arrays import counted_within

CANDIDATES, SLOTS, VISITS = 30, 5, 8
LIKED = 4
# The reranker is refitted after this many visitors.
BATCH = 122


class Films:
    def __init__(self, data: Path, seed: int) -> None:
        from implicit.als import AlternatingLeastSquares

        ratings = np.genfromtxt(data / "ratings/movielens.csv", delimiter=",", names=True)
        ratings = ratings[np.argsort(ratings["time"], kind="stable")]
        person, film = (ratings[name].astype(int) for name in ("source", "proposition"))
        early = counted_within(person) < np.bincount(person)[person] / 2
        self.liked = np.zeros((person.max() + 1, film.max() + 1), bool)
        self.liked[person, film] = ~early & (ratings["answer"] >= LIKED)
        seen = csr_matrix((np.ones(early.sum()), (person[early], film[early])), self.liked.shape)
        als = AlternatingLeastSquares(factors=32, regularization=0.1, alpha=2, random_state=seed)
        als.fit(seen, show_progress=False)
        self.scores = np.where(seen.toarray(), -np.inf, als.user_factors @ als.item_factors.T)
        self.best = np.argsort(-self.scores, 1)[:, : CANDIDATES + SLOTS * VISITS]
        self.people, self.seed = np.unique(person), seed
        with (data / "ratings/movielens-genres.csv").open() as file:
            genres = [(row["proposition"], row["attribute"]) for row in csv.DictReader(file)]
        genres += [(genre, "") for genre in sorted({genre for _, genre in genres})]
        self.ontology = dict(zip(("term", "parent"), map(list, zip(*genres, strict=True)), strict=True))

    def replay(self, choose: Callable[[Lists], Any]) -> Iterator[tuple[Lists, Any]]:
        """Each batch of lists, and the places in them that `choose` showed."""
        rng, shown = np.random.default_rng(self.seed), np.zeros_like(self.liked)
        for _ in range(VISITS):
            for people in np.array_split(rng.permutation(self.people), len(self.people) // BATCH):
                rows, best = people[:, None], self.best[people]
                films = np.take_along_axis(best, np.argsort(shown[rows, best], 1, kind="stable"), 1)
                films = films[:, :CANDIDATES]
                lists = Lists(people, films, self.scores[rows, films], 1.0 * self.liked[rows, films])
                places = choose(lists)
                shown[rows, np.take_along_axis(films, places, 1)] = True
                yield lists, places

    def rates(self, choose: Callable[[Lists], Any]) -> Any:
        """The share of films that were liked, at each visit."""
        liked = [lists.worth(places).mean() for lists, places in self.replay(choose)]
        return np.reshape(liked, (VISITS, -1)).mean(1)


def own_order(lists: Lists) -> Any:
    return np.tile(np.arange(SLOTS), (len(lists.person), 1))


def vw(films: Films, genres: bool) -> Any:
    """The best of its settings in hindsight. It learns after every visit, and its first batch is shadow."""
    import vowpalwabbit

    kinds: dict[str, str] = {}
    for film, genre in zip(*films.ontology.values(), strict=True):
        kinds[film] = f"{kinds.get(film, '')} {genre.replace(' ', '_')}" * genres
    usual = np.take_along_axis(films.scores, films.best[:, :SLOTS], 1)[films.people].mean()

    def run(rate: float, pairs: str) -> Any:
        bandit = vowpalwabbit.Workspace(f"--cb_explore_adf --epsilon 0 -l {rate} -b 22 {pairs} --quiet")
        visits = 0

        def visit(person: int, items: Any, priors: Any, liked: Any) -> list[int]:
            nonlocal visits
            visits, context = visits + 1, f"shared |User {person}"
            actions = [
                f"|Item {item} |Score prior:{prior - usual:.4f} |Kind {kinds.get(str(item), '')}"
                for item, prior in zip(items, priors, strict=True)
            ]
            left, picked = list(range(CANDIDATES)), []
            for _ in range(SLOTS):
                odds = bandit.predict([context, *(actions[at] for at in left)])
                picked.append(left.pop(int(np.argmax(odds)) if visits > BATCH else 0))
            for at in picked:
                bandit.learn([context, f"0:{-liked[at]}:1 {actions[at]}"])
            return picked

        return films.rates(lambda lists: np.array([visit(*each) for each in zip(*lists, strict=True)]))

    settings = product((0.03, 0.1, 0.5), ["", "-q UK"][: 1 + genres])
    return max((run(*each) for each in settings), key=np.mean)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--vw", action="store_true")
    options = parser.parse_args()
    worlds = [Films(options.data, seed) for seed in range(options.seeds)]
    ways: dict[str, Callable[[Films], Any]] = {
        "ALS alone": lambda films: films.rates(own_order),
        "reranked": lambda films: films.rates(Reranker(None, SLOTS).serve),
        "reranked, genres": lambda films: films.rates(Reranker(films.ontology, SLOTS).serve),
    }
    if options.vw:
        ways |= {"vw": lambda films: vw(films, False), "vw, genres": lambda films: vw(films, True)}
    print(f"{'visit':18}" + "".join(f"{visit + 1:7}" for visit in range(VISITS)) + "    all")
    for name, way in ways.items():
        rates = np.mean([way(films) for films in worlds], 0)
        print(f"{name:18}" + "".join(f"{rate:7.1%}" for rate in (*rates, rates.mean())), flush=True)


if __name__ == "__main__":
    main()
