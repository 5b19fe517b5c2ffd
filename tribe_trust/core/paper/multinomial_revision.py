"""Trust revision for opinions that spread their belief over three or more answers.

Such an opinion ties the answers' rooms together, so one sort no longer finds the optimum. This is a
primal-dual interior-point method on

    minimise Σ ν / α   such that   α·belief ≤ x,  α ≤ 1,  Σ x = 1.

Each α is eliminated from the Newton system, which leaves one small matrix per proposition. So a
step takes time linear in the number of opinions.
"""

import numpy as np

from tribe_trust.common.columns import Floats, Ints
from tribe_trust.core.paper.revision import ROUNDING, blocks, discount_to, revise_binomial
from tribe_trust.exceptions import TrustError

GAP = 1e-11  # the duality gap at which to stop, relative to the price of room
MOST_STEPS = 500
CENTRING = 0.1
STEP_SHARE = 0.95
NOISE = 1e-9  # an α this close to 1 is 1


def revise_multinomial(belief: Floats, stiffness: Floats, proposition: Ints) -> Floats:
    """Like the functions in `revision`, with one column of `belief` per answer."""
    if belief.shape[1] == 2:
        return revise_binomial(belief[:, 0], belief[:, 1], stiffness, proposition)
    room = np.zeros((int(proposition.max(initial=-1)) + 1, belief.shape[1]))
    np.maximum.at(room, proposition, belief)
    for rows, members, real in blocks(proposition, room.sum(1) > 1 + NOISE):
        room[rows] = _best_room(belief[members] * real[..., None], stiffness[members])
    alpha: Floats = discount_to(room[proposition].clip(ROUNDING), belief).min(1)
    return np.where(alpha > 1 - NOISE, 1, alpha)


def _best_room(belief: Floats, stiffness: Floats) -> Floats:
    """Axes are proposition, opinion and constraint. The last constraint is α ≤ 1."""
    height, width, answers = belief.shape
    load = np.concatenate([belief, np.ones((height, width, 1))], axis=2)
    stiffness = stiffness / stiffness.max(1, keepdims=True)
    alpha = np.full((height, width), 0.5 / answers)
    room = np.full((height, answers), 1 / answers)
    # Slacks are kept, not recomputed: a stiff opinion's is far below the rounding error of α.
    slack = _with_last(room, 1)[:, None] - alpha[..., None] * load
    dual = answers / slack
    best, rows = room.copy(), np.arange(height)
    for _ in range(MOST_STEPS):
        gap = (slack * dual).sum((1, 2))
        price = (dual.sum(1)[:, :-1] * room).sum(1)
        best[rows] = room
        going = gap > GAP * price
        if not going.any():
            return best
        rows, load, stiffness, alpha, room, slack, dual, gap = (
            part[going] for part in (rows, load, stiffness, alpha, room, slack, dual, gap)
        )
        d_alpha, d_room, d_slack, d_dual = _newton(load, stiffness, alpha, slack, dual, gap / slack[0].size)
        fall = np.maximum(np.maximum(-d_slack / slack, -d_dual / dual).max(2), -2 * d_alpha / alpha).max(1)
        step = (STEP_SHARE / fall.clip(STEP_SHARE))[:, None]
        alpha, room = alpha + step * d_alpha, room + step * d_room
        slack, dual = slack + step[..., None] * d_slack, dual + step[..., None] * d_dual
    raise TrustError(f"the trust revision did not converge in {MOST_STEPS} steps")


def _newton(
    load: Floats, stiffness: Floats, alpha: Floats, slack: Floats, dual: Floats, mean_gap: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    barrier = CENTRING * mean_gap[:, None, None] / slack
    curvature = dual / slack
    coupling = curvature * load
    own = 2 * (dual * load).sum(2) / alpha
    pivot = own + (coupling * load).sum(2)
    alone = (stiffness / alpha**2 - (barrier * load).sum(2)) / pivot
    follows = coupling / pivot[..., None]

    # The diagonal is built from positive terms only, as the usual subtraction would cancel.
    links = np.swapaxes(coupling, 1, 2) @ follows
    others = (coupling * load) @ (1 - np.eye(load.shape[2])) + own[..., None]
    diagonal = np.arange(load.shape[2])
    system = -links
    system[:, diagonal, diagonal] = (curvature * others / pivot[..., None]).sum(1)
    wanted = (barrier + coupling * alone[..., None]).sum(1)
    # The last row and column become Σ x = 1 and its multiplier.
    system[:, -1], system[:, :, -1], wanted[:, -1] = 1, 1, 0
    system[:, -1, -1] = 0
    scale = np.abs(system[:, diagonal[:-1], diagonal[:-1]]).min(1)
    system[:, :-1, :-1] /= scale[:, None, None]
    d_room = np.linalg.solve(system, (wanted / scale[:, None])[..., None])[:, :-1, 0]

    d_bound = _with_last(d_room, 0)[:, None]
    d_alpha = alone + (follows * d_bound).sum(2)
    d_slack = d_bound - d_alpha[..., None] * load
    return d_alpha, d_room, d_slack, barrier - dual - curvature * d_slack


def _with_last(columns: Floats, value: float) -> Floats:
    return np.hstack([columns, np.full((len(columns), 1), value)])
