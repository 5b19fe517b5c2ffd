"""Finds surges: unproven accounts that arrive on a proposition at once, and depart from its other voters.

Within a window, n unproven accounts have a mean that lies some shift from that of the m voters outside.

    z = shift / sqrt(noise * (1/n + 1/m) + DRIFT²)

It is a surge if z is significant at FALSE_ALARM and they came SURGE_SPEEDUP times as fast as the rest.
A wave of honest visitors is fast but does not depart, and a change of mind departs but is not fast.
"""

import numpy as np

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.adaptive import constants
from tribe_trust.core.adaptive.ages import DAY
from tribe_trust.core.adaptive.ballots import Ballots
from tribe_trust.core.adaptive.bursts import NO_BURSTS, Bursts, departure
from tribe_trust.core.adaptive.tiers import ESTABLISHED

REACHES = (3600, 2 * DAY)  # before and after an opinion
FEWEST_OTHERS = 3  # to depart from
STRIDE = 1 << 35  # more seconds than any time, to keep propositions apart in one sort


def is_young(block: Ballots) -> Bools:
    """The rows of propositions whose opinions all came within the longest reach."""
    if block.time is None:
        return np.zeros(len(block), bool)
    first = np.full(block.size, np.inf)
    with np.errstate(invalid="ignore"):
        np.minimum.at(first, block.proposition, block.time)
    late = ~(block.time - first[block.proposition] < REACHES[-1])
    young: Bools = block.total(late)[block.proposition] == 0
    return young


def find_surges(block: Ballots, tier: Ints, heard: Bools, noise: float) -> Bursts:
    unproven = heard & (tier < ESTABLISHED)
    crowded = (block.total(unproven) >= constants.BURST_SIZE)[block.proposition]
    if block.time is None or not (rows := np.flatnonzero(heard & crowded & ~np.isnan(block.time))).size:
        return NO_BURSTS
    moment = block.proposition[rows] * STRIDE + block.time[rows].astype(np.intp)
    order = np.argsort(moment)
    rows, moment = rows[order], moment[order]
    where, value, unproven = block.proposition[rows], block.value[rows], unproven[rows]
    first, after = (np.searchsorted(where, where, side) for side in ("left", "right"))
    running = np.zeros((3, len(rows) + 1))
    np.cumsum([value, unproven, value * unproven], axis=1, out=running[:, 1:])

    chance, direction = np.ones(len(rows)), np.zeros(len(rows))
    for reach in REACHES:
        start, stop = (
            np.searchsorted(moment, moment - reach),
            np.searchsorted(moment, moment + reach, "right"),
        )
        at = np.flatnonzero(unproven & (stop - start >= constants.BURST_SIZE))
        inside, heads, said = running[:, stop[at]] - running[:, start[at]]
        rest = (after - first - stop + start)[at]
        usual = (running[0, after[at]] - running[0, first[at]] - inside) / rest.clip(1)
        shift = said / heads - usual
        lifetime = moment[after[at] - 1] - moment[first[at]]
        sudden = heads * lifetime >= constants.SURGE_SPEEDUP * rest * 2 * reach
        taking_part = (value[at] - usual) * np.sign(shift) > constants.DRIFT
        found: Floats = np.where(
            sudden & taking_part & (heads >= constants.BURST_SIZE) & (rest >= FEWEST_OTHERS),
            departure(shift, heads, rest, noise),
            1,
        )
        direction[at] = np.where(found < chance[at], shift, direction[at])
        chance[at] = np.minimum(chance[at], found)
    surge = chance < constants.FALSE_ALARM
    label = 2 * where[surge] + (direction[surge] > 0)
    least = np.ones(2 * block.size)
    np.minimum.at(least, label, chance[surge])
    others = block.total(heard & (tier >= ESTABLISHED))[where[surge]]
    return Bursts(rows=rows[surge], label=label, chance=least[label], others=others)
