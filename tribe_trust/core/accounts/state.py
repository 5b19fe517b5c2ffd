"""What the default method stores for every kind of topic. Each model adds fields of its own."""

from dataclasses import dataclass

import numpy as np

from tribe_trust.common.columns import BLANK, Floats, Ints
from tribe_trust.core.accounts.credit import LIMITS
from tribe_trust.core.accounts.suspicion import Suspicion
from tribe_trust.core.facts import Roster


@dataclass(frozen=True, kw_only=True)
class Accounts(Suspicion):
    """By source."""

    trust: Floats
    credit: Floats
    company: Floats  # how many of its own rank usually come where it does
    link: Ints  # the id of the first account that it shares an identifier with, or BLANK
    linked: Floats  # how many accounts share that link
    discount: Floats  # the share of its weight that its risk takes

    @staticmethod
    def of_strangers(roster: Roster) -> "Accounts":
        nothing = np.zeros(len(roster))
        return Accounts(
            **vars(Suspicion.of(roster)),
            trust=nothing + 0.5,
            credit=nothing,
            company=nothing,
            link=np.full(len(roster), BLANK),
            linked=nothing,
            discount=nothing,
        )


@dataclass(frozen=True, kw_only=True)
class Norms:
    """What is usual on a topic."""

    # Each rank's shares of the propositions' opinions, added up, and the same for those above it.
    rank_shares: Floats
    senior_shares: Floats
    # By rank: the size of the divided crowds that have come to several propositions.
    waves: Floats
    sources: float

    @staticmethod
    def unknown() -> "Norms":
        nothing = np.zeros(len(LIMITS))
        return Norms(rank_shares=nothing, senior_shares=nothing, waves=nothing, sources=0.0)
