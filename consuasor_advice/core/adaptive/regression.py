"""Logistic regression with random effects, by penalised quasi-likelihood (Breslow and Clayton 1993).

    E[yᵢ] = pᵢ = σ(offsetᵢ + Σⱼ xᵢⱼ βⱼ),    Var[yᵢ] = φ pᵢ (1 − pᵢ),    βⱼ ~ N(mⱼ, τ of j's group)

Each round takes one Newton step for β, with the rows weighted by w. It takes the same step for a few data
sets that are simulated from the model, whose estimates are β̃. A group's τ is right when its real estimates
scatter as widely as the simulated ones (the Monte Carlo REML of García-Cortés and others, 1992):

    Σⱼ (βⱼ − mⱼ)² / κ − Σⱼ β̃ⱼ² = ν τ ln(τ / τ₀),    κ = (1 + π V / 8)^−½

The right side holds τ near its start τ₀ while there is little data. κ is how far the mean posterior variance
V of the log-odds flattens σ (MacKay 1992). Without it, τ comes out too small on yes-or-no results.
"""

import logging
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from consuasor_advice.core.arrays import totals
from tribe_trust.common.columns import Bools, Floats, Ints

logger = logging.getLogger(__name__)

# ν: before any data, ln τ is normal around ln τ₀ with variance 2 / ν.
START_WEIGHT = 1
# The loop ends when the rows' log-odds move by less than this, as a root mean square.
TOLERANCE = 0.003
ROUNDS = 30
# Each Newton step is solved until its residual has shrunk to this share.
STEP_TOLERANCE = 0.2
STEP_ROUNDS = 30
SIMULATIONS = 3


class Observations(NamedTuple):
    design: csr_array
    offset: Floats
    result: Floats
    weight: Floats


class Spread(NamedTuple):
    """τ for each group, and φ."""

    variances: Floats
    dispersion: float


class Posterior(NamedTuple):
    mean: Floats
    variance: Floats
    spread: Spread


def regress(seen: Observations, group: Ints, centre: Floats, start: Spread, learned: Bools) -> Posterior:
    """`group` and `centre` (m) are for each column. Only the groups that are `learned` change their τ."""
    design, offset, result, weight = seen
    across, total = design.T, max(float(weight.sum()), 1)
    squares = csr_array((design.data**2, design.indices, design.indptr), design.shape).T
    (variances, dispersion), simulations = start, SIMULATIONS * bool(learned.any())
    signs, noise = _draws(seen, simulations)
    # The first column is β − m, and the others are β̃.
    estimates = np.zeros((len(group), 1 + simulations))
    odds = offset + design @ centre
    for _ in range(ROUNDS):
        chance, precision = expit(odds), 1 / variances[group]
        curvature = weight * chance * (1 - chance) / dispersion
        errors = design @ (signs * precision[:, None] ** -0.5 - estimates[:, 1:])
        simulated = curvature[:, None] * errors + np.sqrt(curvature * weight)[:, None] * noise
        residuals = np.column_stack([weight * (result - chance) / dispersion, simulated])
        diagonal = precision + squares @ curvature
        gradient = across @ residuals - precision[:, None] * estimates
        step = _newton_step(design, curvature, precision, diagonal, gradient)
        moved = design @ step[:, 0]
        # The curvature changes e-fold with the log-odds, so a longer step than 1 can overshoot.
        size = float(np.sqrt(weight @ moved**2 / total))
        step[:, 0] /= max(size, 1)
        estimates, odds = estimates + step, odds + moved / max(size, 1)
        if size < TOLERANCE:
            break
        if simulations and curvature.any():
            unsure = ((errors - design @ step[:, 1:]) ** 2).mean(1)
            flattening = (1 + np.pi / 8 * (curvature @ unsure) / curvature.sum()) ** -0.5
            scatter = estimates**2 * precision[:, None]
            real = totals(group, scatter[:, 0], len(variances)) / flattening
            expected = totals(group, scatter[:, 1:].mean(1), len(variances))
            pull = START_WEIGHT * np.log(variances / start.variances)
            ratio = (real + START_WEIGHT - pull.clip(max=0)) / (expected + START_WEIGHT + pull.clip(0))
            variances = np.where(learned, variances * ratio, variances)
            dispersion = _dispersion(result, expit(odds), weight, unsure)
    else:
        logger.info("A regression on %d rows was still moving by %.3f at its last round", len(odds), size)
    return Posterior(centre + estimates[:, 0], 1 / diagonal, Spread(variances, dispersion))


def _draws(seen: Observations, simulations: int) -> tuple[Floats, Floats]:
    """±1 for each effect and each row. Rows get theirs by what they hold, so their order plays no part."""
    rows, columns = seen.design.shape
    signs, noise = np.zeros((columns, simulations)), np.zeros((rows, simulations))
    if simulations:
        rng = np.random.default_rng(0)
        order = np.lexsort((seen.weight, seen.result, (seen.design != 0) @ rng.integers(2**40, size=columns)))
        signs[:], noise[order] = rng.choice([-1, 1], signs.shape), rng.choice([-1, 1], noise.shape)
    return signs, noise


def _dispersion(result: Floats, chance: Floats, weight: Floats, unsure: Floats) -> float:
    """A result between 0 and 1 varies less than an all-or-nothing one with the same mean, by y (1 − y)."""
    missed = weight @ ((result - chance) ** 2 + unsure * (chance * (1 - chance)) ** 2) + START_WEIGHT
    return float(missed / (missed + weight @ (result * (1 - result))))


def _newton_step(
    design: csr_array, curvature: Floats, precision: Floats, diagonal: Floats, gradient: Floats
) -> Floats:
    """Preconditioned conjugate gradients for every column of `gradient` at once, which scipy's cannot do."""

    def dot(left: Floats, right: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", left, right) + 1e-300)

    across, step, residual = design.T, np.zeros_like(gradient), gradient.copy()
    direction = residual / diagonal[:, None]
    left = first = dot(residual, direction)
    for _ in range(STEP_ROUNDS):
        bent = across @ (curvature[:, None] * (design @ direction)) + precision[:, None] * direction
        length = left / dot(direction, bent)
        step += length * direction
        residual -= length * bent
        scaled = residual / diagonal[:, None]
        before, left = left, dot(residual, scaled)
        if (left <= STEP_TOLERANCE**2 * first + 1e-20).all():
            break
        direction = scaled + left / before * direction
    return step
