"""Real votes and ratings, for the benchmarks of the default method.

A folder of votes has one folder per set, each with opinions.csv (source, proposition, answer) and
truth.csv (proposition, answer). A file of ratings has the columns source, proposition and answer.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tribe_trust.core import fuse
from tribe_trust.core.attacks import attack

Table = dict[str, list]
COLUMNS = ("source", "proposition", "answer")
SETTLED = 0.1


class Outcome(NamedTuple):
    error: float
    miscalibration: float  # how far the mean stated probability is from the hit rate
    groups: int


def read(path: Path) -> Table:
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: [row[name] for row in rows] for name in COLUMNS if name in rows[0]}


def pick(table: Table, wanted: Iterable[bool]) -> Table:
    rows = np.flatnonzero(list(wanted))
    return {name: [column[row] for row in rows] for name, column in table.items()}


def joined(one: Table, two: Table) -> Table:
    return {name: [*column, *two[name]] for name, column in one.items()}


def adaptive(opinions: Table, verdicts: Table) -> tuple[dict[str, tuple], int]:
    result = fuse(opinions, verdicts)
    columns = (result.propositions[name] for name in ("proposition", "answer", "probability"))
    return {key: tuple(found) for key, *found in zip(*columns, strict=True)}, len(result.groups)


def peer(name: str) -> Callable:
    """One of crowd-kit's aggregators, with its defaults."""

    def method(opinions: Table, verdicts: Table) -> tuple[dict[str, tuple], int]:
        from crowdkit import aggregation

        answers = getattr(aggregation, name)().fit_predict(frame(opinions))
        return {key: (answer, 1.0) for key, answer in answers.items()}, 0

    return method


def frame(opinions: Table):
    """As crowd-kit takes it."""
    import pandas as pd

    rows = pd.DataFrame(opinions, dtype=object).set_axis(["worker", "task", "label"], axis=1)
    return rows.drop_duplicates(["worker", "task"], keep="last")


def majority(opinions: Table, verdicts: Table) -> tuple[dict[str, tuple], int]:
    """Each source's latest vote. Ties are broken at random."""
    rows = zip(*(opinions[name] for name in COLUMNS), strict=True)
    votes, rng = defaultdict(Counter), np.random.default_rng(0)
    for (_, key), answer in {(source, key): answer for source, key, answer in rows}.items():
        votes[key][answer] += 1
    leaders = {
        key: max(counts.items(), key=lambda each: each[1] + rng.random() / 2) for key, counts in votes.items()
    }
    return {key: (answer, count / votes[key].total()) for key, (answer, count) in leaders.items()}, 0


@dataclass(frozen=True)
class Crowd:
    name: str
    opinions: Table
    truth: Table

    def attacked(self, campaign: str | None, seed: int) -> Table:
        if campaign is None:
            return self.opinions
        return joined(self.opinions, attack(self.opinions, campaign, self.truth, seed=seed))

    def measure(self, opinions: Table, settled: float, seed: int, method: Callable = adaptive) -> Outcome:
        """On the propositions that are left without a verdict."""
        ruled = np.random.default_rng([seed, 1]).random(len(self.truth["answer"])) < settled
        found, groups = method(opinions, pick(self.truth, ruled))
        rest = pick(self.truth, ~ruled)
        pairs = [(found[key], answer) for key, answer in zip(*rest.values(), strict=True) if key in found]
        right = np.mean([said == answer for (said, _), answer in pairs])
        return Outcome(1 - right, abs(np.mean([chance for (_, chance), _ in pairs]) - right), groups)


def crowds(folder: Path) -> list[Crowd]:
    return [
        Crowd(each.name, read(each / "opinions.csv"), read(each / "truth.csv"))
        for each in sorted(folder.iterdir())
    ]
