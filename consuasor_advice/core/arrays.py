"""Operations on ragged and sparse arrays that numpy and scipy lack."""

import numpy as np
from scipy.sparse import csr_array

from tribe_trust.core.columns import Floats, Ints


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
