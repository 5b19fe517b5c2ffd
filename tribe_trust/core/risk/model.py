"""Risk is a Bayesian logistic regression on the accounts that moderators have found fake or genuine.

    logit(risk) = intercept + Σ slope * sign
    a family's slopes ~ Normal(their presumed values, the family's variance * (I + their correlations) / 2)

Each family's variance is the likeliest given the decisions (MacKay's evidence framework), so one that says
nothing on this site fades away. Moderators check few accounts that are not suspect, so the unchecked
together count as a few more decisions, at the BASE_RATE.

Each decision is then predicted from the others. Risk takes weight only as far as that beats a constant:

    discount = influence * (0 at a risk of 0.3, up to 1 at 0.8)
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit, xlogy

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.arrays.regression import Regression, logistic
from tribe_trust.core.arrays.sums import sums
from tribe_trust.core.degrees import between, beyond_chance
from tribe_trust.core.model import Arrays, RiskReport
from tribe_trust.core.risk.signs import FAMILIES, FINDINGS, MARKS, Sign, Signs

BASE_RATE = 0.05
INTERCEPT_VARIANCE = 4.0
# What the unchecked accounts count for, in decisions, and how many stand in for them.
UNCHECKED_WORTH, UNCHECKED_SAMPLE = 3.0, 200
# A family's variance starts here, and this start is worth so much of one well-measured slope.
START_VARIANCE, START_WORTH = 0.05, 0.3
ROUNDS = 8
DISCOUNTED = 0.3, 0.8
# A sign is given as a reason if it adds these log odds, and is among the strongest few.
TELLING, REASONS_GIVEN = 0.25, 3


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """`columns` are for the table of sources, and `discount` is the share of each one's weight to take."""

    columns: Arrays
    discount: Floats
    report: RiskReport = field(default_factory=RiskReport)


def assess(measured: Signs, say: Floats) -> Assessment:
    """`say` is the weight of all of each source's opinions."""
    roster = measured.survey.roster
    decided = (roster.fake | roster.above_suspicion & ~roster.banned) & measured.present
    signs = measured.all(decided=bool(decided.any()))
    values = np.array([np.ones(len(roster)), *(sign.value for sign in signs)])
    slopes = np.array([logit(BASE_RATE), *(sign.presumed for sign in signs)])
    doubt, held_out, fake = np.ones(len(roster)), np.empty(0), roster.fake[decided]
    if decided.any():
        fitted, held_out = _learn(signs, values, slopes, decided, roster.fake, measured.present)
        slopes, doubt = fitted.slopes, ((fitted.covariance @ values) * values).sum(0)
    terms = slopes[:, None] * values
    odds = terms.sum(0)
    borrowed = sum(terms[place] for place, sign in enumerate(signs, 1) if sign.name == "elsewhere")
    risk, own_risk = (
        np.where(roster.fake, 1, np.where(roster.above_suspicion, 0, expit(each)))
        for each in (odds, odds - borrowed)
    )
    report = _report(
        signs, terms[1:, measured.present].std(1) if measured.present.any() else slopes[1:], held_out, fake
    )
    # A decision takes a fake's say away, and teaches most where the model is least sure.
    worth = risk * np.log1p(say) + risk * (1 - risk) * doubt / (1 + doubt)
    return Assessment(
        columns={
            "risk": risk,
            "own_risk": own_risk,
            "worth_checking": worth * (measured.present & ~roster.banned & ~roster.anonymous),
            **_reasons(terms[1:], values[1:]),
        },
        discount=report.influence * between(risk, *DISCOUNTED) * ~roster.banned,
        report=report,
    )


def _learn(
    signs: list[Sign], values: Floats, presumed: Floats, decided: Bools, fake: Bools, present: Bools
) -> tuple[Regression, Floats]:
    """The regression, and each decision's log odds as the others predict it."""
    family = np.array([0, *(1 + FAMILIES.index(sign.family) for sign in signs)])
    root = _prior_root(values[:, present], family)
    unchecked = np.flatnonzero(present & ~decided)
    unchecked = unchecked[np.argsort(np.cos(np.arange(len(values))) @ values[:, unchecked])]
    unchecked = unchecked[:: 1 + len(unchecked) // UNCHECKED_SAMPLE]
    cases, count = np.append(np.flatnonzero(decided), unchecked), int(decided.sum())
    outcome = np.where(decided, fake, BASE_RATE)[cases]
    weight = np.where(decided, 1, UNCHECKED_WORTH / max(len(unchecked), 1))[cases]

    # In these coordinates, the slopes are independent beforehand.
    features, mean = root.T @ values[:, cases], np.linalg.solve(root, presumed).astype(float)
    start = np.where(np.isin(FAMILIES, (FINDINGS, MARKS)), 1.0, START_VARIANCE)
    variance, slopes = np.append(INTERCEPT_VARIANCE, start), mean
    for _ in range(ROUNDS):
        fitted = logistic(features, outcome, weight, mean, variance[family], start=slopes)
        slopes, measured = fitted.slopes, 1 - np.diag(fitted.covariance) / variance[family]
        moved, measured = (sums(family, each, len(variance))[1:] for each in ((slopes - mean) ** 2, measured))
        variance[1:] = (moved + START_WORTH * start) / (measured + START_WORTH)

    # One Newton step back from each decision (Rad and Maleki 2020).
    features, odds = features[:, :count], slopes @ features[:, :count]
    chance, leverage = expit(odds), ((fitted.covariance @ features) * features).sum(0)
    held_out = odds + leverage * (chance - outcome[:count]) / (1 - leverage * chance * (1 - chance))
    return Regression(root @ slopes, root @ fitted.covariance @ root.T, fitted.converged), held_out


def _prior_root(values: Floats, family: Ints) -> Floats:
    """The square root of (I + the correlations within each family) / 2."""
    products = values @ values.T
    spread = np.sqrt(np.diag(products)).clip(1e-9)
    correlation = products / np.outer(spread, spread) * (family[:, None] == family)
    return np.linalg.cholesky((np.eye(len(family)) + correlation) / 2).astype(float)


def _report(signs: list[Sign], importance: Floats, held_out: Floats, fake: Bools) -> RiskReport:
    misordered, skill, influence = None, None, 0.0
    if fake.any() and not fake.all():
        genuine, share, chance = np.sort(held_out[~fake]), fake.mean(), expit(held_out)
        below = np.mean([np.searchsorted(genuine, held_out[fake], side) for side in ("left", "right")])
        misordered = float(1 - below / len(genuine))
        skill = float(1 - np.mean((chance - fake) ** 2) / fake.var())
        gain = -np.logaddexp(0, np.where(fake, -held_out, held_out)).sum()
        gain -= len(fake) * (xlogy(share, share) + xlogy(1 - share, 1 - share))
        influence = float(beyond_chance(gain))
    return RiskReport(
        fake=int(fake.sum()),
        genuine=int((~fake).sum()),
        misordered=misordered,
        skill=skill,
        influence=influence,
        signs=[(sign.family, sign.name, sign.detail) for sign in signs],
        importance=importance.round(4).tolist(),
    )


def _reasons(terms: Floats, values: Floats) -> Arrays:
    """The signs that add most, numbered from 1 and negative where a sign is low. 0 is none."""
    terms, sources = np.vstack([np.full(terms.shape[1], TELLING), terms]), np.arange(terms.shape[1])
    direction, found = np.sign(np.vstack([terms[:1], values])).astype(np.intp), {}
    for number in range(1, REASONS_GIVEN + 1):
        strongest = terms.argmax(0)
        found[f"sign_{number}"] = strongest * direction[strongest, sources]
        terms[strongest, sources] = np.where(strongest, 0, TELLING)
    return found
