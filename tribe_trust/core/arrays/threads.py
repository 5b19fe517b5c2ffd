"""Spreads work on blocks of opinions over the cores. NumPy and SciPy release the GIL."""

import operator
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any, TypeVar

from numpy.typing import NDArray

from tribe_trust.common.columns import Floats

T = TypeVar("T")
R = TypeVar("R")

THREADS = min(os.cpu_count() or 1, 4)


def each(work: Callable[[T], R], parts: Sequence[T]) -> Iterator[R]:
    """`map` on threads."""
    # No pool can start while the interpreter exits, which is when a command finishes its pending work.
    if len(parts) == 1 or not threading.main_thread().is_alive():
        yield from map(work, parts)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(work, parts)


def summed(work: Callable[[T], NDArray[Any]], parts: Sequence[T]) -> Floats:
    total: Floats = reduce(operator.iadd, each(work, parts))
    return total
