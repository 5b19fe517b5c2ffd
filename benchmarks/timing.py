"""Measures the time and the memory that some work takes."""

import time
import tracemalloc
from collections.abc import Callable

Work = Callable[[], object]


def seconds(work: Work, clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def cpu_seconds(work: Work, runs: int = 3) -> float:
    """The least of these runs. Other programs disturb CPU time far less than they do the clock."""
    return min(seconds(work, time.process_time) for _ in range(runs))


def peak_megabytes(work: Work) -> float:
    """The most that it has allocated at once. Tracing slows it, so time it separately."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
