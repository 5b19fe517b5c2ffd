"""Abuse between people, found in the ties from sources to the authors whom they vote on.

Source s is expected to give author a

    votes of s on that side * the share of everyone else's votes on that side that went to a

and an honest friend or critic up to FAVOUR times as many. A count is tested against a Poisson of that
mean. Too much blame is a campaign. Too much praise, returned in kind, is trading.

A farm is a circle that praises only itself. Walking back from a source along the praise that it got
should soon reach a founder or an outsider, as in personalised PageRank; `reach` is the chance that it does.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtrc

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import ratio, sums
from tribe_trust.core.adaptive.groups import grouped, strength_of
from tribe_trust.core.adaptive.lockstep import FEWEST_MEMBERS, FEWEST_TARGETS
from tribe_trust.core.model import Group

FOES = 3  # the campaigns that are kept for one source
WALK = 20  # steps


class Ties:
    """The pairs of a source and an author. `tie` gives the pair of each of the opinions in `rows`."""

    def __init__(self, source: Ints, author: Ints, heard: Bools, size: int) -> None:
        self.size, self.rows = size, np.flatnonzero(heard & (author != BLANK) & (author != source))
        pairs, self.tie = np.unique(source[self.rows] * size + author[self.rows], return_inverse=True)
        self.source, self.author = np.divmod(pairs, max(size, 1))

    def total(self, amounts: Floats | Bools) -> Floats:
        """From an amount for every opinion, the sum for each pair."""
        return sums(self.tie, amounts[self.rows], len(self.source))

    def evidence(self, votes: Floats, value: Floats | Bools) -> Floats:
        """By author: the weight, sum and sum of squares of what was said. No pair passes TIE_VOTES."""
        parts = [self.total(votes * np.power(value, power, dtype=float)) for power in range(3)]
        bound = ratio(constants.TIE_VOTES, parts[0], 1).clip(max=1)
        return np.stack([sums(self.author, part * bound, self.size) for part in parts], 1)

    def excess(self, counts: Floats) -> Floats:
        """The chance that an honest source gives an author so many, times the number of pairs tested."""
        given, got = (sums(index, counts, self.size)[index] for index in (self.source, self.author))
        share = (got - counts + 1) / (counts.sum() - given + 2)
        tested, chance = counts >= FEWEST_TARGETS, np.full(len(counts), np.inf)
        chance[tested] = pdtrc(counts[tested] - 1, (constants.FAVOUR * given * share)[tested]) * tested.sum()
        return chance

    def graph(self, amounts: Floats) -> csr_array:
        linked = amounts > 0
        return csr_array(
            (amounts[linked], (self.source[linked], self.author[linked])), (self.size, self.size)
        )


def find_campaigns(ties: Ties, blame: Floats, ids: Ints) -> tuple[Ints, list[Group]]:
    """For each source, the ids of the authors that it campaigns against, padded with BLANK."""
    chance, foes, groups = ties.excess(blame), np.full((ties.size, FOES), BLANK), []
    found = np.flatnonzero(chance < constants.FALSE_ALARM)
    for source, pairs in grouped(found, ties.source[found], fewest=1):
        worst = pairs[np.argsort(-blame[pairs])[:FOES]]
        foes[source, : len(worst)] = ids[ties.author[worst]]
        evidence = {"authors": float(len(pairs)), "opinions_against": float(blame[pairs].sum())}
        strength = strength_of(chance[pairs].min())
        groups.append(
            Group(kind="campaign", sources=np.array([source]), strength=strength, evidence=evidence)
        )
    return foes, groups


def find_trading(ties: Ties, praise: Floats) -> tuple[Ints, list[Group]]:
    """Each source's circle, numbered from 1, or 0.

    The test is applied to a circle as a whole, since its members' praise makes each other look popular.
    """
    given, got = (sums(index, praise, ties.size) for index in (ties.source, ties.author))
    share = (got[ties.author] - praise + 1) / (praise.sum() - given[ties.source] + 2)
    keen = ties.graph(praise * (praise >= np.maximum(FEWEST_TARGETS - 1, given[ties.source] * share)))
    count, label = connected_components(keen.minimum(keen.T))
    inside, circle = label[ties.source] == label[ties.author], label[ties.source]
    traded = sums(circle, praise * inside, count)
    given, got = sums(label, given, count), sums(label, got, count)
    share = (got - traded + 1) / (praise.sum() - given + 2)
    chance = pdtrc(traded - 1, constants.FAVOUR * given * share) * np.count_nonzero(traded)
    # Friends whose posts others like as well are not trading.
    guilty = (chance < constants.FALSE_ALARM) & (traded > got / 2)
    members = np.flatnonzero(guilty[label])
    groups = [
        Group(
            kind="trading",
            sources=sources,
            strength=strength_of(chance[number]),
            evidence={
                "traded_opinions": float(traded[number]),
                "outside_opinions": float((got - traded)[number]),
            },
        )
        for number, sources in grouped(members, label[members], fewest=2)
    ]
    return np.where(guilty[label], label + 1, 0), groups


@dataclass(frozen=True)
class Farms:
    reach: Floats
    groups: list[Group]


def find_farms(ties: Ties, praise: Floats, founders: Bools) -> Farms:
    graph = ties.graph(praise.clip(max=1))
    got, (count, label) = graph.sum(0), connected_components(graph, connection="strong")
    if not founders.any():
        founders = label == np.bincount(label, minlength=1).argmax()
    ends, back = founders | (got == 0), graph.T.tocsr()
    reach = ends * 1.0
    for _ in range(WALK):
        reach = np.where(ends, 1, ratio(back @ reach, got))
    closed = reach < 1 / constants.FAVOUR
    _, label = connected_components(
        graph.multiply(closed).multiply(closed[:, None]).tocsr() > 0, connection="strong"
    )
    groups = []
    for _, members in grouped(np.flatnonzero(closed), label[closed], FEWEST_MEMBERS):
        inside = graph[members][:, members].sum()
        outside = got[members].sum() - inside
        chance = pdtrc(inside - 1, constants.FAVOUR * (outside + len(members))) * count
        if chance < constants.FALSE_ALARM:
            evidence = {"traded_opinions": float(inside), "outside_opinions": float(outside)}
            groups.append(
                Group(kind="farm", sources=members, strength=strength_of(chance), evidence=evidence)
            )
    return Farms(np.where(closed, reach, 1), groups)
