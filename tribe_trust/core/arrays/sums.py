"""Sums, shares and groups of rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.columns import Bools, Floats, Ints, stable_order

# An array or one number.
Numbers = NDArray[np.number[Any]] | np.number[Any] | float


def joined(parts: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Along the last axis."""
    return np.concatenate(list(parts), axis=-1)


def sums(index: Ints, amounts: Floats | Bools | None, size: int) -> Floats:
    return np.bincount(index, amounts, size).astype(float, copy=False)


def dot(rows: NDArray[Any], weights: NDArray[Any]) -> Floats:
    """`rows @ weights`, for rows as long as a topic's sources or opinions.

    `@` would wake BLAS's threads, which then spin for far longer than the sum took, on the cores that our
    own threads need.
    """
    found: Floats = np.einsum("...i,i", rows, weights, dtype=float)
    return found


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right` for matrices of which one side is that long. See `dot`."""
    found: Floats = np.einsum("ij,jk->ik", left, right)
    return found


def ratio(top: Numbers, bottom: Numbers, otherwise: float = 0.0) -> Floats:
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise, float)
    np.divide(top, bottom, out=quotient, where=np.greater(bottom, 0))
    return quotient


def softmax(scores: Floats) -> Floats:
    """Probabilities from log odds, along the first axis."""
    odds: Floats = np.exp(scores - scores.max(0))
    odds /= odds.sum(0)
    return odds


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and each row's place among them. Keys must not be negative."""
    order = stable_order(keys)
    ordered = keys[order]
    first = np.diff(ordered, prepend=-1) != 0
    place = np.empty_like(order)
    place[order] = first.cumsum() - 1
    return ordered[first], place


def grouped(items: Ints, labels: Ints, fewest: int = 1) -> Iterator[tuple[int, Ints]]:
    """Each label that has at least `fewest` items, with those in order."""
    order = np.lexsort((items, labels))
    found, starts, counts = np.unique(labels[order], return_index=True, return_counts=True)
    for place in np.flatnonzero(counts >= fewest):
        yield int(found[place]), items[order[starts[place] : starts[place] + counts[place]]]
