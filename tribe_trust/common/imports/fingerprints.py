"""Recognises a file that has the rows of an earlier one, in any order, but for one renamed column.

A fingerprint is a sum over all rows, each without one group of columns. It tells nothing of any one row.
"""

from collections.abc import Mapping, Sequence
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

# Shorter files are often alike by chance, as when one more person casts the same vote.
FEWEST_ROWS = 10


class Fingerprints:
    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self.groups, self.rows = groups, 0
        self.sums = np.zeros(len(groups), np.uint64)

    def add(self, table: Mapping[str, list[Any]]) -> None:
        if not self.groups:
            return
        columns = {name: _hashed(name, cells) for name, cells in table.items()}
        whole = np.sum(list(columns.values()), axis=0)
        self.rows += len(whole)
        rests = [whole - sum(columns[name] for name in group if name in columns) for group in self.groups]
        self.sums += np.array([_mixed(rest).sum() for rest in rests])

    def taken(self) -> list[str]:
        return [f"{each:016x}" for each in self.sums.tolist()] if self.rows >= FEWEST_ROWS else []


def _hashed(name: str, cells: list[Any]) -> Hashes:
    """An empty cell is 0, as is a column that the file lacks."""
    seed = crc32(name.encode())
    if isinstance(next((cell for cell in cells if cell is not None), ""), int | float):
        numbers = np.array(cells, float)
        return np.where(np.isnan(numbers), np.uint64(0), _mixed(numbers.view(np.uint64) + np.uint64(seed)))
    known = {cell: crc32(cell.encode(errors="replace"), seed) if cell else 0 for cell in set(cells)}
    return _mixed(np.fromiter(map(known.__getitem__, cells), np.uint64, len(cells)))


def _mixed(values: Hashes) -> Hashes:
    """Scrambles the bits, so that a sum depends on which cells share a row. 0 stays 0."""
    for odd in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        values = (values ^ (values >> np.uint64(32))) * np.uint64(odd)
    return values ^ (values >> np.uint64(32))
