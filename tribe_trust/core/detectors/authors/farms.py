"""Finds circles that praise only themselves.

Walking back from a source along the praise that it got should soon reach a founder or an outsider, as in
personalised PageRank. Its reach is the chance that it does, and a circle's members are doubted as that falls.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.arrays.sums import dot, grouped, ratio
from tribe_trust.core.arrays.ties import Ties
from tribe_trust.core.constants import FEWEST_MEMBERS, SLACK
from tribe_trust.core.degrees import between, beyond_chance, poisson_surprise
from tribe_trust.core.detectors.authors.trading import EXCHANGED
from tribe_trust.core.detectors.findings import WIDESPREAD, Finding, Scope
from tribe_trust.core.detectors.wording import Wording
from tribe_trust.core.survey import Survey
from tribe_trust.reasons import gettext_noop

KIND = "farm"
WORDING = Wording(
    label=gettext_noop("Farm"),
    one=gettext_noop("Farm of %(size)d account"),
    many=gettext_noop("Farm of %(size)d accounts"),
    about=gettext_noop(
        "These accounts praise each other, and hardly anyone else does. Their votes already count for little."
    ),
    evidence=EXCHANGED,
    among_members=True,
)
# The shares of the usual reach at which a circle is closed, and at which it is open.
CLOSED, OPEN = 0.2, 0.6
WALK = 20  # steps


def find(survey: Survey) -> list[Finding]:
    if (ties := survey.ties) is None:
        return []
    graph, founders, known = _praise(
        ties, ties.total(survey.value > 0.5).clip(max=1), survey.activity.founders
    )
    got = graph.sum(0)
    ends, back = founders | (got == 0), graph.T.tocsr()
    reach = ends * 1.0
    for _ in range(WALK):
        reach = np.where(ends, 1, ratio(back @ reach, got))
    # Where founders are few, everyone is far from them.
    usual = np.median(reach[rooted]) if (rooted := known & (got > 0)).any() else 1
    belief = (1 - between(reach, CLOSED * usual, OPEN * usual)) * survey.suspects
    if not (closed := belief > 0).any():
        return []
    inner = graph.multiply(closed).multiply(closed[:, None]).tocsr() > 0
    _, label = connected_components(inner, connection="strong")
    circles, found = list(grouped(np.flatnonzero(closed), label[closed], FEWEST_MEMBERS)), []
    for _, members in circles:
        inside = float(graph[members][:, members].sum())
        outside = got[members].sum() - inside
        surprise = float(poisson_surprise(inside, SLACK * (outside + len(members))))
        found.append(
            Finding(
                kind=KIND,
                scope=Scope.EVERYWHERE,
                sources=members,
                belief=belief[members] * beyond_chance(surprise, len(circles)),
                surprise=surprise - np.log(len(circles)),
                evidence={"traded_opinions": inside, "outside_opinions": float(round(outside))},
            )
        )
    return found


def _praise(ties: Ties, praise: Floats, founders: Bools) -> tuple[csr_array, Bools, Bools]:
    """Who praises whom, the founders, and those whom their praise leads to.

    Without times, the founders are the largest circle.
    """
    graph = ties.graph(praise)
    _, label = connected_components(graph, connection="strong")
    if not founders.any():
        founders = label == np.bincount(label, minlength=1).argmax()
    # Where strangers seldom speak, as where members rate members, a farm cannot pass its own off as such.
    known = np.isfinite(dijkstra(graph, indices=np.flatnonzero(founders), min_only=True))
    strange = ~known[ties.source] & (label[ties.source] != label[ties.author])
    worth = min(float(ratio(dot(praise, strange), praise.sum())) / WIDESPREAD, 1)
    return ties.graph(np.where(strange, worth, 1) * praise), founders, known
