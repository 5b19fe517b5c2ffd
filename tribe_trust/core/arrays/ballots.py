"""Opinions in the form that the models compute on: blocks that fit a cache."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.arrays.sums import ratio, sums
from tribe_trust.core.arrays.threads import each
from tribe_trust.core.facts import Claims, Facts, is_hit

BLOCK = 1 << 16


class Ballots:
    """The opinions on a run of propositions, which it numbers from 0.

    Each row backs one `answer` with a `strength` of at most 1, however much evidence it claims. If they
    are `graded`, `value` is the share of the scale, and the answers are its bands from the top down.
    `truth`, `firmness` and `ruling` say the same of each proposition's verdict. `judged` lists the rows that
    have a verdict, and `hit` says which of those agree with it. `author` is that of each row's proposition.
    """

    def __init__(self, facts: Facts, claims: Claims, span: slice, answers: int, graded: bool) -> None:
        self.span, self.size, self.answers, self.graded = span, span.stop - span.start, answers, graded
        self.rows, ruled = (
            slice(*np.searchsorted(each.proposition, [span.start, span.stop]))
            for each in (claims, facts.verdicts)
        )
        claims, verdicts = claims[self.rows], facts.verdicts[ruled]
        self.source, self.proposition, self.time = claims.source, claims.proposition - span.start, claims.time
        self.vouched = claims.vouched
        self.answer, self.strength, self.value = _backing(claims, answers, graded)
        self.cell = self.answer * self.size + self.proposition
        self.author = None if facts.authors is None else facts.authors[span][self.proposition]

        where = verdicts.proposition - span.start
        self.truth, (self.firmness, self.ruling) = np.zeros(self.size, np.intp), np.zeros((2, self.size))
        self.truth[where], self.firmness[where], self.ruling[where] = _backing(verdicts, answers, graded)
        self.settled = self.firmness > 0
        self.judged = np.flatnonzero(self.settled[self.proposition] & (self.strength > 0))
        where = self.proposition[self.judged]
        self.hit = (
            is_hit(np.abs(self.value[self.judged] - self.ruling[where]))
            if graded
            else self.answer[self.judged] == self.truth[where]
        )
        # A banned source, or an author on their own proposition, has no part in anything.
        self.eligible: Bools = ~facts.roster.banned[self.source]
        if self.author is not None:
            self.eligible &= self.source != self.author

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

    def beside(self, amounts: Floats | Bools) -> Floats:
        """For each row, the sum over its proposition."""
        found: Floats = self.total(amounts)[self.proposition]
        return found

    def alike(self, amounts: Floats | Bools) -> Floats:
        """For each row, the sum over those that give the same answer to its proposition."""
        found: Floats = self.tally(amounts).ravel()[self.cell]
        return found

    def at_verdict(self, table: Floats) -> Floats:
        """From a table by answer and proposition, the entries for the verdicts' answers."""
        return table[self.truth, np.arange(self.size)]

    def first_times(self) -> Floats:
        """When each proposition got its first opinion that is not banned, or NaN."""
        first = np.full(self.size, np.nan)
        if self.time is not None:
            present = self.eligible | (self.source == self.author)
            np.fmin.at(first, self.proposition[present], self.time[present])
        return first

    def ages(self, counting: Bools) -> Floats:
        """Each row's age, from the newest of these rows on its proposition."""
        newest, time = np.full(self.size, np.nan), np.nan if self.time is None else self.time
        np.fmax.at(newest, self.proposition, np.where(counting, time, np.nan))
        age: Floats = newest[self.proposition] - time
        return age


def _backing(claims: Claims, answers: int, graded: bool) -> tuple[Ints, Floats, Floats]:
    """Each row's answer, strength and value."""
    whole = np.broadcast_to(1.0, len(claims))
    if claims.mass is None:
        return claims.answer, whole, np.where(claims.answer == 0, 1.0, 0.0) if graded else whole
    if graded:
        certain = 1 - claims.mass[:, 2]
        value = ratio(claims.mass[:, 0], certain, 0.5)
        return np.rint((1 - value) * (answers - 1)).astype(np.intp), certain, value
    lead = claims.mass[:, 0] - claims.mass[:, 1]
    return (lead < 0).astype(np.intp), np.abs(lead), claims.mass[:, 0]


def blocks(facts: Facts, claims: Claims, answers: int, *, graded: bool = False) -> list[Ballots]:
    """At least one. A block outweighs the sums by source that it yields, so that time stays linear."""
    rows = max(BLOCK, len(facts.roster))
    by_cells = np.arange(0, facts.propositions, max(1, 4 * rows // answers))
    edges = [0, *np.union1d(claims.proposition[rows::rows], by_cells)[1:].tolist(), facts.propositions]
    spans = [slice(*pair) for pair in pairwise(edges)]
    return list(each(lambda span: Ballots(facts, claims, span, answers, graded), spans))
