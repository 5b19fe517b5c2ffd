"""Operations on ragged and sparse arrays that numpy and scipy lack."""

from collections.abc import Hashable, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints, stable_order


def spans(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Joins the ranges [start, start + length). Returns each element's range, and the elements."""
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(lengths) + lengths)[owner]


def entries(matrix: csr_array, rows: Ints) -> tuple[Ints, Ints]:
    """The entries of these rows: each one's place in `rows`, and its place in the matrix's data."""
    starts = matrix.indptr[rows].astype(np.intp)
    return spans(starts, matrix.indptr[rows + 1] - starts)


def largest(groups: Ints, values: Floats, count: int) -> Ints:
    """The places of each group's `count` largest values, largest first. The earlier one wins a tie."""
    order = np.lexsort((-values, groups))
    grouped = groups[order]
    return order[np.arange(len(order)) - np.searchsorted(grouped, grouped) < count]


def max_product(matrix: csr_array, dense: Floats) -> Floats:
    """The product of two non-negative matrices, with the maximum in place of the sum."""
    result = np.zeros((matrix.shape[0], dense.shape[1]))
    lengths = np.diff(matrix.indptr)
    for slot in range(lengths.max(initial=0)):
        rows = np.flatnonzero(lengths > slot)
        at = matrix.indptr[rows] + slot
        result[rows] = np.maximum(result[rows], dense[matrix.indices[at]] * matrix.data[at, None])
    return result


def distinct(codes: Ints, bound: int) -> tuple[Ints, Ints]:
    """The sorted distinct codes, all below `bound`, and each code's place among them."""
    if bound <= 4 * len(codes):
        present = np.bincount(codes, minlength=bound) > 0
        return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]
    order, place = stable_order(codes), np.empty(len(codes), np.intp)
    ordered, first = codes[order], np.ones(len(codes), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    place[order] = first.cumsum() - 1
    return ordered[first], place


def sums(groups: Ints, values: Floats, count: int) -> Floats:
    """Adds up the rows of `values` in each of `count` groups."""
    ones = csc_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)), shape=(count, len(groups)))
    return np.asarray(ones @ values)


def squared(matrix: csr_array) -> csr_array:
    """Each entry squared. It shares the indices, which scipy's `power` would copy and sort."""
    return csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)


def totals(groups: Ints, values: Floats, count: int) -> Floats:
    """Adds up the numbers in each of `count` groups."""
    return np.asarray(np.bincount(groups, values, count), float)


def named(labels: Sequence[str], codes: Ints) -> list[str]:
    return list(map(labels.__getitem__, codes.tolist()))


def places(labels: Sequence[Hashable], wanted: Sequence[Hashable]) -> Ints:
    """The place of each wanted text among the labels, or BLANK."""
    index = dict(zip(labels, range(len(labels)), strict=True))
    return np.fromiter(map(index.get, wanted, repeat(BLANK)), np.intp, len(wanted))


def found_at(keys: NDArray[np.uint64], wanted: NDArray[np.uint64]) -> tuple[Ints, Bools]:
    """The place of each wanted key among the sorted keys, or else 0, and whether it is there."""
    if not len(keys):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    at = np.searchsorted(keys, wanted) % len(keys)
    return at, keys[at] == wanted


def counted_within(groups: Ints) -> Ints:
    """For each element, how many of its group come before it."""
    sizes, counts = np.bincount(groups), np.empty(len(groups), np.intp)
    counts[stable_order(groups)] = np.arange(len(groups)) - (sizes.cumsum() - sizes).repeat(sizes)
    return counts


def sum_before(groups: Ints, moments: Ints, values: Floats) -> Floats:
    """For each element, the sum of its group's values at earlier moments."""
    span = int(moments.max(initial=0)) + 1
    keys = groups * span + moments
    order = stable_order(keys)
    keys, running, found = keys[order], np.append(0, values[order].cumsum()), np.empty(len(values))
    found[order] = running[np.searchsorted(keys, keys)] - running[np.searchsorted(keys, keys // span * span)]
    return found
