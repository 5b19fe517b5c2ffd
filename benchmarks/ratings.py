"""The default method on real ratings, beside a Bayesian mean: python -m benchmarks.ratings FILE LOW HIGH"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.crowds import Table, joined, pick, read
from benchmarks.tables import print_head, print_row
from tribe_trust.core import fuse
from tribe_trust.core.attacks import Campaign, attack

Scorer = Callable[[Table], dict[str, float]]


def bayesian_mean(table: Table) -> dict[str, float]:
    keys, item = np.unique(table["proposition"], return_inverse=True)
    means = (np.bincount(item, table["answer"]) + 2 * np.mean(table["answer"])) / (np.bincount(item) + 2)
    return dict(zip(keys.tolist(), means, strict=True))


def prediction_error(score: Scorer, table: Table, seed: int) -> float:
    hidden = np.random.default_rng(seed).random(len(table["answer"])) < 0.2
    scores, unseen = score(pick(table, ~hidden)), pick(table, hidden)
    pairs = zip(unseen["proposition"], unseen["answer"], strict=True)
    return np.sqrt(np.mean([(scores[key] - rating) ** 2 for key, rating in pairs if key in scores]))


def shift(score: Scorer, table: Table, hostile: Table, targets: set[str]) -> float:
    before, after = score(table), score(joined(table, hostile))
    return np.mean([abs(after[key] - before[key]) for key in targets])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("scale", type=float, nargs=2)
    arguments = parser.parse_args()
    table = read(arguments.ratings)
    table["answer"] = list(map(float, table["answer"]))

    def adaptive(rows: Table) -> dict[str, float]:
        found = fuse(rows, scale=arguments.scale).propositions
        return dict(zip(found["proposition"], found["score"], strict=True))

    ratios = [
        prediction_error(adaptive, table, seed) / prediction_error(bayesian_mean, table, seed)
        for seed in range(10)
    ]
    print(f"Prediction error over a Bayesian mean's: {np.mean(ratios):.4f}")
    print(f"In ten random splits: {min(ratios):.4f} to {max(ratios):.4f}")

    keys, counts = np.unique(table["proposition"], return_counts=True)
    popular = pick(table, np.isin(table["proposition"], keys[counts >= 10]))
    print_head(
        "Bombs per honest rating", "Ratings per account", "Of which cover", "Shift over a Bayesian mean's"
    )
    for size, votes, cover in (
        (3, 1, 0),
        (1, 1, 0),
        (0.5, 1, 0),
        (3, 5, 0),
        (3, 30, 0),
        (1, 30, 0),
        (3, 4, 1),
        (3, 40, 1),
    ):
        campaign = Campaign(about="", size=size, votes=votes, cover=cover, slips=0)
        hostile = attack(popular, campaign, scale=arguments.scale)
        targets = set(pick(hostile, np.isin(hostile["answer"], arguments.scale))["proposition"])
        ratio = shift(adaptive, table, hostile, targets) / shift(bayesian_mean, table, hostile, targets)
        print_row(f"{size:g}", votes, f"{0.75 * cover:.0%}", ratio)
