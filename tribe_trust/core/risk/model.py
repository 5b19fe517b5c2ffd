"""Risk is a Bayesian logistic regression on the accounts that moderators have found fake or genuine.

    logit(risk) = intercept + Σ slope * sign
    a family's slopes ~ Normal(their presumed values, the family's variance * (I + their correlations) / 2)

With few decisions, useless signs cost accuracy. So the regression is fitted with every choice of families,
and the fits are averaged by their evidence. Moderators check few accounts that are not suspect, so the
unchecked together count as a few more decisions, at the BASE_RATE.

Each decision is then predicted from the others. Risk takes weight only as far as that beats a constant:

    influence = how far the log likelihood that it gains has come through the range PROVING
    discount = influence * how far the risk has come through the range DISCOUNTED
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, xlogy

from tribe_trust.common.columns import Bools, Floats, Ints
from tribe_trust.core.arrays.regression import Regression, logistic
from tribe_trust.core.arrays.sums import dot, product, softmax
from tribe_trust.core.constants import FALSE_ALARM
from tribe_trust.core.degrees import between
from tribe_trust.core.model import Arrays, RiskReport
from tribe_trust.core.risk.signs import CONDUCT, FINDINGS, MARKS, NEIGHBOURS, PROFILE, Sign, Signs

BASE_RATE = 0.05
INTERCEPT_VARIANCE = 4.0
VARIANCES = {CONDUCT: 0.15, NEIGHBOURS: 0.15, PROFILE: 0.3, MARKS: 0.3, FINDINGS: 1.0}
# The odds beforehand that a family says anything on a site. The findings are always kept.
FAMILY_ODDS = 0.15
# What the unchecked accounts count for, in decisions, and how many stand in for them.
UNCHECKED_WORTH, UNCHECKED_SAMPLE = 3.0, 200
PROVING = -np.log(FALSE_ALARM) * np.array([1, 3])
DISCOUNTED = 0.15, 0.7
# A sign is given as a reason if it adds these log odds, and is among the strongest few.
TELLING, REASONS_GIVEN = 0.25, 3


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """`columns` are for the table of sources, and `discount` is the share of each one's weight to take."""

    columns: Arrays
    discount: Floats
    report: RiskReport


class Learned(NamedTuple):
    """`held_out` has each decision's log odds, as the others predict it."""

    slopes: Floats
    covariance: Floats
    held_out: Floats


def assess(measured: Signs) -> Assessment:
    roster, present = measured.survey.roster, measured.present
    decided = (roster.fake | roster.above_suspicion & ~roster.banned) & present
    signs = measured.all(decided=bool(decided.any()))
    values = np.array([np.ones(len(roster)), *(sign.value for sign in signs)])
    presumed = np.array([logit(BASE_RATE), *(sign.presumed for sign in signs)])
    learned = Learned(presumed, np.eye(len(values)), np.empty(0))
    if decided.any():
        learned = _learn(signs, values, presumed, decided, measured)

    terms = learned.slopes[:, None] * values
    odds = terms.sum(0)
    borrowed = sum(terms[place] for place, sign in enumerate(signs, 1) if sign.name == "elsewhere")
    risk, own = np.where(roster.fake, 1, expit(odds) * ~roster.above_suspicion), odds - borrowed
    # Other topics learn from this, so it must not give a decision away.
    own[decided] += learned.held_out - odds[decided]
    importance = np.sqrt(dot(np.square(terms[1:]), present) / max(present.sum(), 1))
    report = _report(signs, importance, learned.held_out, roster.fake[decided])
    # A decision takes a fake's opinions away, and teaches most where the model is least sure.
    doubt = (product(learned.covariance, values) * values).sum(0)
    worth = risk * np.log1p(measured.count) + risk * (1 - risk) * doubt / (1 + doubt)
    return Assessment(
        columns={
            "risk": risk,
            "own_risk": expit(own),
            "worth_checking": worth * (present & ~roster.banned & ~roster.anonymous),
            **_reasons(terms[1:], values[1:]),
        },
        discount=report.influence * between(risk, *DISCOUNTED) * ~roster.banned,
        report=report,
    )


def _learn(signs: list[Sign], values: Floats, presumed: Floats, decided: Bools, measured: Signs) -> Learned:
    family, count = np.array(["", *(sign.family for sign in signs)]), int(decided.sum())
    unchecked = _sample(values, measured.count * ~decided)
    cases = np.append(np.flatnonzero(decided), unchecked)
    outcome = np.where(decided, measured.survey.roster.fake, BASE_RATE)[cases]
    weight = np.where(decided, 1, UNCHECKED_WORTH / UNCHECKED_SAMPLE)[cases]
    # In these coordinates, the slopes are independent beforehand.
    root = _prior_root(values[:, measured.present], family[:, None] == family)
    features, mean = product(root.T, values[:, cases]), np.linalg.solve(root, presumed).astype(float)
    variance = np.array([INTERCEPT_VARIANCE, *(VARIANCES[sign.family] for sign in signs)])

    optional, fits, evidence = sorted({sign.family for sign in signs} - {FINDINGS}), [], []
    for size in range(len(optional) + 1):
        for chosen in combinations(optional, size):
            used = np.isin(family, ["", FINDINGS, *chosen])
            fit, back = logistic(features[used], outcome, weight, mean[used], variance[used]), root[:, used]
            held_out = _held_out(fit, features[used, :count], outcome[:count])
            fits.append(Learned(back @ fit.slopes, back @ fit.covariance @ back.T, held_out))
            evidence.append(fit.evidence + size * np.log(FAMILY_ODDS))
    belief = softmax(np.array(evidence))
    return Learned(*(np.tensordot(belief, part, 1) for part in zip(*fits, strict=True)))


def _sample(values: Floats, opinions: Floats) -> Ints:
    """Sources in proportion to their opinions. They are lined up by their signs, so names do not matter."""
    line = np.argsort(dot(values.T, np.cos(np.arange(len(values)))))
    running = opinions[line].cumsum()
    marks = running[-1] * (np.arange(UNCHECKED_SAMPLE) + 0.5) / UNCHECKED_SAMPLE
    sample: Ints = line[running.searchsorted(marks[marks > 0])]
    return sample


def _prior_root(values: Floats, related: Bools) -> Floats:
    """The square root of (I + the correlations within each family) / 2."""
    products = product(values, values.T)
    spread = np.sqrt(np.diag(products)).clip(1e-9)
    correlation = products / np.outer(spread, spread) * related
    return np.linalg.cholesky((np.eye(len(values)) + correlation) / 2).astype(float)


def _held_out(fit: Regression, features: Floats, outcome: Floats) -> Floats:
    """Each case's log odds, after one Newton step away from its own outcome."""
    odds, leverage = dot(features.T, fit.slopes), (product(fit.covariance, features) * features).sum(0)
    chance = expit(odds)
    held_out: Floats = odds + leverage * (chance - outcome) / (1 - leverage * chance * (1 - chance))
    return held_out


def _report(signs: list[Sign], importance: Floats, held_out: Floats, fake: Bools) -> RiskReport:
    misordered, skill, influence = None, None, 0.0
    if fake.any() and not fake.all():
        genuine, share = np.sort(held_out[~fake]), fake.mean()
        below = np.mean([genuine.searchsorted(held_out[fake]), genuine.searchsorted(held_out[fake], "right")])
        misordered = float(1 - below / len(genuine))
        skill = float(1 - np.mean((expit(held_out) - fake) ** 2) / fake.var())
        likelihood = -np.logaddexp(0, np.where(fake, -held_out, held_out)).sum()
        of_a_constant = len(fake) * (xlogy(share, share) + xlogy(1 - share, 1 - share))
        influence = float(between(likelihood - of_a_constant, *PROVING))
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
    rows = np.flatnonzero((terms > TELLING).any(0))
    strongest = np.argsort(-terms[:, rows], axis=0, kind="stable")[:REASONS_GIVEN]
    found = np.zeros((REASONS_GIVEN, terms.shape[1]), np.intp)
    telling = terms[strongest, rows] > TELLING
    found[: len(strongest), rows] = (strongest + 1) * np.sign(values[strongest, rows]) * telling
    return {f"sign_{number}": signs for number, signs in enumerate(found, 1)}
