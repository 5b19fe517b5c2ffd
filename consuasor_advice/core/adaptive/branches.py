"""A plan's branches: its terms and their nearest ancestors. Plans that share a branch teach each other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from consuasor_advice.core.arrays import entries, largest, named, places
from consuasor_advice.core.vocabulary import Sets, Vocabulary
from tribe_trust.common.columns import Floats, Ints

ANCESTORS = 6
TABLE_NEIGHBOURS = 16
# However full a branch is, it says no more about one plan than this many of its own experiences would.
BRANCH_WORTH = 16


class Links(NamedTuple):
    """Links from terms to branches, by term and then in an order that other terms do not affect."""

    term: Ints
    branch: list[str]
    similarity: Floats


class Relatives(NamedTuple):
    """Where plans borrow from. Row i lends to `plan[i]`, and is the signed sum `cells[i]` of branches."""

    branches: list[str]
    plan: Ints
    similarity: Floats
    share: Floats
    cells: csr_array
    # Whether the row includes the borrowing plan's own experiences.
    includes_plan: Floats


def membership(actions: Vocabulary, plans: Sequence[str]) -> tuple[list[str], csr_array]:
    """The sorted branches of these plans, and a matrix of plans × branches that is 1 for a member."""
    sets = Sets.of(plans)
    links = _ancestry(actions, sets.terms)
    branches = sorted(set(links.branch))
    under = csr_array(
        (np.ones(len(links.term)), (links.term, places(branches, links.branch))),
        shape=(len(sets.terms), len(branches)),
    )
    return branches, (sets.members @ under > 0).astype(float)


def relatives(actions: Vocabulary, plans: Sequence[str]) -> Relatives:
    sets = Sets.of(plans)
    links = _ancestry(actions, sets.terms)
    term, similarity = links.term.tolist(), links.similarity.tolist()
    own = len(term)
    signed = [(row, branch, 1.0) for row, branch in enumerate(links.branch)]
    starts = np.searchsorted(links.term, np.arange(len(sets.terms) + 1))
    pairs = list(_table_pairs(actions, sets.terms))
    others = sorted({other for _, other, _ in pairs})
    above: dict[str, list[str]] = {other: [] for other in others}
    for number, branch, _ in zip(*_ancestry(actions, others), strict=True):
        above[others[number]].append(branch)
    for number, other, value in pairs:
        rows = {links.branch[row]: row for row in range(starts[number], starts[number + 1])}
        if other in rows:
            similarity[rows[other]] = value
            continue
        # The site's figure replaces the ontology's, so the other term leaves the branches that they share.
        signed += [(rows[branch], other, -1.0) for branch in above[other] if branch in rows]
        signed.append((len(term), other, 1.0))
        term.append(number)
        similarity.append(value)

    branches = sorted({branch for _, branch, _ in signed})
    at = (np.array([row for row, _, _ in signed], np.intp), places(branches, [b for _, b, _ in signed]))
    cells = csr_array(([sign for _, _, sign in signed], at), shape=(len(term), len(branches)), dtype=float)
    by_term = csr_array(
        (np.ones(len(term)), (np.array(term, np.intp), np.arange(len(term)))),
        shape=(len(sets.terms), len(term)),
    )
    member, at_link = entries(by_term, sets.members.indices)
    link, plan = by_term.indices[at_link], np.repeat(np.arange(len(plans)), sets.sizes)[member]
    return Relatives(
        branches, plan, np.array(similarity)[link], 1 / sets.sizes[plan], cells[link], (link < own) * 1.0
    )


def saturation(weight: Floats, most: float = BRANCH_WORTH) -> Floats:
    """The factor that holds `weight` below `most`."""
    return most / (weight + most) if most else np.zeros_like(weight)


def _table_pairs(actions: Vocabulary, terms: Sequence[str]) -> Iterator[tuple[int, str, float]]:
    for number, term in enumerate(terms):
        pairs = sorted(actions.similar.get(term, {}).items(), key=lambda pair: (-pair[1], pair[0]))
        for other, value in pairs[:TABLE_NEIGHBOURS]:
            yield number, other, value


def _ancestry(actions: Vocabulary, terms: Sequence[str]) -> Links:
    itself = Links(np.arange(len(terms)), list(terms), np.ones(len(terms)))
    if not (ontology := actions.ontology):
        return itself
    known, numbers = actions.known(terms)
    row, at = entries(ontology.closeness, numbers)
    ancestor = ontology.closeness.indices[at]
    similarity = ontology.closeness.data[at] * ontology.specificity[ancestor] * (ancestor != numbers[row])
    near = largest(row, similarity, ANCESTORS)
    near = near[similarity[near] > 0]
    term = np.concatenate([itself.term, known[row[near]]])
    order = np.argsort(term, kind="stable")
    branch = named(itself.branch + named(ontology.terms, ancestor[near]), order)
    return Links(term[order], branch, np.concatenate([itself.similarity, similarity[near]])[order])
