"""Logistic regression with random effects, by penalised quasi-likelihood (Breslow and Clayton 1993).

    E[yᵢ] = pᵢ = σ(offsetᵢ + Σⱼ xᵢⱼ βⱼ),    Var[yᵢ] = φ pᵢ (1 − pᵢ),    βⱼ ~ N(mⱼ, τ of j's group)

Each round takes one Newton step for β, with the rows weighted by w. It takes the same step for a few data
sets that are simulated from the model, whose estimates are β̃. A group's τ is right when its real estimates
scatter as widely as the simulated ones (the Monte Carlo REML of García-Cortés and others, 1992):

    Σⱼ (βⱼ − mⱼ)² / κ − Σⱼ β̃ⱼ² = ν τ ln(τ / τ₀),    κ = (1 + π V / 8)^−½

The right side holds τ near its start τ₀ while there is little data. κ is how far the mean posterior variance
V of the log-odds flattens σ (MacKay 1992). Without it, τ comes out too small on yes-or-no results.

Most columns belong to one row alone. Together they act as one effect uᵢ of that row, of variance
sᵢ = Σⱼ xᵢⱼ² τ, which is eliminated exactly. With the curvature cᵢ = wᵢ pᵢ (1 − pᵢ) / φ, the step Δ of the
other columns, X, solves

    (Xᵀ C X + 1 / τ) Δ = Xᵀ r − (β − m) / τ
    Cᵢ = cᵢ / (1 + cᵢ sᵢ),    rᵢ = (wᵢ (yᵢ − pᵢ) / φ + cᵢ uᵢ) / (1 + cᵢ sᵢ)

What is then left of the residual, a = r − C X Δ, gives uᵢ = sᵢ aᵢ and each lone βⱼ = mⱼ + τ xᵢⱼ aᵢ.

An effect's variance is taken as 1 / (1 / τ + γ Σᵢ xᵢⱼ² cᵢ). The errors of effects that share rows partly
cancel, so with γ = 1 these would add up to too much. γ makes their sum match the simulations' errors.
"""

import logging
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csc_array, csr_array
from scipy.special import expit

from consuasor_advice.core.adaptive.features import Keys
from consuasor_advice.core.arrays import counted_within, squared, totals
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
# The data is simulated as often as fits in SIMULATED_ENTRIES, from once to SIMULATIONS times.
SIMULATIONS = 4
SIMULATED_ENTRIES = 400_000
# While a τ keeps moving one way, its steps lengthen by this factor, up to this many times.
SPEEDUP, FASTEST = 1.5, 8
# The upper limit of γ.
MOST_OVERLAP = 10


class Observations(NamedTuple):
    design: csr_array
    offset: Floats
    result: Floats
    weight: Floats


class Columns(NamedTuple):
    """For each column of the design, its key, its group and its mean m."""

    key: Keys
    group: Ints
    centre: Floats


class Components(NamedTuple):
    """The variance components: τ for each group, φ and γ."""

    variances: Floats
    dispersion: float
    overlap: float = 1


class Posterior(NamedTuple):
    mean: Floats
    variance: Floats
    components: Components


def regress(
    seen: Observations, columns: Columns, start: Components, learned: Bools, tolerance: float = TOLERANCE
) -> Posterior:
    """Only the groups that are `learned` change their τ."""
    keys, group, centre = columns
    whole, offset, result, weight = seen
    variances, dispersion, overlap = start
    total = max(float(weight.sum()), 1)
    common, lone_squares = _split(whole, group, len(variances))
    design, common_group = whole[:, common], group[common]
    transposed, squares = design.T, squared(design).T
    simulations = min(max(SIMULATED_ENTRIES // whole.nnz, 1), SIMULATIONS) if learned.any() else 0
    signs, own_signs, noise = _draws(seen, keys, common, simulations)
    # Here and below, the first row is for the real data, and the others are for the simulations.
    estimates = np.zeros((1 + simulations, len(common)))
    odds, own = offset + whole @ centre, np.zeros(len(result))
    pace, change = np.ones(len(variances)), np.zeros(len(variances))
    # The mean squared error of each row's log-odds in the simulations.
    odds_error = None
    for _ in range(ROUNDS):
        # The residual of each row, in the real data and in each simulation.
        chance, precision = expit(odds), 1 / variances[common_group]
        own_variance = np.einsum("ig,g", lone_squares, variances)
        curvature = weight * chance * (1 - chance) / dispersion
        errors = _times(design, signs * precision**-0.5 - estimates[1:]) + np.sqrt(own_variance) * own_signs
        real = weight * (result - chance) / dispersion + curvature * own
        simulated = curvature * errors + np.sqrt(curvature * weight) * noise
        # The Newton step for the common columns, with each row's own effect eliminated.
        share = 1 / (1 + curvature * own_variance)
        residuals, reduced = np.vstack([real, simulated]) * share, curvature * share
        gradients = _times(transposed, residuals) - precision * estimates
        steps, moves = _solve(
            design, transposed, reduced, precision, precision + squares @ reduced, gradients
        )
        residuals -= reduced * moves
        own_step = own_variance * residuals[0] - own
        size = float(np.sqrt(_dot(weight, (moves[0] + own_step) ** 2) / total))
        # The curvature changes e-fold with the log-odds, so a longer step than 1 can overshoot.
        for step in (steps[0], moves[0], own_step):
            step /= max(size, 1)
        estimates, own, odds = estimates + steps, own + own_step, odds + moves[0] + own_step
        if size < tolerance:
            break
        if simulations and curvature.any():
            # The step for each τ, and then φ.
            odds_error = ((errors - moves[1:] - own_variance * residuals[1:]) ** 2).mean(0)
            scatter = (
                np.array([totals(common_group, each**2, len(variances)) for each in estimates]) / variances
            )
            scatter += np.einsum("ki,ig->kg", residuals**2, lone_squares) * variances
            scatter[0] *= np.sqrt(1 + np.pi / 8 * _dot(curvature, odds_error) / curvature.sum())
            before, change = change, _log_ratio(scatter, variances / start.variances) * learned
            pace = np.where(change * before > 0, np.minimum(pace * SPEEDUP, FASTEST), 1)
            # A lengthened step never changes τ by more than a factor of e.
            variances = variances * np.exp(change * np.minimum(pace, 1 / abs(change).clip(1 / FASTEST, 1)))
            dispersion = _dispersion(result, expit(odds), weight, odds_error)
    else:
        logger.info("A regression on %d rows was still moving by %.3f at its last round", len(odds), size)
    # The lone columns follow from what is left of the residuals.
    mean = variances[group] * (whole.T @ residuals[0])
    mean[common] = estimates[0]
    information = squared(whole).T @ curvature
    if odds_error is not None:
        overlap = _overlap(variances[group], information, squared(whole).T @ weight, _dot(weight, odds_error))
    variance = 1 / (1 / variances[group] + overlap * information)
    return Posterior(centre + mean, variance, Components(variances, dispersion, overlap))


def _overlap(prior: Floats, information: Floats, use: Floats, error: float) -> float:
    """The γ at which the variances of the rows' effects add up to the squared `error` of the simulations."""

    def excess(overlap: float) -> float:
        return _dot(use, 1 / (1 / prior + overlap * information)) - error

    if excess(1) <= 0:
        return 1
    return MOST_OVERLAP if excess(MOST_OVERLAP) >= 0 else float(brentq(excess, 1, MOST_OVERLAP, rtol=1e-6))


def _split(design: csr_array, group: Ints, groups: int) -> tuple[Ints, Floats]:
    """The columns that several rows have, and for each row and group, Σ x² over the others."""
    uses = np.bincount(design.indices, minlength=len(group))
    # Common columns are added up in one more group, which is dropped.
    target = np.where(uses > 1, groups, group).astype(np.int32)
    parts = design.data**2, target[design.indices], design.indptr
    return np.flatnonzero(uses > 1), csr_array(parts, (design.shape[0], groups + 1)).toarray()[:, :-1]


def _draws(seen: Observations, keys: Keys, common: Ints, simulations: int) -> tuple[Floats, Floats, Floats]:
    """±1 for each common column, and twice for each row.

    The signs come from a hash of what the row or column holds, and not from a generator. Otherwise a new
    order, or a few more rows, would draw everything anew, and so move every τ and everyone's effects.
    """
    design, keys = seen.design, _scrambled(keys)
    content = np.zeros(design.shape[0], np.uint64)
    if simulations:
        running = np.append(np.uint64(0), keys[design.indices].cumsum())
        content = np.diff(running[design.indptr]) + (seen.result > 1 / 2)
        # Equal rows need different signs, so each is told apart by how many like it come before it.
        order = np.lexsort((-seen.weight, seen.result))
        repeats = counted_within(np.unique(content, return_inverse=True)[1][order])
        content[order] = _scrambled(_scrambled(content[order]) + repeats.astype(np.uint64))

    def signs(bits: Keys, first: int) -> Floats:
        places = np.arange(first, first + simulations, dtype=np.uint64)
        return np.where(bits >> places[:, None] & np.uint64(1), 1.0, -1.0)

    return signs(keys[common], 0), signs(content, 0), signs(content, simulations)


def _scrambled(numbers: Keys) -> Keys:
    """The last step of SplitMix64, after which each bit is as good as random."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        numbers = (numbers ^ numbers >> np.uint64(shift)) * np.uint64(factor)
    return numbers


def _log_ratio(scatter: Floats, grown: Floats) -> Floats:
    """The step in ln τ that evens out the two sides. `scatter` is Σ β² / τ, and `grown` is τ / τ₀."""
    pull = START_WEIGHT * np.log(grown)
    real, simulated = scatter[0] - pull.clip(max=0), scatter[1:].mean(0) + pull.clip(0)
    return np.asarray(np.log((real + START_WEIGHT) / (simulated + START_WEIGHT)))


def _dispersion(result: Floats, chance: Floats, weight: Floats, odds_error: Floats) -> float:
    """A result between 0 and 1 varies less than an all-or-nothing one with the same mean, by y (1 − y)."""
    missed = _dot(weight, (result - chance) ** 2 + odds_error * (chance * (1 - chance)) ** 2) + START_WEIGHT
    return missed / (missed + _dot(weight, result * (1 - result)))


def _dot(left: Floats, right: Floats) -> float:
    """Not `@`, whose BLAS threads double the time of a fit on a busy machine."""
    return float(np.einsum("i,i", left, right))


def _times(matrix: csr_array | csc_array, vectors: Floats) -> Floats:
    """One vector at a time, which for so few is quicker than a product of matrices."""
    return np.array([matrix @ vector for vector in vectors]).reshape(len(vectors), matrix.shape[0])


def _solve(
    design: csr_array,
    transposed: csc_array,
    curvature: Floats,
    precision: Floats,
    diagonal: Floats,
    gradients: Floats,
) -> tuple[Floats, Floats]:
    """Each Δ, by preconditioned conjugate gradients, and X Δ, which scipy's solver would not keep."""
    steps, moves = np.zeros_like(gradients), np.zeros((len(gradients), len(curvature)))
    for step, move, residual in zip(steps, moves, gradients.copy(), strict=True):
        direction = residual / diagonal
        # `left` is the squared size of the residual that is left.
        left = first = _dot(residual, direction)
        for _ in range(STEP_ROUNDS):
            if left <= STEP_TOLERANCE**2 * first + 1e-20:
                break
            moved = design @ direction
            curved = transposed @ (curvature * moved) + precision * direction
            length = left / _dot(direction, curved)
            step += length * direction
            move += length * moved
            residual -= length * curved
            scaled = residual / diagonal
            before, left = left, _dot(residual, scaled)
            direction = scaled + left / before * direction
    return steps, moves
