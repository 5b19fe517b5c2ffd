"""`fuse` beside crowd-kit's Dawid-Skene, and its growth: python -m benchmarks.fuse [--votes VOTES] [--growth]

The comparison needs `pip install crowd-kit`. Times are CPU seconds.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.crowds import Table, crowds, print_head, print_row
from tribe_trust.core import fuse


def generated(count: int) -> Table:
    """Twenty votes per source and ten per proposition, on average. The busiest source casts about 1%."""
    rng = np.random.default_rng(0)
    activity = (np.arange(count // 20) + 10.0) ** -0.9
    source = rng.choice(len(activity), count, p=activity / activity.sum())
    proposition = rng.integers(count // 10, size=count)
    slips = rng.random(count) > rng.beta(7, 2.5, len(activity))[source]
    codes = {"source": source, "proposition": proposition, "answer": (proposition + slips) % 2}
    return {
        name: np.array([f"{name[0]}{code}" for code in range(column.max() + 1)], object)[column].tolist()
        for name, column in codes.items()
    }


def cpu_seconds(work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(name: str, tables: list[Table]) -> None:
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    frames = [pd.DataFrame(table).set_axis(["worker", "task", "label"], axis=1) for table in tables]
    ours = sum(cpu_seconds(partial(fuse, table)) for table in tables)
    theirs = sum(cpu_seconds(partial(DawidSkene().fit_predict, frame)) for frame in frames)
    print_row(name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}")


def alone(count: int) -> tuple[float, float]:
    """Seconds, and the process's peak memory in MB, input and result included."""
    seconds = cpu_seconds(partial(fuse, generated(count)))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=Path)
    parser.add_argument("--growth", action="store_true")
    arguments = parser.parse_args()
    if arguments.growth:
        print_head("Votes", "Seconds", "Peak MB")
        for count in (100_000, 1_000_000, 10_000_000):
            with ProcessPoolExecutor(1) as pool:
                seconds, peak = pool.submit(alone, count).result()
            print_row(f"{count:,}", f"{seconds:.2f}", round(peak))
    else:
        print_head("Input", "fuse()", "DawidSkene", "Times as fast")
        if arguments.votes:
            compare("The real sets", [crowd.opinions for crowd in crowds(arguments.votes)])
        compare("A million votes, 50,000 sources", [generated(1_000_000)])
