"""The columns of the regressions: each of everyone, the goal and the person, with each trait of the advice.

A column is known by a 64-bit hash, so that stored effects can be found without a dictionary of names.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from consuasor_advice.core.arrays import spans
from consuasor_advice.core.experiences import Offers
from consuasor_advice.core.vocabulary import Vocabulary
from consuasor_advice.sets import terms_of
from tribe_trust.common.columns import Floats, Ints

Keys = NDArray[np.uint64]

SIDES = ("everyone", "goal", "person")
TRAITS = ("any", "adviser", "plan", "term", "branch")
EFFECTS = tuple(f"{side}: {trait}" for side in SIDES for trait in TRAITS)
# The site's usual score for each of these tells more than one noisy score does (Mundlak 1978).
AVERAGED = ("person: term", "person: branch")
SLOPES = ("prior", "place", "other goals", *(f"usual prior of {name}" for name in AVERAGED))
GROUPS = EFFECTS + SLOPES
EVERYONE, GOAL, PERSON = range(len(SIDES))
ANY, ADVISER, PLAN, TERM, BRANCH = range(len(TRAITS))
PERSONAL = np.array([group.startswith("person") for group in GROUPS])
SLOPE_KEYS = np.arange(len(EFFECTS), len(GROUPS), dtype=np.uint64)

# A term has at most so many nearest ancestors, and so many of the site's own pairs. This bounds the work.
BRANCHES = 16
KEPT_PLANS = 100_000
# A key's lowest bits are its group.
GROUP_BITS = np.uint64(31)
TRAIT = np.dtype([("key", np.uint64), ("kind", np.intp), ("value", float)])

_plan_traits: WeakKeyDictionary[Vocabulary, dict[str, bytes]] = WeakKeyDictionary()


class Entries(NamedTuple):
    """A sparse matrix whose columns are keys."""

    row: Ints
    key: Keys
    value: Floats


@lru_cache(KEPT_PLANS)
def hashed(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def hashes(texts: Sequence[str]) -> Keys:
    return np.fromiter(map(hashed, texts), np.uint64, len(texts))


def paired(first: Keys, second: Keys) -> Keys:
    """The odd multiplier tells (a, b) from (b, a)."""
    return first * np.uint64(0x9E3779B97F4A7C15) + second


def group_of(keys: Keys) -> Ints:
    return (keys & GROUP_BITS).astype(np.intp)


def crossed(offers: Offers, actions: Vocabulary, sides: Sequence[int], *, advisers: bool) -> Entries:
    """Each of these sides with each trait of each offer."""
    traits, rows = plan_traits(offers, actions), np.arange(len(offers))
    if advisers:
        named = np.ones(len(offers), TRAIT)
        named["key"], named["kind"] = hashes(offers.advisers)[offers.adviser], ADVISER
        traits = np.append(traits[0], rows), np.append(traits[1], named)
    row, trait = traits
    parts = []
    for side in sides:
        names, codes = (offers.goals, offers.goal) if side == GOAL else (offers.advisees, offers.advisee)
        key = trait["key"] if side == EVERYONE else paired(hashes(names)[codes[row]], trait["key"])
        parts.append(key & ~GROUP_BITS | (side * len(TRAITS) + trait["kind"]).astype(np.uint64))
    return Entries(np.tile(row, len(sides)), np.concatenate(parts), np.tile(trait["value"], len(sides)))


def plan_traits(offers: Offers, actions: Vocabulary) -> tuple[Ints, NDArray[np.void]]:
    """The row that each trait belongs to, and the traits."""
    kept = _plan_traits.setdefault(actions, {})
    if len(kept) > KEPT_PLANS:
        kept.clear()
    packed = [kept.get(plan) or kept.setdefault(plan, _traits(plan, actions)) for plan in offers.plans]
    sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // TRAIT.itemsize
    row, at = spans((sizes.cumsum() - sizes)[offers.plan], sizes[offers.plan])
    return row, np.frombuffer(b"".join(packed), TRAIT)[at]


def _traits(plan: str, actions: Vocabulary) -> bytes:
    terms = terms_of(plan)
    found: dict[tuple[str, int], float] = {}
    for term in terms:
        branches = {(name, BRANCH): value for name, value in _ancestors(term, actions).items()}
        for trait, value in ({(term, TERM): 1.0} | branches | _overridden(term, actions)).items():
            found[trait] = max(value, found.get(trait, value))
    # So that a plan's prior variance does not grow with its size.
    share = max(len(terms), 1) ** -0.5
    traits = [(0, ANY, 1.0), *[(hashed(plan), PLAN, 1.0)] * (len(terms) > 1)]
    traits += [(hashed(name), kind, share * value) for (name, kind), value in found.items()]
    return np.array(traits, TRAIT).tobytes()


def _ancestors(term: str, actions: Vocabulary) -> dict[str, float]:
    """Its nearest ancestors, and itself if it has terms below it, each with its closeness."""
    ontology = actions.ontology
    if ontology is None or term not in ontology.index:
        return {}
    number, closeness = ontology.index[term], ontology.closeness
    span = slice(*closeness.indptr[number : number + 2])
    nearest = sorted(zip((-closeness.data[span]).tolist(), closeness.indices[span].tolist(), strict=True))
    shared = [
        (above, -value) for value, above in nearest if ontology.depth[above] and not ontology.is_leaf[above]
    ]
    return {ontology.terms[above]: value for above, value in shared[:BRANCHES]}


def _overridden(term: str, actions: Vocabulary) -> dict[tuple[str, int], float]:
    """Traits that bring the correlation of two terms' effects to the value that the site has set.

    To raise it, each term takes on part of the other. To lower it, a branch of their own counts for one
    and against the other.
    """
    own, found = _ancestors(term, actions), {}
    for other, value in actions.links.get(term, {}).items():
        theirs = _ancestors(other, actions)
        common = sum(closeness * theirs.get(above, 0) for above, closeness in own.items())
        whole = 1 + math.hypot(*own.values()) * math.hypot(*theirs.values())
        if (gap := value * whole - common) > 0:
            excess = min(gap / (whole - common), 1)
            found[other, TERM] = excess / (1 + math.sqrt(1 - excess**2))
        elif gap:
            found["\0".join(sorted((term, other))), BRANCH] = math.sqrt(-gap) * (1 if term < other else -1)
    return dict(sorted(found.items(), key=lambda each: (-abs(each[1]), each[0]))[:BRANCHES])
