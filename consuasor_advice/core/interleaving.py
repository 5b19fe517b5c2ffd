"""Team-draft interleaving (Radlinski, Kurup and Joachims 2008): two orders of the same offers in one list.

In each round, each order picks its best offer that is not in the list yet, and a coin decides which pick goes
first. So every person compares the two orders, at the same positions on average. An offer that both pick at
once belongs to neither team.
"""

from collections.abc import Sequence
from random import Random

RERANKED, SITE = "reranked", "site"


def team_draft(reranked: Sequence[int], coin: Random) -> dict[int, str | None]:
    """The team of each offer, in the order to show them. Offers are numbered from 0 in the site's order."""
    drafted: dict[int, str | None] = {}
    # These are lazy, so each skips whatever has been drafted by the time that it is asked.
    ours = (offer for offer in reranked if offer not in drafted)
    theirs = (offer for offer in range(len(reranked)) if offer not in drafted)
    for our_pick, their_pick in zip(ours, theirs, strict=False):
        if our_pick == their_pick:
            drafted[our_pick] = None
        elif coin.random() < 1 / 2:
            drafted |= {our_pick: RERANKED, their_pick: SITE}
        else:
            drafted |= {their_pick: SITE, our_pick: RERANKED}
    return drafted
