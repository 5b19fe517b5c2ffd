"""Other ways to fuse opinions, to compare ours with: the TRIBE paper's four, and what sites use.

An estimator learns from `past` and gives a distribution for each proposition of `asked`.
The evidence-based ones count a plain vote or a rating as one piece of evidence. None knows of bans.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import betainc

from tribe_trust.common.columns import Floats
from tribe_trust.core.facts import PRIOR_WEIGHT, Facts
from tribe_trust.core.kinds import Kind
from tribe_trust.core.methods import Method
from tribe_trust.core.paper.operators import Batch, fuse_batch
from tribe_trust.core.paper.tribe import Tribe, discounted, expectation

Estimator = Callable[[Kind, Facts, Facts], Floats]

BRS_QUANTILE = 0.01
PRIOR_WEIGHTS = np.geomspace(0.125, 256, 23)  # that the Bayesian mean chooses from
# Equation 5. TRAVOS counts any opinion on the verdict's side as an agreement.
NEUTRAL = Tribe(prior_trust=0.5)
SIDES = Tribe(prior_trust=0.5, delta_positive=0.4999, delta_negative=0.5001)


def estimator_of(method: Method) -> Estimator:
    def estimate(kind: Kind, past: Facts, asked: Facts) -> Floats:
        model = kind.model(method)
        return model.conclude(asked, model.fit(past).state, explain=False).distribution

    return estimate


def _pair(first: Floats) -> Floats:
    return np.stack([first, 1 - first], axis=1)


def _trust(ledger: Tribe, kind: Kind, past: Facts, asked: Facts) -> Floats:
    trust: Floats = kind.model(ledger).fit(past).sources["trust"]
    return trust[asked.opinions.source]


def _evidence(kind: Kind, asked: Facts) -> tuple[Batch, Floats]:
    """The opinions, and their evidence in the shape of their belief (equation 2)."""
    batch = discounted(asked.opinions, np.ones(len(asked.opinions)), asked.propositions, kind.width)
    divisor = np.where(batch.uncertainty > 0, batch.uncertainty / PRIOR_WEIGHT, 1)
    return batch, batch.belief / divisor[:, None]


def _expected(batch: Batch, evidence: Floats, prior: float = PRIOR_WEIGHT) -> Floats:
    """Equations 8 and 3."""
    counts = batch.total_by_answer(evidence) + prior / batch.answers
    shares: Floats = counts / counts.sum(1, keepdims=True)
    return shares


def consensus(kind: Kind, past: Facts, asked: Facts) -> Floats:
    return _expected(*_evidence(kind, asked))


def discounting(kind: Kind, past: Facts, asked: Facts) -> Floats:
    trust = _trust(NEUTRAL, kind, past, asked)
    belief, uncertainty = fuse_batch(discounted(asked.opinions, trust, asked.propositions, kind.width))
    return belief + uncertainty[:, None] / kind.width


def brs(kind: Kind, past: Facts, asked: Facts) -> Floats:
    """Iterated filtering (Whitby et al. 2005): drops opinions under which the consensus is implausible."""
    batch, evidence = _evidence(kind, asked)
    favour = evidence + PRIOR_WEIGHT / kind.width
    against = evidence.sum(1, keepdims=True) + PRIOR_WEIGHT - favour
    answer = np.broadcast_to(batch.answer, evidence.shape)
    result = _expected(batch, evidence)
    rows = np.arange(len(evidence))
    while len(rows):
        proposition = batch.proposition[rows]
        # With two columns, the second repeats the first one's test.
        below = betainc(favour[rows, 0], against[rows, 0], result[proposition, answer[rows, 0]])
        unfair = np.minimum(below, 1 - below) < BRS_QUANTILE
        changed = np.bincount(proposition[unfair], minlength=batch.propositions) > 0
        rows = rows[changed[proposition] & ~unfair]
        fair = replace(batch, proposition=batch.proposition[rows], answer=answer[rows])
        result[changed] = _expected(fair, evidence[rows])[changed]
    return result


def travos(kind: Kind, past: Facts, asked: Facts) -> Floats:
    """Moves each opinion's mean and deviation towards ignorance by its distrust (Teacy et al. 2006)."""
    batch, evidence = _evidence(kind, asked)
    trust, even = _trust(SIDES, kind, past, asked)[:, None], 1 / kind.width

    def deviation(mean: Floats | float, strength: Floats | float) -> Floats:
        return np.asarray(np.sqrt(mean * (1 - mean) / (strength + 1)))

    strength = evidence.sum(1, keepdims=True) + PRIOR_WEIGHT
    mean = (evidence + PRIOR_WEIGHT * even) / strength
    spread = trust * deviation(mean, strength) + (1 - trust) * deviation(even, PRIOR_WEIGHT)
    mean = trust * mean + (1 - trust) * even
    strength = mean * (1 - mean) / spread**2 - 1
    return _expected(batch, (mean * strength - PRIOR_WEIGHT * even).clip(0))


def majority(kind: Kind, past: Facts, asked: Facts) -> Floats:
    """Each source has one vote, for the answer that it believes in most."""
    batch, _ = _evidence(kind, asked)
    return _expected(batch, (batch.belief == batch.belief.max(1, keepdims=True)) * 1.0, prior=1e-12)


def _totals(facts: Facts) -> tuple[Floats, Floats]:
    opinions, size = facts.opinions, facts.propositions
    sums = np.bincount(opinions.proposition, expectation(opinions), size)
    return sums.astype(float), np.bincount(opinions.proposition, minlength=size).astype(float)


def mean(kind: Kind, past: Facts, asked: Facts) -> Floats:
    sums, counts = _totals(asked)
    return _pair(np.where(counts > 0, sums / counts.clip(1), 0.5))


def bayesian_mean(kind: Kind, past: Facts, asked: Facts) -> Floats:
    """Shrinks towards the mean of all ratings, by the weight that best predicts left-out past ratings."""
    ratings, (sums, counts) = expectation(past.opinions), _totals(past)
    centre = ratings.mean() if len(ratings) else 0.5
    others, rest = sums[past.opinions.proposition] - ratings, counts[past.opinions.proposition] - 1
    weight = min(PRIOR_WEIGHTS, key=lambda w: (((others + w * centre) / (rest + w) - ratings) ** 2).sum())
    sums, counts = _totals(asked)
    return _pair((sums + weight * centre) / (counts + weight))


def usual_share(kind: Kind, past: Facts, asked: Facts) -> Floats:
    """Of the cases that were upheld."""
    share = (expectation(past.verdicts).sum() + 1) / (len(past.verdicts) + 2)
    return _pair(np.full(asked.propositions, share))


def report_count(kind: Kind, past: Facts, asked: Facts) -> Floats:
    """The share that was upheld of the cases with as many reports."""
    then = np.bincount(past.judged.proposition, minlength=past.propositions)[past.verdicts.proposition]
    now = np.bincount(asked.opinions.proposition, minlength=asked.propositions)
    upheld, cases = (np.bincount(then, x, now.max() + 1)[now] for x in (expectation(past.verdicts), None))
    return _pair((upheld + 2 * usual_share(kind, past, asked)[:, 0]) / (cases + 2))


def best_record(kind: Kind, past: Facts, asked: Facts) -> Floats:
    """The share of upheld reports of a case's best reporter, as forum software keeps it."""
    judged, size, best = past.judged, len(past.roster), np.zeros(asked.propositions)
    upheld = expectation(past.verdicts)[np.searchsorted(past.verdicts.proposition, judged.proposition)]
    usual = (upheld.sum() + 1) / (len(upheld) + 2)
    record = (np.bincount(judged.source, upheld, size) + 2 * usual) / (
        np.bincount(judged.source, None, size) + 2
    )
    np.maximum.at(best, asked.opinions.proposition, record[asked.opinions.source])
    return _pair(best)


PAPER: dict[str, Estimator] = {
    "consensus": consensus,
    "discounting": discounting,
    "brs": brs,
    "travos": travos,
}
BASELINES: dict[str, Estimator] = PAPER | {
    "majority": majority,
    "mean": mean,
    "bayesian mean": bayesian_mean,
    "usual share": usual_share,
    "report count": report_count,
    "best record": best_record,
}
