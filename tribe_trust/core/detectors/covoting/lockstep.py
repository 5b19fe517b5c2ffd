"""Finds rings where there is no right answer: sources that pick the same unlikely targets.

People with a shared taste also make a dense block of the `graph`. So the belief in a ring is the product of
several degrees, each from 0 to 1: see `_belief`. On reports, verdicts decide instead.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from tribe_trust.common.columns import BLANK, Bools, Ints
from tribe_trust.core.arrays.sums import dot, joined, ratio
from tribe_trust.core.constants import FEWEST_MEMBERS, FEWEST_TARGETS, SLACK
from tribe_trust.core.degrees import between, past, significance, surprise_at
from tribe_trust.core.detectors.covoting import rings
from tribe_trust.core.detectors.covoting.graph import Block, Graph
from tribe_trust.core.detectors.findings import Finding, Scope, unusual
from tribe_trust.core.survey import Survey

# How many times likelier than outsiders people with a shared taste are to vote on its targets.
TASTE = 6.0
# As the votes on a block's fringe grow over this range, as a share of its own, it has no edge left.
FRINGE = 0.2, 0.4
# A series of works appears over this many times the time that its readers take to vote on one.
PROMPT = 8.0


def find(survey: Survey) -> list[Finding]:
    usual = float(ratio(dot(survey.value, survey.eligible), survey.eligible.sum()))
    # Where every opinion is a like, the usual one is still favourable.
    graph = _graph(survey, survey.value >= min(usual, 1))
    found = _findings(survey, graph, lambda block: (_belief(survey, graph, block), {}))
    rare = unusual(
        [ring.propositions for ring in found if ring.is_named], int(np.count_nonzero(graph.voters))
    )
    return [replace(ring, belief=ring.belief * rare) for ring in found]


def _belief(survey: Survey, graph: Graph, block: Block) -> float:
    """The cheap degrees come first, since most blocks fail one of them."""
    rows = graph.rows(block)
    outsiders = 1 - len(rows) / graph.voters[block.targets].sum()
    drawn = graph.chance(block.members, block.cells).mean() * outsiders
    # It is beyond chance, and outsiders were not drawn to its targets.
    belief = between(block.odds / block.searched, 1, 1.25) * past(ratio(block.filled, drawn, np.inf), TASTE)
    if belief:
        # It has a sharp edge, while the overlap in a taste fades by degrees.
        belief *= 1 - between(graph.fringe(block.members, block.cells) / len(rows), *FRINGE)
    if belief:
        # Its members did not just vote on what was on show when they came.
        focus = len(rows) / graph.votes[block.members].sum()
        belief *= past(ratio(focus, graph.drawn_then(block), np.inf), SLACK)
    return float(belief and belief * (1 - _fans(survey, graph, block, rows)))


def _fans(survey: Survey, graph: Graph, block: Block, rows: Ints) -> float:
    """Fans praise, have other interests too, and read each work as it appears or keep to a few authors."""
    reading = 0.0
    if graph.time is not None:
        appeared = survey.first_times
        lag = np.median(graph.time[rows] - appeared[graph.cell[rows] // 2])
        reading = float(past(ratio(np.ptp(appeared[block.targets]), lag + 1), PROMPT))
    if survey.ties and survey.facts.authors is not None:
        few = 1 - past(_effective_count(survey.facts.authors[block.targets]), FEWEST_TARGETS - 1)
        reading = max(reading, survey.ties.people_follow * float(few))
    elsewhere = np.median(graph.votes[block.members]) - len(rows) / len(block.members)
    praise = np.mean(block.cells % 2)
    return float(np.nan_to_num(reading) * between(praise, 0.5, 0.75) * between(elsewhere, 0, FEWEST_MEMBERS))


def _effective_count(authors: Ints) -> float:
    """Simpson's effective number of authors. Each proposition without one counts as by another."""
    works = np.unique(authors[authors != BLANK], return_counts=True)[1]
    return float(len(authors) ** 2 / (len(authors) + works @ (works - 1)))


def find_in_reports(survey: Survey) -> list[Finding]:
    """Good reporters also pick the same targets, so verdicts must have dismissed too many of a block's."""
    settled = joined(block.settled for block in survey.blocks)
    dismissed = settled & (joined(block.truth for block in survey.blocks) == 1)
    if not dismissed.any():
        return []
    where = survey.claims.proposition
    losses, trials = (survey.by_source(each[where] & survey.eligible) for each in (dismissed, settled))

    def judged(block: Block) -> tuple[float, dict[str, float]]:
        lost, tried = dismissed[block.targets].sum(), settled[block.targets].sum()
        usual = (losses.sum() - losses[block.members].sum() + 1) / (
            trials.sum() - trials[block.members].sum() + 2
        )
        belief = significance(surprise_at(bdtrc(lost - 1, tried, usual)))
        return float(belief), {"verdicts_lost": float(lost), "verdicts_won": float(tried - lost)}

    return _findings(survey, _graph(survey, survey.answer == 0), judged)


def _graph(survey: Survey, favourable: Bools) -> Graph:
    """The banned stay in it if they could be a ring's members, or banning part of one would free the rest."""
    source = survey.claims.source
    evidence = survey.roster.banned & (survey.records.votes >= FEWEST_TARGETS)
    rows = np.flatnonzero(survey.suspects[source] & (survey.eligible | evidence[source]))
    return Graph(survey.claims[rows], favourable[rows], (survey.size, survey.facts.propositions))


def _findings(
    survey: Survey, graph: Graph, judge: Callable[[Block], tuple[float, dict[str, float]]]
) -> list[Finding]:
    """`judge` gives a block's belief and evidence. One with most of its members in another joins it."""
    place, found = np.full(survey.size, -1), list[Finding]()
    for block in graph.blocks():
        if not len(new := block.members[place[block.members] < 0]):
            continue
        belief, evidence = judge(block)
        if not belief:
            continue
        if 2 * len(new) > len(block.members):
            place[new] = len(found)
            found.append(
                Finding(
                    kind=rings.KIND,
                    scope=Scope.TOGETHER,
                    sources=block.members,
                    propositions=block.targets,
                    belief=belief,
                    surprise=block.odds - block.searched,
                    evidence={"shared_propositions": len(block.cells), "turnout": round(block.filled, 3)}
                    | evidence,
                )
            )
        else:
            place[new] = home = place[block.members].max()
            found[home] = replace(found[home], sources=np.union1d(found[home].sources, new))
    return [ring for ring in found if not survey.roster.banned[ring.sources].all()]
