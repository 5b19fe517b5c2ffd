"""Opinions in the form that the models compute on: blocks that fit a cache, spread over the cores."""

import operator
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.facts import Claims, Facts, is_hit

T = TypeVar("T")
R = TypeVar("R")

BLOCK = 1 << 16
THREADS = min(os.cpu_count() or 1, 4)


class Ballots:
    """The opinions on a run of propositions, which it numbers from 0.

    Each row backs one `answer` with a `strength` of at most 1, however much evidence it claims. If they
    are `graded`, the answer is the half of the scale and `value` the share of it. `truth`, `firmness`
    and `ruling` say the same of each proposition's verdict. `judged` lists the rows that have a
    verdict, and `hit` says which of those agree with it. `author` is that of each row's proposition.
    """

    def __init__(self, facts: Facts, claims: Claims, span: slice, answers: int, graded: bool) -> None:
        self.span, self.size, self.answers = span, span.stop - span.start, answers
        self.rows, ruled = (
            slice(*np.searchsorted(each.proposition, [span.start, span.stop]))
            for each in (claims, facts.verdicts)
        )
        claims, verdicts = claims[self.rows], facts.verdicts[ruled]
        self.source, self.proposition, self.time = claims.source, claims.proposition - span.start, claims.time
        self.answer, self.strength, self.value = _backing(claims, graded)
        self.cell = self.answer * self.size + self.proposition
        self.author = None if facts.authors is None else facts.authors[span][self.proposition]

        where = verdicts.proposition - span.start
        self.truth, (self.firmness, self.ruling) = np.zeros(self.size, np.intp), np.zeros((2, self.size))
        self.truth[where], self.firmness[where], self.ruling[where] = _backing(verdicts, graded)
        self.settled = self.firmness > 0
        self.judged = np.flatnonzero(self.settled[self.proposition] & (self.strength > 0))
        where = self.proposition[self.judged]
        self.hit = (
            is_hit(np.abs(self.value[self.judged] - self.ruling[where]))
            if graded
            else self.answer[self.judged] == self.truth[where]
        )

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def voters(self) -> Ints:
        return np.bincount(self.proposition, minlength=self.size)

    def tally(self, amounts: Floats | Bools) -> Floats:
        """Sums by answer and proposition."""
        return sums(self.cell, amounts, self.answers * self.size).reshape(self.answers, self.size)

    def total(self, amounts: Floats | Bools) -> Floats:
        """Sums by proposition."""
        return sums(self.proposition, amounts, self.size)

    def at_verdict(self, table: Floats) -> Floats:
        """From a table by answer and proposition, the entries for the verdicts' answers."""
        return table[self.truth, np.arange(self.size)]


def _backing(claims: Claims, graded: bool) -> tuple[Ints, Floats, Floats]:
    """Each row's answer, strength and value."""
    whole = np.broadcast_to(1.0, len(claims))
    if claims.mass is None:
        return claims.answer, whole, np.where(claims.answer == 0, 1.0, 0.0) if graded else whole
    lead = claims.mass[:, 0] - claims.mass[:, 1]
    if graded:
        certain = 1 - claims.mass[:, 2]
        return (lead < 0).astype(np.intp), certain, ratio(claims.mass[:, 0], certain, 0.5)
    return (lead < 0).astype(np.intp), np.abs(lead), claims.mass[:, 0]


def blocks(facts: Facts, claims: Claims, answers: int, *, graded: bool = False) -> list[Ballots]:
    """At least one. A block outweighs the sums by source that it yields, so that time stays linear."""
    rows = max(BLOCK, len(facts.roster))
    by_cells = np.arange(0, facts.propositions, max(1, 4 * rows // answers))
    edges = [0, *np.union1d(claims.proposition[rows::rows], by_cells)[1:].tolist(), facts.propositions]
    spans = [slice(*pair) for pair in pairwise(edges)]
    return list(each(lambda span: Ballots(facts, claims, span, answers, graded), spans))


def each(work: Callable[[T], R], parts: Sequence[T]) -> Iterator[R]:
    """`map` on threads. NumPy and SciPy release the GIL."""
    # No pool can start while the interpreter exits, which is when a command finishes its pending work.
    if len(parts) == 1 or not threading.main_thread().is_alive():
        yield from map(work, parts)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(work, parts)


def summed(work: Callable[[T], NDArray[Any]], parts: Sequence[T]) -> Floats:
    total: Floats = reduce(operator.iadd, each(work, parts))
    return total


def joined(parts: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Along the last axis."""
    return np.concatenate(list(parts), axis=-1)


def sums(index: Ints, amounts: Floats | Bools | None, size: int) -> Floats:
    return np.bincount(index, amounts, size).astype(float, copy=False)


def ratio(top: Floats | float, bottom: Floats | float, otherwise: float = 0.0) -> Floats:
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise, float)
    np.divide(top, bottom, out=quotient, where=np.greater(bottom, 0))
    return quotient


def softmax(scores: Floats) -> Floats:
    """Probabilities from log odds, along the first axis."""
    odds: Floats = np.exp(scores - scores.max(0))
    odds /= odds.sum(0)
    return odds
