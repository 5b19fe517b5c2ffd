"""Finds members who back each other's propositions, where hardly anyone else does.

Circles are drawn along ties that are returned in kind. The praise inside one is tested against a Poisson of

    SLACK * following * the praise that its members gave * their share of everyone else's praise

Friends pass that test too. But friends pick and choose, and others like what they pick, while once one trader
backs a proposition most of them do, and they outnumber its other backers.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.arrays.sums import grouped, ratio, sums
from tribe_trust.core.arrays.ties import Ties
from tribe_trust.core.constants import FEWEST_TARGETS
from tribe_trust.core.degrees import beyond_chance, past, poisson_surprise
from tribe_trust.core.detectors.findings import Finding, Scope, unusual
from tribe_trust.core.detectors.wording import Wording
from tribe_trust.core.survey import Survey
from tribe_trust.reasons import gettext_noop

KIND = "trading"
EXCHANGED = {
    "traded_opinions": gettext_noop("Favourable votes that they gave each other: %(value)s"),
    "outside_opinions": gettext_noop("Favourable votes that they got from everyone else: %(value)s"),
}
WORDING = Wording(
    label=gettext_noop("Vote trading"),
    one=gettext_noop("Vote trading by %(size)d account"),
    many=gettext_noop("Vote trading by %(size)d accounts"),
    about=gettext_noop(
        "These accounts vote for each other's work far more often than anyone else does. "
        "Those votes already count for little."
    ),
    evidence=EXCHANGED,
    among_members=True,
)
# The shares that friends reach: of the circle that backs a pick, and of the picks that only it carries.
FRIENDLY = 0.35


def find(survey: Survey) -> list[Finding]:
    """Loose ties come first, since traders make each other look popular and so hide tight ones.

    Circles are drawn again along tight ties, since on a busy topic loose ones join everybody.
    """
    if (ties := survey.ties) is None:
        return []
    favourable = survey.value > 0.5
    praise = ties.total(favourable) * survey.suspects[ties.source]
    expected, liked = ties.expected(praise), favourable[ties.rows]
    loose = praise >= np.maximum(FEWEST_TARGETS - 1, expected)
    tight = loose.copy()
    tight[loose] = beyond_chance(poisson_surprise(praise[loose], ties.devotion * expected[loose])) > 0
    free, found = np.ones(ties.size, bool), []
    for linked in (loose, tight):
        keen = ties.graph(praise * linked * free[ties.source])
        if (mutual := keen.minimum(keen.T)).nnz:
            post = survey.claims.proposition[ties.rows[liked]]
            for circle in _circles(ties, praise, connected_components(mutual)[1], post, ties.tie[liked]):
                free[circle.sources] = not circle.is_named
                found.append(circle)
    praised = int(np.count_nonzero(sums(ties.author, praise, ties.size)))
    rare = unusual([circle.sources for circle in found if circle.is_named], praised)
    return [replace(circle, belief=circle.belief * rare) for circle in found]


def _circles(ties: Ties, praise: Floats, label: Ints, post: Ints, pair: Ints) -> list[Finding]:
    """Tests each `label` as a whole. `post` and `pair` have an entry for each favourable opinion."""
    size, inside = np.bincount(label), label[ties.source] == label[ties.author]
    traded = sums(label[ties.source], praise * inside, len(size))
    given, got = (sums(label[index], praise, len(size)) for index in (ties.source, ties.author))
    share = (got - traded + 1) / (praise.sum() - given + 2)
    surprise, tests = poisson_surprise(traded, ties.devotion * given * share), np.count_nonzero(traded)

    backers, owner = sums(post, inside[pair], 0)[post], label[ties.author[pair]]
    outside = sums(owner, (backers > 0) & ~inside[pair], len(size))
    carried = sums(owner, inside[pair] & (2 * backers > sums(post, None, 0)[post]), len(size))
    picks = sums(owner, ratio(inside[pair] * 1.0, backers), len(size))
    turnout = ratio(traded - picks, picks * (size - 2), 1)
    belief = beyond_chance(surprise, tests) * past(np.minimum(turnout, ratio(carried, traded)), FRIENDLY)
    # Where people follow each other, some pair is always the closest of friends.
    belief *= 1 - ties.people_follow * (size == 2)
    members = np.flatnonzero(belief[label] > 0)
    return [
        Finding(
            kind=KIND,
            scope=Scope.AMONG,
            sources=sources,
            propositions=np.unique(post[inside[pair] & (owner == number)]),
            belief=belief[number],
            surprise=surprise[number] - np.log(tests),
            evidence={"traded_opinions": float(traded[number]), "outside_opinions": float(outside[number])},
        )
        for number, sources in grouped(members, label[members])
    ]
