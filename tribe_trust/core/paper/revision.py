"""TRIBE's trust revision (Şensoy et al. 2013, section III-C), solved exactly for many propositions.

Opinions are consistent when one distribution x has α·belief ≤ x for every opinion and answer. So
α = min(1, x / belief), and only x has to be found: it minimises the sum of stiffness / α.

Every function takes discounted beliefs, each opinion's `stiffness` (the paper's ν, above 0) and its
`proposition` index, in any order, and returns α. Stiffness spans many orders of magnitude, so no
running sum crosses from one proposition to the next, and none is undone by subtraction.
"""

from collections.abc import Iterator

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints

ROUNDING = 1e-15
BLOCK = 1 << 14  # opinions worked on together: few enough to stay in the processor's cache


def stiffness_of(evidence: Floats, distrust: Floats, kappa: float) -> Floats:
    """Equation 7. `evidence` is all that stands behind the source's trust, the prior's included."""
    return evidence / distrust**kappa


def speculative_evidence(stiffness: Floats, alpha: Floats) -> Floats:
    return stiffness * (1 - alpha) / alpha


def discount_to(room: Floats, belief: Floats) -> Floats:
    """The α that fits each belief into its room. A rounding error is not a conflict."""
    alpha: Floats = np.divide(room, belief, out=np.ones(belief.shape), where=belief > room + ROUNDING)
    return alpha


def blocks(group: Ints, wanted: Bools) -> Iterator[tuple[Ints, Ints, Bools]]:
    """Lays the wanted groups out as matrices, a group to a row, beside others of about its size.

    Yields the groups, their members' indices, and which of those are real and not padding.
    """
    order = None if (group[1:] >= group[:-1]).all() else np.argsort(group, kind="stable")
    sizes = np.bincount(group, minlength=len(wanted))
    starts = np.cumsum(sizes) - sizes
    groups = np.flatnonzero(wanted & (sizes > 0))
    classes = (2 * np.log2(sizes[groups])).astype(np.intp)
    for size_class in np.flatnonzero(np.bincount(classes)):
        alike = groups[classes == size_class]
        place = np.arange(sizes[alike].max())
        height = max(1, BLOCK // len(place))
        for first in range(0, len(alike), height):
            rows = alike[first : first + height]
            real = place < sizes[rows, None]
            members = starts[rows, None] + place * real
            yield rows, members if order is None else order[members], real


def largest(values: Floats, group: Ints, groups: int) -> Floats:
    top = np.zeros(groups)
    np.maximum.at(top, group, values)
    return top


def revise_binomial(belief: Floats, disbelief: Floats, stiffness: Floats, proposition: Ints) -> Floats:
    """Opinions about two answers. Takes one sort of each proposition's breakpoints."""
    size = int(proposition.max(initial=-1)) + 1
    split = largest(belief, proposition, size)
    conflict = split + largest(disbelief, proposition, size) > 1 + ROUNDING
    for rows, members, real in blocks(proposition, conflict):
        split[rows] = _best_split(belief[members], disbelief[members], stiffness[members] * real)
    room = split[proposition]
    return discount_to(room, belief) * discount_to(1 - room, disbelief)


def _best_split(belief: Floats, disbelief: Floats, stiffness: Floats) -> Floats:
    """Between breakpoints the cost is A/x + B/(1 − x) + C, which is least at √A / (√A + √B).

    That point falls as the breakpoints rise, and the optimum is where the two cross.
    """
    height, width = belief.shape
    points = np.hstack([belief, 1 - disbelief])
    order = np.argsort(points)
    is_belief = order < width
    order += np.arange(height)[:, None] * 2 * width
    pull = np.hstack([stiffness * belief, stiffness * disbelief]).take(order)
    up = np.sqrt(np.cumsum((pull * is_belief)[:, :0:-1], axis=1))[:, ::-1]
    down = np.sqrt(np.cumsum((pull * ~is_belief)[:, :-1], axis=1))
    best = up / (up + down)
    split: Floats = np.minimum(np.maximum(points.take(order[:, :-1]), best).min(1), points.max(1))
    return split.clip(ROUNDING, 1 - ROUNDING)


def revise_votes(belief: Floats, answer: Ints, stiffness: Floats, proposition: Ints) -> Floats:
    """Opinions that each put all their belief in one `answer`, of any number."""
    size, answers = int(proposition.max(initial=-1)) + 1, int(answer.max(initial=0)) + 1
    camp = proposition * answers + answer
    room = largest(belief, camp, size * answers)
    conflict = np.repeat(room.reshape(size, answers).sum(1) > 1 + ROUNDING, answers)
    steps = [
        _steps(rows, belief[members] * real, stiffness[members])
        for rows, members, real in blocks(camp, conflict)
    ]
    if steps:
        camps, low, high, slope = map(np.concatenate, zip(*steps, strict=True))
        room[conflict] = 0
        _share_out(room, camps, camps // answers, low, high, slope)
    return discount_to(room[camp], belief)


def _steps(camps: Ints, belief: Floats, stiffness: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    """Cuts each answer's room at its voters' beliefs.

    Between `low` and `high` the cost is slope² / x + C, so at a common price the room is level·slope.
    """
    order = np.argsort(-belief) + np.arange(len(belief))[:, None] * belief.shape[1]
    high = belief.take(order)
    pull = np.cumsum(high * stiffness.take(order), axis=1)
    low = np.zeros(high.shape)
    low[:, :-1] = high[:, 1:]
    wide = np.flatnonzero(high > low)
    return camps[wide // belief.shape[1]], low.take(wide), high.take(wide), np.sqrt(pull.take(wide))


def _share_out(room: Floats, camp: Ints, proposition: Ints, low: Floats, high: Floats, slope: Floats) -> None:
    """Fills `room` at the level where each proposition's steps add up to 1.

    This is a continuous knapsack, solved by variable fixing: find the level as if steps had no ends,
    then settle those that overshoot on the side that overshoots more. Each pass settles some for good.
    """
    left = np.ones(proposition.max() + 1)
    while len(camp):
        size = len(left)
        slopes = np.bincount(proposition, slope, size)
        wish = (left + np.bincount(proposition, low, size))[proposition] * (slope / slopes[proposition])
        given = wish.clip(low, high)
        excess = np.bincount(proposition, given - wish, size)[proposition]
        settled = np.flatnonzero((excess == 0) | np.where(excess > 0, wish <= low, wish >= high))
        used = settled[given[settled] > low[settled]]
        np.maximum.at(room, camp[used], given[used])
        left -= np.bincount(proposition[used], given[used] - low[used], size)
        unsettled = np.delete(np.arange(len(camp)), settled)
        camp, proposition = camp[unsettled], proposition[unsettled]
        low, high, slope = low[unsettled], high[unsettled], slope[unsettled]
    np.maximum(room, ROUNDING, out=room)
