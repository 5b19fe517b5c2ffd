"""Cells of faded sums, and their stored form.

A cell belongs to one owner, such as a plan or an advisee, and has a row of sums for each label. Its
weights are as of its stamp, so cells with different stamps add up, in any order, once the older is faded.
"""

import hashlib
import math
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from consuasor_advice.core.arrays import places, sums
from consuasor_advice.core.experiences import DAY
from tribe_trust.common.columns import Floats, Ints


class Kind(StrEnum):
    EVERYONE = "everyone"
    ADVISER = "adviser"
    ADVISEE = "advisee"
    GOAL = "goal"
    PLAN_STAGES = "plan stages"
    BRANCH_STAGES = "branch stages"
    PLAN_RESULTS = "plan results"
    BRANCH_RESULTS = "branch results"
    INSTEAD_RESULTS = "instead results"
    HABITS = "habits"
    SWAPS = "swaps"


# Columns of a record. The first six, three for each stage, also make up stages and habits.
ASKED, KEPT, DROPPED = range(3)
STAGE = 3
DONE, DONE_SUCCESS, DONE_ANYTHING, INSTEAD, INSTEAD_SUCCESS, IDLE, IDLE_SUCCESS = range(6, 13)
# Columns of results, by goal: seen as the outcome, aimed at as advised, aimed at by a substitute.
SEEN, AIMED, AIMED_SUCCESS, SUBSTITUTED, SUBSTITUTED_SUCCESS = range(5)

WIDTH = (
    dict.fromkeys([Kind.EVERYONE, Kind.ADVISER, Kind.ADVISEE, Kind.GOAL], 13)
    | dict.fromkeys([Kind.PLAN_STAGES, Kind.BRANCH_STAGES, Kind.HABITS], 2 * STAGE)
    | dict.fromkeys([Kind.PLAN_RESULTS, Kind.BRANCH_RESULTS, Kind.INSTEAD_RESULTS], 5)
    | {Kind.SWAPS: 1}
)

# Keys hold no NUL, so it can join the two plans of a swap. Labels are parted by a byte that UTF-8 never uses.
PAIR = "\x00"
BETWEEN_LABELS = b"\xff"
HEADER = struct.Struct("<dII")
ROUNDING = 1e-7


class Cells(NamedTuple):
    """Rows sorted by owner, then by label. The last column counts experiences, and does not fade."""

    owners: Sequence[str]
    labels: Sequence[str]
    owner: Ints
    label: Ints
    values: Floats

    def totals(self) -> Floats:
        """One row for each owner."""
        return sums(self.owner, self.values, len(self.owners))

    def at(self, owner: Ints, label: Ints) -> Floats:
        """The rows with these owners and labels: zeros where there is none, or the label is BLANK."""
        keys, wanted = self.owner * len(self.labels) + self.label, owner * len(self.labels) + label
        row = np.searchsorted(keys, wanted)
        found = (np.append(keys, -1)[row] == wanted) & (label >= 0)
        values = np.zeros((len(owner), self.values.shape[1]))
        values[found] = self.values[row[found]]
        return values

    def starts(self) -> Ints:
        return np.searchsorted(self.owner, np.arange(len(self.owners) + 1))


Wanted = Mapping[Kind, Sequence[str]]
Fetch = Callable[[Wanted], dict[Kind, Cells]]
Read = Callable[[list[str]], Mapping[str, bytes]]


class _Unpacked(NamedTuple):
    labels: list[bytes]
    values: Floats
    lengths: list[int]


def key_of(kind: Kind, owner: str) -> str:
    return hashlib.blake2b(f"{kind}{PAIR}{owner}".encode(), digest_size=16).hexdigest()


def packed(kind: Kind, cells: Cells, stamp: float) -> Iterator[tuple[str, bytes]]:
    labels = np.array([label.encode() for label in cells.labels], object)[cells.label].tolist()
    for owner, (start, end) in zip(cells.owners, pairwise(cells.starts().tolist()), strict=True):
        if end > start:
            yield key_of(kind, owner), _pack(stamp, labels[start:end], cells.values[start:end])


def merged(cells: Iterable[bytes], half_life_days: float | None) -> bytes | None:
    parts = list(cells)
    if len(parts) < 2:
        return bytes(parts[0]) if parts else None
    stamp = max(HEADER.unpack_from(part)[0] for part in parts)
    labels, values, _ = _unpack(parts, HEADER.unpack_from(parts[0])[2], stamp, half_life_days)
    ordered = sorted(set(labels))
    total = np.zeros((len(ordered), values.shape[1]))
    np.add.at(total, places(ordered, labels), values)
    left = np.flatnonzero((abs(total) > ROUNDING).any(1))
    return _pack(stamp, [ordered[row] for row in left.tolist()], total[left]) if len(left) else None


def fetcher(read: Read, now: float, half_life_days: float | None) -> Fetch:
    """Gets cells, faded to `now`, with one call of `read` for each fetch."""

    def cells_of(kind: Kind, owners: Sequence[str], found: list[bytes | None]) -> Cells:
        present = np.flatnonzero([cell is not None for cell in found])
        labels, values, lengths = _unpack(list(filter(None, found)), WIDTH[kind] + 1, now, half_life_days)
        ordered = sorted(set(labels))
        owner = np.repeat(present, np.array(lengths, np.intp))
        # Subtraction can leave a sum a rounding error below zero.
        return Cells(owners, list(map(bytes.decode, ordered)), owner, places(ordered, labels), values.clip(0))

    def fetch(wanted: Wanted) -> dict[Kind, Cells]:
        keys = {kind: [key_of(kind, owner) for owner in owners] for kind, owners in wanted.items()}
        stored = read([key for some in keys.values() for key in some])
        return {kind: cells_of(kind, wanted[kind], list(map(stored.get, keys[kind]))) for kind in wanted}

    return fetch


def _pack(stamp: float, labels: list[bytes], values: Floats) -> bytes:
    return HEADER.pack(stamp, *values.shape) + values.astype("<f8").tobytes() + BETWEEN_LABELS.join(labels)


def _unpack(cells: list[bytes], width: int, now: float, half_life_days: float | None) -> _Unpacked:
    stamps, lengths, numbers, labels = [], [], [], []
    for cell in cells:
        stamp, rows, _ = HEADER.unpack_from(cell)
        end = HEADER.size + 8 * rows * width
        stamps.append(stamp)
        lengths.append(rows)
        numbers.append(cell[HEADER.size : end])
        labels.append(cell[end:])
    values = np.frombuffer(bytearray().join(numbers), "<f8").reshape(-1, width)
    age = np.maximum(now - np.array(stamps), 0) / ((half_life_days or math.inf) * DAY)
    values[:, :-1] *= np.repeat(np.exp2(-age), np.array(lengths, np.intp))[:, None]
    return _Unpacked(BETWEEN_LABELS.join(labels).split(BETWEEN_LABELS) if cells else [], values, lengths)
