"""Tells how many people changed their opinions, without keeping who said what.

Sources are dealt into SLOTS by id, and a slot holds the sum of its opinions' hashes. So two fingerprints
never differ in more slots than there are sources who changed, and they add up over propositions.
"""

import numpy as np
from numpy.typing import NDArray

from tribe_trust.common.columns import BLANK, Bools, Floats, Ints
from tribe_trust.core import constants
from tribe_trust.core.facts import Facts

SLOTS = 64
ODD = np.uint64(0x9E3779B97F4A7C15)

Fingerprints = NDArray[np.uint16]


def fingerprints(facts: Facts, proposition_ids: Ints) -> Fingerprints:
    """A row for each proposition. Banned sources are left out."""
    said, hashed = facts.opinions, np.zeros(len(facts.opinions), np.uint64)
    source, parts = facts.roster.ids[said.source], [proposition_ids[said.proposition], said.answer]
    if said.mass is not None:
        parts.append(np.where(said.answer == BLANK, said.mass[:, :2] @ [1e12, 1e6], 0).astype(np.intp))
    else:
        parts.append(0 * said.answer)
    for part in (source, *parts):
        hashed = (hashed + part.astype(np.uint64)) * ODD
        hashed ^= hashed >> np.uint64(32)
    found = np.zeros(facts.propositions * SLOTS, np.uint16)
    counted = hashed.astype(np.uint16) * ~facts.roster.banned[said.source]
    np.add.at(found, said.proposition * SLOTS + source % SLOTS, counted)
    return found.reshape(-1, SLOTS)


def differing(one: bytes, two: bytes) -> Bools:
    """By slot. Empty bytes stand for no opinions."""
    first, second = (np.frombuffer(each or bytes(2 * SLOTS), np.uint16) for each in (one, two))
    different: Bools = first != second
    return different


def bounded(change: Floats, slots: Bools, spent: bytes) -> tuple[Floats, bytes]:
    """The part of a change in an author's evidence that the sources in `slots` may make, and the new `spent`.

    Between two refits each slot has TIE_VOTES to spend, as each source has in a refit.
    """
    used = np.frombuffer(spent or bytes(4 * SLOTS), np.float32)
    left, size = (constants.TIE_VOTES - used).clip(0) * slots, np.abs(change).max()
    allowed = min(size, left.sum())
    if not allowed:
        return 0 * change, spent
    return change * allowed / size, (used + left * allowed / left.sum()).astype(np.float32).tobytes()
