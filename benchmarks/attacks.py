"""The default method under attack, on real votes: python -m benchmarks.attacks VOTES [--seeds 2]"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.crowds import SETTLED, Crowd, crowds, joined, majority
from benchmarks.tables import print_head, print_row
from tribe_trust.core import fuse
from tribe_trust.core.attacks import ATTACKS


def errors(sets: list[Crowd], campaign: str | None, seeds: int) -> np.ndarray:
    """By set: the error with a tenth settled, with nothing settled, and of a majority vote."""
    rows = []
    for crowd in sets:
        tables = [crowd.attacked(campaign, seed) for seed in range(seeds)]
        settled = np.mean([crowd.measure(table, SETTLED, seed).error for seed, table in enumerate(tables)])
        blind, heads = crowd.measure(tables[0], 0, 0), crowd.measure(tables[0], 0, 0, majority)
        rows.append([settled, blind.error, heads.error])
    return np.array(rows)


def belief_against(newcomers: int, verdicts: int) -> float:
    """The probability of what ten sources say, each right on some verdicts, against one-vote accounts."""
    rulings = {
        "proposition": list(range(verdicts)),
        "answer": [("yes", "no")[i % 2] for i in range(verdicts)],
    }
    opinions = {
        "source": [f"new{i}" for i in range(newcomers)],
        "proposition": ["target"] * newcomers,
        "answer": ["no"] * newcomers,
    }
    for source in range(10):
        record = joined(rulings, {"proposition": ["target"], "answer": ["yes"]})
        opinions = joined(opinions, record | {"source": [source] * (verdicts + 1)})
    result = fuse(opinions, rulings)
    return result.distribution[list(result.propositions["proposition"]).index("target"), 0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    sizes = (5, 100, 10_000, 100_000)
    print_head("Verdicts behind each of the ten", *(f"{size:,} new accounts" for size in sizes))
    for record in (1, 3, 20):
        print_row(record, *(belief_against(size, record) for size in sizes))

    sets = crowds(arguments.votes)
    clean = errors(sets, None, arguments.seeds)
    print_head("Attack", "Error", "Rise", "Worst set's rise", "Error with no verdicts", "Majority's error")
    for name in (None, *ATTACKS):
        found = errors(sets, name, arguments.seeds) if name else clean
        rise = (found - clean)[:, 0]
        worst = f"{rise.max():.2f} ({sets[rise.argmax()].name})" if name else ""
        print_row(name or "none", found[:, 0].mean(), f"{rise.mean():+.3f}", worst, *found[:, 1:].mean(0))
