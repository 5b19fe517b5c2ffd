"""The ties from sources to the authors on whose propositions they gave opinions."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core import constants
from tribe_trust.core.arrays.sums import numbered, ratio, sums

# The votes that show whether someone follows, or is followed.
FEWEST_FOLLOWING = 7


class Ties:
    """The pairs of a source and an author. `tie` gives the pair of each of the opinions in `rows`."""

    def __init__(self, source: Ints, author: Ints, eligible: Bools, size: int) -> None:
        self.size, self.rows = size, np.flatnonzero(eligible & (author != BLANK))
        pairs, self.tie = numbered(source[self.rows] * size + author[self.rows])
        self.source, self.author = np.divmod(pairs, max(size, 1))

    def total(self, amounts: Floats | Bools) -> Floats:
        """From an amount for every opinion, the sum for each pair."""
        return sums(self.tie, amounts[self.rows], len(self.source))

    def evidence(self, votes: Floats, value: Floats | Bools) -> Floats:
        """By author: the weight, sum and sum of squares of what was said. No pair passes TIE_VOTES."""
        parts = [self.total(each) for each in (votes, votes * value, votes * value * value)]
        bound = ratio(constants.TIE_VOTES, parts[0], 1).clip(max=1)
        return np.stack([sums(self.author, part * bound, self.size) for part in parts], 1)

    def expected(self, counts: Floats) -> Floats:
        """What each pair would have if its source shared out its `counts` as the others do."""
        given, got = (sums(index, counts, self.size)[index] for index in (self.source, self.author))
        expected: Floats = given * (got - counts + 1) / (counts.sum() - given + 2)
        return expected

    @cached_property
    def following(self) -> float:
        """How many times likelier than by chance two votes are to join the same source and author.

        It is the lesser of the medians over sources and over authors, so a few abusers cannot set the norm.
        """
        counts = sums(self.tie, None, len(self.source))

        def median(own: Ints, other: Ints) -> float:
            votes, repeats = (sums(own, each, self.size) for each in (counts, counts * (counts - 1)))
            if not (active := votes >= FEWEST_FOLLOWING).any():
                return 1.0
            chance = ((sums(other, counts, 0) / counts.sum()) ** 2).sum()
            return float(np.median(repeats[active] / (votes * (votes - 1))[active]) / chance)

        return max(min(median(self.source, self.author), median(self.author, self.source)), 1)

    @property
    def devotion(self) -> float:
        """How many times its expected share an honest friend or critic may give one author."""
        return constants.SLACK * self.following

    @property
    def people_follow(self) -> float:
        """From 0 on a plain forum, to 1 where people keep to the authors that they follow."""
        return min(self.following - 1, 1)

    def graph(self, amounts: Floats) -> csr_array:
        linked = amounts > 0
        return csr_array(
            (amounts[linked], (self.source[linked], self.author[linked])), (self.size, self.size)
        )
