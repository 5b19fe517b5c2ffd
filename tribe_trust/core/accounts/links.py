"""Accounts that share an identifier, such as a device or a card.

A few accounts that share one are taken for one person. Many may be a campus or a carrier, so they are taken
for one only where far more of them agree on a proposition than of everyone else.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tribe_trust.common.columns import BLANK, Floats, Ints
from tribe_trust.core.arrays.sums import ratio
from tribe_trust.core.constants import SLACK
from tribe_trust.core.degrees import past
from tribe_trust.core.facts import Roster
from tribe_trust.core.tables.evidence import Evidence

# An identifier is rare up to this many accounts, and common from twice as many.
RARE = 6.0
# The share of a crowd that may agree on one proposition, beyond what the others' turnout explains.
TURNOUT = 0.25


def belief(size: Floats, together: Floats, others: Floats, sources: float) -> Floats:
    """By opinion: of `size` linked accounts, `together` give its answer, and so do `others` of the rest."""
    usual = ratio(others, sources - size)
    return np.maximum(1 - past(size, RARE), past(ratio(together, size), TURNOUT + SLACK * usual))


def links_of(roster: Roster, evidence: Evidence | None) -> tuple[Ints, Floats]:
    """Each source's link, which is the id of its first member or BLANK, and how many accounts have that link.

    Accounts that are joined by rare identifiers have one link. Any other has its least common identifier.
    """
    size = len(roster)
    link, linked = np.full(size, BLANK), np.zeros(size)
    if evidence is None or not len(evidence.holder):
        return link, linked
    holders = np.bincount(evidence.identifier)[evidence.identifier]
    rare = (holders > 1) & (holders <= RARE)
    shape = (size + evidence.identifier.max() + 1,) * 2
    joins = coo_array((np.ones(rare.sum()), (evidence.holder[rare], size + evidence.identifier[rare])), shape)
    label = connected_components(joins)[1][:size]

    common = np.flatnonzero((holders > RARE) & (np.bincount(label)[label] == 1)[evidence.holder])
    common = common[np.lexsort((evidence.identifier[common], holders[common]))]
    holder, least = np.unique(evidence.holder[common], return_index=True)
    label[holder] = shape[0] + evidence.identifier[common[least]]
    _, first, group, members = np.unique(label, return_index=True, return_inverse=True, return_counts=True)
    shared = members[group] > 1
    link[shared], linked[shared] = roster.ids[first[group[shared]]], members[group[shared]]
    # Those of a crowd who have a rarer link too are still part of it.
    linked[holder] = holders[common[least]] * shared[holder]
    return link, linked
