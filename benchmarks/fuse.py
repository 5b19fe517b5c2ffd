"""`fuse` beside crowd-kit, and its growth: python -m benchmarks.fuse [--votes VOTES] [--growth]

The comparison needs `pip install crowd-kit`. Times are the best of three, by the clock.
"""

import argparse
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.crowds import Table, crowds, frame
from benchmarks.tables import print_head, print_row
from benchmarks.timing import seconds
from tribe_trust.core import fuse


def generated(count: int) -> Table:
    """Three answers. Twenty votes per source and ten per proposition on average, both skewed."""
    rng = np.random.default_rng(0)

    def skewed(size: int) -> np.ndarray:
        activity = (np.arange(size) + 10.0) ** -0.8
        return rng.choice(size, count, p=activity / activity.sum())

    source, proposition = skewed(count // 20), skewed(count // 10)
    slips = (rng.random(count) > rng.beta(7, 2.5, count // 20)[source]) * rng.integers(1, 3, count)
    codes = {"source": source, "proposition": proposition, "answer": (proposition + slips) % 3}
    return {name: column.astype(str).tolist() for name, column in codes.items()}


def best_seconds(work, inputs: list, repeat: int = 3) -> float:
    return min(seconds(lambda: [work(each) for each in inputs]) for _ in range(repeat))


def compare(name: str, tables: list[Table]) -> None:
    from crowdkit.aggregation import DawidSkene, MajorityVote

    frames = [frame(table) for table in tables]
    ours = best_seconds(fuse, tables)
    majority = best_seconds(lambda rows: MajorityVote().fit_predict(rows), frames)
    dawid_skene = best_seconds(lambda rows: DawidSkene().fit_predict(rows), frames, repeat=1)
    print_row(name, *(f"{each:.2f}" for each in (ours, majority, dawid_skene)))


def alone(count: int) -> tuple[float, float]:
    """Seconds, and the process's peak memory in MB, input and result included."""
    return best_seconds(fuse, [generated(count)]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=Path)
    parser.add_argument("--growth", action="store_true")
    arguments = parser.parse_args()
    if arguments.growth:
        print_head("Votes", "Seconds", "Peak MB")
        for count in (100_000, 1_000_000, 10_000_000):
            with ProcessPoolExecutor(1) as pool:
                took, peak = pool.submit(alone, count).result()
            print_row(f"{count:,}", f"{took:.2f}", round(peak))
    else:
        print_head("Input", "fuse()", "MajorityVote", "DawidSkene")
        if arguments.votes:
            compare("The real sets", [crowd.opinions for crowd in crowds(arguments.votes)])
        compare("A million votes", [generated(1_000_000)])
