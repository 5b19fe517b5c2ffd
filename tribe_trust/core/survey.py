"""A whole topic, laid out once for every stage of a fit to read."""

from functools import cached_property

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.accounts.records import Records
from tribe_trust.core.arrays.ballots import Ballots
from tribe_trust.core.arrays.sums import joined, ratio, sums
from tribe_trust.core.arrays.threads import summed
from tribe_trust.core.arrays.ties import Ties
from tribe_trust.core.facts import Claims, Facts


class Survey:
    """`blocks` hold `claims`. An array with an entry for each opinion runs through all blocks, end to end."""

    def __init__(self, facts: Facts, claims: Claims, blocks: list[Ballots], records: Records) -> None:
        self.facts, self.claims, self.blocks, self.records = facts, claims, blocks, records
        self.roster, self.activity, self.size = facts.roster, records.activity, len(facts.roster)
        # Those whom a finding can cost anything.
        self.suspects = ~self.roster.above_suspicion

    def by_source(self, amounts: Floats | Bools) -> Floats:
        return sums(self.claims.source, amounts, self.size)

    def by_proposition(self, amounts: Floats | Bools) -> Floats:
        return sums(self.claims.proposition, amounts, self.facts.propositions)

    @cached_property
    def eligible(self) -> Bools:
        return joined(block.eligible for block in self.blocks)

    @cached_property
    def value(self) -> Floats:
        return joined(block.value for block in self.blocks)

    @cached_property
    def answer(self) -> Ints:
        return joined(block.answer for block in self.blocks)

    @cached_property
    def first_times(self) -> Floats:
        return joined(block.first_times() for block in self.blocks)

    @cached_property
    def answer_shares(self) -> Floats:
        """How often each answer is given. Every proposition counts once, so a crowded one sets no norm."""

        def shares(block: Ballots) -> Floats:
            tally = block.tally(block.eligible)
            return np.asarray(tally @ ratio(1, tally.sum(0)))

        found = summed(shares, self.blocks)
        return ratio(found, found.sum())

    @cached_property
    def ties(self) -> Ties | None:
        """None if no proposition has an author."""
        if self.facts.authors is None:
            return None
        return Ties(self.claims.source, self.facts.authors[self.claims.proposition], self.eligible, self.size)
