"""Abuse between people, found in the ties from sources to the authors whom they vote on.

Source s is expected to give author a

    votes of s on that side * the share of everyone else's votes on that side that went to a

and an honest friend or critic up to FAVOUR times as many. Where people follow authors, that is multiplied by
the topic's `following`. A count is tested against a Poisson of that mean. Too much blame is a campaign. Too
much praise, returned in kind, is trading.

A farm is a circle that praises only itself. Walking back from a source along the praise that it got
should soon reach a founder or an outsider, as in personalised PageRank; `reach` is the chance that it does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.special import pdtrc

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ballots import joined, ratio, sums
from tribe_trust.core.adaptive.groups import grouped, strength_of
from tribe_trust.core.adaptive.lockstep import FEWEST_MEMBERS, FEWEST_TARGETS
from tribe_trust.core.model import Group

FOES = 3  # the campaigns that are kept for one source
WALK = 20  # steps
SEVERAL = 5
FEWEST_FOLLOWING = 7  # the votes that show whether someone follows, or is followed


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
    def people_follow(self) -> bool:
        return self.following > constants.LIFT

    def graph(self, amounts: Floats) -> csr_array:
        linked = amounts > 0
        return csr_array(
            (amounts[linked], (self.source[linked], self.author[linked])), (self.size, self.size)
        )


def find_campaigns(ties: Ties, blame: Floats, ids: Ints) -> tuple[Ints, list[Group]]:
    """For each source, the ids of the authors that it campaigns against, padded with BLANK."""
    tested, chance = blame >= FEWEST_TARGETS, np.full(len(blame), np.inf)
    chance[tested] = (
        pdtrc(blame[tested] - 1, constants.FAVOUR * ties.following * ties.expected(blame)[tested])
        * tested.sum()
    )
    foes, groups = np.full((ties.size, FOES), BLANK), []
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


def is_custom(groups: Sequence[Ints], present: Bools) -> bool:
    """Whether there are so many groups that they are how the site works, as where it hands out batches."""
    return len(groups) >= SEVERAL and len(np.unique(joined(groups))) > constants.WIDESPREAD * present.sum()


def are_fans(authors: Ints) -> bool:
    """From the author of each of a block's targets: whether, in effect, they are too few for a ring."""
    posts = np.unique(authors[authors != BLANK], return_counts=True)[1]
    return bool(len(authors) ** 2 < FEWEST_TARGETS * (len(authors) + posts @ (posts - 1)))


def find_trading(
    ties: Ties, praise: Floats, proposition: Ints, favourable: Bools
) -> tuple[Ints, list[Group]]:
    """Each source's circle, numbered from 1, or 0. `praise` is by pair, and the other two by opinion.

    Circles are drawn along loose ties, since traders make each other look popular and so hide tight ones.
    They are drawn again along tight ties, since on a busy topic loose ones join everybody.
    """
    expected, liked = ties.expected(praise), favourable[ties.rows]
    loose = praise >= np.maximum(FEWEST_TARGETS - 1, expected)
    tight = loose.copy()
    tight[loose] = (
        pdtrc(praise[loose] - 1, constants.FAVOUR * ties.following * expected[loose]) < constants.FALSE_ALARM
    )
    circle = np.zeros(ties.size, np.intp)
    groups: list[Group] = []
    for linked in (loose, tight):
        keen = ties.graph(praise * linked * (circle[ties.source] == 0))
        _, label = connected_components(keen.minimum(keen.T))
        for group in _traders(ties, praise, label, proposition[ties.rows[liked]], ties.tie[liked]):
            groups.append(group)
            circle[group.sources] = len(groups)
    if is_custom([group.sources for group in groups], sums(ties.author, praise, ties.size) > 0):
        return 0 * circle, []
    return circle, groups


def _traders(ties: Ties, praise: Floats, label: Ints, post: Ints, pair: Ints) -> Iterator[Group]:
    """Tests each `label` as a whole. `post` and `pair` have an entry for each favourable opinion."""
    size, inside = np.bincount(label), label[ties.source] == label[ties.author]
    traded = sums(label[ties.source], praise * inside, len(size))
    if not traded.any():
        return
    given, got = (sums(label[index], praise, len(size)) for index in (ties.source, ties.author))
    share = (got - traded + 1) / (praise.sum() - given + 2)
    chance = pdtrc(traded - 1, constants.FAVOUR * ties.following * given * share) * np.count_nonzero(traded)
    # Friends pick and choose, and others like what they pick. Once one trader backs a post, most do.
    backers, owner = sums(post, inside[pair], 0)[post], label[ties.author[pair]]
    outside = sums(owner, (backers > 0) & ~inside[pair], len(size))
    carried = sums(owner, inside[pair] & (2 * backers > sums(post, None, 0)[post]), len(size))
    posts = sums(owner, ratio(inside[pair] * 1.0, backers), len(size)).round()
    dense = traded - posts >= constants.DENSE * posts * (size - 2)
    members = np.flatnonzero(((chance < constants.FALSE_ALARM) & (2 * carried > traded) & dense)[label])
    # Where people follow each other, some pair is always the closest of friends.
    for number, sources in grouped(members, label[members], fewest=3 if ties.people_follow else 2):
        evidence = {"traded_opinions": float(traded[number]), "outside_opinions": float(outside[number])}
        yield Group(kind="trading", sources=sources, strength=strength_of(chance[number]), evidence=evidence)


@dataclass(frozen=True)
class Farms:
    reach: Floats
    groups: list[Group]


def find_farms(ties: Ties, praise: Floats, founders: Bools) -> Farms:
    praise = praise.clip(max=1)
    graph = ties.graph(praise)
    count, label = connected_components(graph, connection="strong")
    if not founders.any():
        founders = label == np.bincount(label, minlength=1).argmax()
    # Where strangers seldom speak, as where members rate members, a farm cannot pass its own off as such.
    known = np.isfinite(dijkstra(graph, indices=np.flatnonzero(founders), min_only=True))
    strange = ~known[ties.source] & (label[ties.source] != label[ties.author])
    worth = min(float(ratio(praise @ strange, praise.sum())) / constants.WIDESPREAD, 1)
    graph = ties.graph(np.where(strange, worth, 1) * praise)
    got = graph.sum(0)
    ends, back = founders | (got == 0), graph.T.tocsr()
    reach = ends * 1.0
    for _ in range(WALK):
        reach = np.where(ends, 1, ratio(back @ reach, got))
    closed = reach < constants.CLOSED
    _, label = connected_components(
        graph.multiply(closed).multiply(closed[:, None]).tocsr() > 0, connection="strong"
    )
    groups = []
    for _, members in grouped(np.flatnonzero(closed), label[closed], FEWEST_MEMBERS):
        inside = graph[members][:, members].sum()
        outside = got[members].sum() - inside
        chance = pdtrc(inside - 1, constants.FAVOUR * (outside + len(members))) * count
        if chance < constants.FALSE_ALARM:
            evidence = {"traded_opinions": float(inside), "outside_opinions": float(round(outside))}
            groups.append(
                Group(kind="farm", sources=members, strength=strength_of(chance), evidence=evidence)
            )
    return Farms(np.where(closed, reach, 1), groups)
