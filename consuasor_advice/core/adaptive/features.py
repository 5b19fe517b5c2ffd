"""The design matrix of the regressions.

A *trait* is something that a piece of advice has: its adviser, its plan, each term of the plan, and each
branch of the ontology above those terms. A *side* is whom an effect applies to: everyone, one goal or one
person. The matrix has a column for each side with each trait, such as "Ann, on anything under cardio".

An adviser whose success has changed adds two more sides: the period before the change, and the one since.

A column is known by a 64-bit hash, so that stored effects can be found without a dictionary of names.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from consuasor_advice.core.arrays import distinct, named, spans
from consuasor_advice.core.experiences import Experiences, Offers
from consuasor_advice.core.vocabulary import Vocabulary
from consuasor_advice.sets import terms_of
from tribe_trust.common.columns import Ints

Keys = NDArray[np.uint64]

SIDES = ("everyone", "goal", "person", "period")
TRAITS = ("any", "adviser", "plan", "term", "branch")
EFFECTS = tuple(f"{side}: {trait}" for side in SIDES for trait in TRAITS)
# The mean of the site's past scores for each of these says more than one noisy score (Mundlak 1978).
AVERAGED = ("everyone: term", "person: term", "person: branch")
SLOPES = ("prior", "place", "other goals", "position", *(f"usual prior of {name}" for name in AVERAGED))
# The columns of a group share one prior variance.
GROUPS = EFFECTS + SLOPES
EVERYONE, GOAL, PERSON, PERIOD = range(len(SIDES))
ANY, ADVISER, PLAN, TERM, BRANCH = range(len(TRAITS))
PERSONAL = np.array([group.startswith("person") for group in GROUPS])
SLOPE_KEYS = np.arange(len(EFFECTS), len(GROUPS), dtype=np.uint64)

# A term uses at most this many of its ancestors, and as many of its overrides. That bounds the work.
BRANCHES = 16
# The traits of up to this many plans are cached.
KEPT_PLANS = 100_000
# A key's lowest bits are its group.
GROUP_BITS = np.uint64(31)
TRAIT = np.dtype([("key", np.uint64), ("value", float)])

# For each vocabulary, the traits of the terms and of the plans that it has lately been asked about.
_kept: WeakKeyDictionary[Vocabulary, tuple[dict[str, dict[int, float]], dict[str, bytes]]] = (
    WeakKeyDictionary()
)


class Design(NamedTuple):
    """A sparse matrix with a row for each offer, and the key of each of its columns."""

    matrix: csr_array
    keys: Keys

    def entries(self, groups: Sequence[str]) -> tuple[Ints, Ints]:
        """The row and the column of each entry in these groups."""
        wanted = np.array([group in groups for group in GROUPS])[group_of(self.keys)]
        at = np.flatnonzero(wanted[self.matrix.indices])
        return np.searchsorted(self.matrix.indptr, at, "right") - 1, self.matrix.indices[at].astype(np.intp)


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


def crossed(offers: Offers, actions: Vocabulary, sides: Sequence[int], *, advisers: bool) -> Design:
    """Each of these sides with each trait of each offer. The side PERIOD goes by the offers' advisers."""
    members = {
        GOAL: (offers.goals, offers.goal),
        PERSON: (offers.advisees, offers.advisee),
        PERIOD: (offers.advisers, offers.adviser),
    }
    traits, trait_keys = _traits(offers, actions, advisers=advisers)
    sizes, count = np.diff(traits.indptr), max(len(trait_keys), 1)
    # Each entry of `traits` becomes one entry for each side.
    columns = np.empty((traits.nnz, len(sides)), np.int32)
    keys = np.zeros(0, np.uint64)
    for at, side in enumerate(sides):
        trait, column, key = np.arange(len(trait_keys)), traits.indices, trait_keys
        if side != EVERYONE:
            names, codes = members[side]
            pairs, column = distinct((codes * count).repeat(sizes) + column, len(names) * count)
            name, trait = np.divmod(pairs, count)
            key = paired(hashes(names)[name], trait_keys[trait])
        columns[:, at] = column + len(keys)
        group = (trait_keys[trait] & GROUP_BITS) + side * len(TRAITS)
        keys = np.append(keys, (key & ~GROUP_BITS) | group)
    parts = traits.data.repeat(len(sides)), columns.ravel(), traits.indptr * len(sides)
    return Design(csr_array(parts, (len(offers), len(keys))), keys)


def with_periods(design: Design, offers: Offers, actions: Vocabulary, changes: Mapping[str, float]) -> Design:
    """Adds the columns of the advisers who changed at these times. Advice without a time is given now."""
    moment = np.array([changes.get(adviser, math.nan) for adviser in offers.advisers])[offers.adviser]
    changed = ~np.isnan(moment)
    if not changed.any():
        return design
    before = offers.time < moment if isinstance(offers, Experiences) else False
    periods = [f"{adviser}\0{period}" for adviser in offers.advisers for period in ("since", "before")]
    by_period = replace(offers, advisers=periods, adviser=2 * offers.adviser + before).take(changed)
    own, keys = crossed(by_period, actions, [PERIOD], advisers=False)
    ends = own.indptr[np.append(0, changed.cumsum())]
    matrix = csr_array((own.data, own.indices, ends), (len(offers), len(keys)))
    return Design(csr_array(hstack([design.matrix, matrix])), np.append(design.keys, keys))


def trait_counts(offers: Offers, actions: Vocabulary) -> Ints:
    """How many traits each offer's plan has."""
    used, plan = distinct(offers.plan, len(offers.plans))
    return _plan_traits(named(offers.plans, used), actions)[0][plan]


def _traits(offers: Offers, actions: Vocabulary, *, advisers: bool) -> tuple[csr_array, Keys]:
    """Offers × traits, and the key of each trait."""
    used, plan = distinct(offers.plan, len(offers.plans))
    sizes, table = _plan_traits(named(offers.plans, used), actions)
    keys, column = np.unique(table["key"], return_inverse=True)
    # With advisers, each row has one more place at its end.
    lengths = sizes[plan] + int(advisers)
    _, at = spans((sizes.cumsum() - sizes)[plan], lengths)
    ends = lengths.cumsum()
    # The adviser's place may lie past the end of the table. It is overwritten below.
    column, value = column.take(at, mode="clip"), table["value"].take(at, mode="clip")
    if advisers:
        column[ends - 1], value[ends - 1] = len(keys) + offers.adviser, 1
        keys = np.append(keys, hashes(offers.advisers) & ~GROUP_BITS | ADVISER)
    parts = value, column.astype(np.int32), np.append(0, ends).astype(np.int32)
    return csr_array(parts, (len(offers), len(keys))), keys


def _plan_traits(plans: Sequence[str], actions: Vocabulary) -> tuple[Ints, NDArray[np.void]]:
    """How many traits each plan has, and one table with the traits of each plan after those of the last."""
    by_term, by_plan = _kept.setdefault(actions, ({}, {}))
    if len(by_plan) > KEPT_PLANS:
        del _kept[actions]

    def pack(plan: str) -> bytes:
        terms = terms_of(plan)
        found: dict[int, float] = {}
        for term in terms:
            own = by_term.get(term) or by_term.setdefault(term, _term_traits(term, actions))
            # A branch above several of the terms counts once, as close as it is to the nearest.
            found |= own | {key: max(own[key], found[key]) for key in own.keys() & found.keys()}
        # This scale keeps a plan's prior variance from growing with its size.
        share = max(len(terms), 1) ** -0.5
        traits = [(ANY, 1.0)]
        if len(terms) > 1:
            traits.append((_key(plan, PLAN), 1.0))
        return np.array(traits + [(key, share * value) for key, value in found.items()], TRAIT).tobytes()

    packed = [by_plan.get(plan) or by_plan.setdefault(plan, pack(plan)) for plan in plans]
    sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // TRAIT.itemsize
    return sizes, np.frombuffer(b"".join(packed), TRAIT)


def _term_traits(term: str, actions: Vocabulary) -> dict[int, float]:
    branches = {(name, BRANCH): value for name, value in _ancestors(term, actions).items()}
    traits = {(term, TERM): 1.0} | branches | _overridden(term, actions)
    return {_key(name, kind): value for (name, kind), value in traits.items()}


def _key(name: str, kind: int) -> int:
    return hashed(name) & ~int(GROUP_BITS) | kind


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
        gap = value * whole - common
        if gap > 0:
            excess = min(gap / (whole - common), 1)
            found[other, TERM] = excess / (1 + math.sqrt(1 - excess**2))
        elif gap < 0:
            branch = "\0".join(sorted((term, other)))
            found[branch, BRANCH] = math.sqrt(-gap) * (1 if term < other else -1)
    strongest_first = sorted(found.items(), key=lambda each: (-abs(each[1]), each[0]))
    return dict(strongest_first[:BRANCHES])
