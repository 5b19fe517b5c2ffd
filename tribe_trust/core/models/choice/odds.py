"""Adds votes up. A vote's weight is the log odds that it adds to its answer:

    weight[a, s] = log P(s says a | a is true) - log P(s says a | it is not), from 0 to that of BEST_ACCURACY
    score[k] = base[k] + Σ over the answers a of tally[a] * lift[a, k]
    P(k) ∝ exp(score[k] / sqrt(1 + total weight / patience))

`lift` lets a vote speak a little for the answers that are often mistaken for its own. The root allows
for people erring together, so that each further vote tells less.
"""

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.arrays.sums import softmax
from tribe_trust.core.constants import BEST_ACCURACY
from tribe_trust.core.models.choice.confusion import ANSWER_PRIOR, Agreement

# How far a stranger is presumed to be from guessing towards always being right.
STRANGER_SKILL = 0.45
# The votes past which further votes tell less, until verdicts choose among the others.
PATIENCE = 1.5
PATIENCES = 2.0 ** np.arange(-2, 9)
# The share of verdicts that are presumed to be mistaken.
WRONG_VERDICTS = 0.01


def one_vote(answers: int) -> float:
    """The unit of caps and thresholds: the weight of a source that is right four times in five."""
    return float(np.log(4 * (answers - 1)))


def stranger_accuracy(answers: int) -> float:
    return 1 / answers + STRANGER_SKILL * (1 - 1 / answers)


def overall_weight(accuracy: Floats | float, answers: int) -> Floats:
    accuracy = np.clip(accuracy, 1 / answers, BEST_ACCURACY)
    return _bounded(np.log(accuracy * (answers - 1) / (1 - accuracy)), answers)


def answer_weights(accuracy: Floats, agreement: Agreement, answers: int) -> Floats:
    """By answer and source. A source that says yes to everything earns nothing for its yes."""
    if len(agreement.said) == 1:
        return overall_weight(accuracy, answers)[None]
    right, true, prior = agreement.right, agreement.true, ANSWER_PRIOR
    found = (right + prior * accuracy) / (true + prior)
    mistaken = ((agreement.said - right).clip(0) + prior * (1 - accuracy)) / (
        true.sum(0) - true + prior * (answers - 1)
    )
    return _bounded(np.log(found / mistaken), answers)


def _bounded(weight: Floats, answers: int) -> Floats:
    heaviest = np.log(BEST_ACCURACY * (answers - 1) / (1 - BEST_ACCURACY))
    return np.where(weight > 1e-9, weight.clip(max=heaviest), 0)


def lift_of(confusion: Floats) -> Floats:
    """From the topic's counts of what was said (rows) when each answer was true (columns)."""
    if len(confusion) < 3:
        return np.eye(len(confusion))
    others = 1 - np.eye(len(confusion))
    counts = confusion + 2 + ANSWER_PRIOR * (1 - others)
    chances = counts / counts.sum(0)
    lift = np.log(chances / ((counts * others).sum(1) / (others @ counts.sum(0)))[:, None])
    # A vote never says as much for another answer as for its own.
    return np.where(others, (lift / np.diag(lift).clip(0.5)[:, None]).clip(-0.9, 0.9), 1)


def scores(tally: Floats, base: Floats, lift: Floats) -> Floats:
    """Log odds by answer and proposition."""
    voiced = tally.sum(0).clip(max=1)
    score: Floats = (lift.T @ tally if len(lift) > 2 else tally) + base[:, None] * voiced
    # What is common on the topic can tip a vote, but never elect an answer that nobody gave.
    backed = tally > 0
    ceiling = np.where(voiced > 0, np.where(backed, score, -np.inf).max(0) - voiced / 10, 0)
    return np.minimum(score, ceiling, out=score, where=~backed)


def tempered(score: Floats, total: Floats, patience: float) -> Floats:
    return softmax(score / np.sqrt(1 + total / one_vote(len(score)) / patience))


def best_patience(losses: Floats) -> float:
    """The posterior mean on a log scale, given the log loss on the verdicts at each of PATIENCES."""
    grid = np.log(PATIENCES)
    return float(np.exp(softmax(-losses - (grid - np.log(PATIENCE)) ** 2 / 4) @ grid))
