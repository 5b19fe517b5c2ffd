"""Real votes, reports and ratings as arrays, for the benchmarks of those kinds.

DATA has the folders `votes` (see `crowds`), `debates` (a folder each, with opinions.csv and Polis's
camps.csv), `ratings` (movielens.csv, bitcoin-otc.csv, bitcoin-otc-fraud.csv and coat-chosen.csv) and `fraud`
(amazon.csv and yelp-hotels.csv, each beside a NAME-accounts.csv with source, fake and any traits).
Opinions have the columns source, proposition, answer and maybe time. Keys are numbers.
"""

import argparse
import csv
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tribe_trust.core import Result, fuse

DAY = 86_400


def columns(path: Path) -> dict[str, np.ndarray]:
    with path.open(newline="") as file:
        names, *rows = csv.reader(file)
    cells = np.array(rows, object)
    cells[cells == "yes"], cells[cells == "no"], cells[cells == ""] = 1, 0, np.nan
    return dict(zip(names, cells.astype(float).T, strict=True))


def by_key(table: dict, name: str, size: int) -> np.ndarray:
    """A column of a result, indexed by the table's first column."""
    found = np.full(size, np.nan)
    found[next(iter(table.values())).astype(int)] = table[name]
    return found


def named(result: Result, kind: str | None = None) -> set[int]:
    return {int(key) for group in result.groups if kind in (None, group["kind"]) for key in group["sources"]}


@dataclass(frozen=True)
class Site:
    """`rows` are source, proposition, answer and time. Yes is 1. `authors` is indexed by proposition."""

    rows: np.ndarray
    kind: str
    scale: tuple[float, float] | None = None
    authors: np.ndarray | None = None

    @classmethod
    def read(cls, path: Path, kind: str, scale: tuple[float, float] | None = None) -> "Site":
        found = columns(path)
        time = found.get("time", found["answer"] * np.nan)
        return cls(np.stack([found["source"], found["proposition"], found["answer"], time], 1), kind, scale)

    source = property(lambda self: self.rows[:, 0].astype(int))
    item = property(lambda self: self.rows[:, 1].astype(int))
    answer = property(lambda self: self.rows[:, 2])
    time = property(lambda self: self.rows[:, 3])
    size = property(lambda self: int(self.rows[:, :2].max()) + 1)

    def __getitem__(self, wanted: np.ndarray) -> "Site":
        return replace(self, rows=self.rows[wanted])

    def plus(self, rows: list) -> "Site":
        return replace(self, rows=np.vstack([self.rows, np.reshape(rows, (-1, 4))]))

    def untimed(self) -> "Site":
        return replace(self, rows=self.rows * [1, 1, 1, np.nan])

    def only(self, wanted: np.ndarray, kind: str) -> "Site":
        """These rows as likes or as reports."""
        return Site(self.rows[wanted] * [1, 1, 0, 1] + [0, 0, 1, 0], kind, authors=self.authors)

    def fused(self, verdicts: dict[int, bool] | None = None, **known) -> Result:
        said = self.answer if self.scale else np.where(self.answer > 0, "yes", "no")
        opinions = {"source": self.source, "proposition": self.item, "answer": said, "time": self.time}
        ruled = verdicts or {}
        written = () if self.authors is None else np.unique(self.item)
        return fuse(
            opinions,
            {"proposition": list(ruled), "answer": ["yes" if bad else "no" for bad in ruled.values()]},
            kind=self.kind,
            scale=self.scale,
            authors={"proposition": written, "source": self.authors[written]} if len(written) else None,
            **known,
        )

    def column(self, name: str, size: int, **known) -> np.ndarray:
        return by_key(self.fused(**known).propositions, name, size)

    def total(self, amounts: np.ndarray | None, size: int) -> np.ndarray:
        return np.bincount(self.item, amounts, size)

    def mean(self, size: int, prior: float = 2) -> np.ndarray:
        """The Bayesian mean, or with a tiny `prior` the plain one."""
        return (self.total(self.answer, size) + prior * self.answer.mean()) / (self.total(None, size) + prior)


class Data:
    def __init__(self, description: str) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path)
        parser.add_argument("--seeds", type=int, default=5)
        arguments = parser.parse_args()
        self.folder, self.seeds = arguments.data, arguments.seeds

    def mean(self, measure, *arguments) -> np.ndarray:
        return np.mean([measure(*arguments, np.random.default_rng(seed)) for seed in range(self.seeds)], 0)

    @cached_property
    def debates(self) -> list[tuple[Site, np.ndarray]]:
        """Each with its sources' camps, numbered from the largest."""
        found = []
        for folder in sorted((self.folder / "debates").iterdir()):
            site, camps = Site.read(folder / "opinions.csv", "vote"), columns(folder / "camps.csv")
            source, camp = camps["source"].astype(int), camps["camp"].astype(int)
            of_source = np.full(max(site.size, source.max() + 1), -1)
            of_source[source] = (-np.bincount(camp)).argsort().argsort()[camp]
            found.append((site, of_source))
        return found

    @cached_property
    def labels(self) -> list[tuple[Site, dict[int, bool]]]:
        """The yes/no crowd sets as votes, where yes is the rarer true answer. Each has its truths."""
        found = []
        for folder in sorted((self.folder / "votes").iterdir()):
            site, truth = Site.read(folder / "opinions.csv", "vote"), columns(folder / "truth.csv")
            answers, counts = np.unique(truth["answer"], return_counts=True)
            if len(answers) == 2:
                site.rows[:, 2] = site.answer == (rare := answers[counts.argmin()])
                keys = truth["proposition"].astype(int).tolist()
                found.append((site, dict(zip(keys, truth["answer"] == rare, strict=True))))
        return found

    @cached_property
    def reports(self) -> list[tuple[Site, dict[int, bool]]]:
        return [(site.only(site.answer > 0, "flag"), truth) for site, truth in self.labels]

    @cached_property
    def films(self) -> Site:
        return Site.read(self.folder / "ratings" / "movielens.csv", "rating", (0.5, 5))

    @cached_property
    def coats(self) -> Site:
        return Site.read(self.folder / "ratings" / "coat-chosen.csv", "rating", (1, 5))

    @cached_property
    def traders(self) -> Site:
        """Each is the author of the proposition about them."""
        site = Site.read(self.folder / "ratings" / "bitcoin-otc.csv", "rating", (-10, 10))
        return replace(site, authors=np.arange(2 * site.size))

    @cached_property
    def forum(self) -> Site:
        """Real votes with made-up authors: films are liked from three stars, and dealt out to the raters."""
        films = self.films
        rows = np.column_stack([films.rows[:, :2], films.answer >= 3, films.time])
        rows[:, 1] = np.unique(films.item, return_inverse=True)[1]
        site = Site(rows, "vote", authors=np.random.default_rng(0).choice(np.unique(films.source), len(rows)))
        return site[site.authors[site.item] != site.source]
