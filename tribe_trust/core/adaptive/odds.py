"""Topics where one answer is right: a weight is the log odds that a vote adds to its answer."""

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.adaptive.ballots import Ballots, normalised, width
from tribe_trust.core.adaptive.weighing import Weights, one_vote
from tribe_trust.core.method import CONTESTED, DECIDED, INSUFFICIENT, Arrays, Conclusion, Frame

ANSWER_PRIOR = 6.0  # votes before a source's record on one answer outweighs its overall accuracy
POOLED = 0.1
HEAVIEST = 2.5
BASE_RATE = 0.85
PATIENCE = 3.0
PATIENCES = 2.0 ** np.arange(-2, 9)
SURE = 0.8
CLOSE = 0.6
ENOUGH = 1.5  # votes


def first_topic(frame: Frame) -> Arrays:
    return {"base": np.zeros(frame.answers), "spill": np.eye(width(frame)), "patience": np.array(PATIENCE)}


def overall_weight(frame: Frame, accuracy: Floats) -> Floats:
    return _bounded(frame, _log_odds(frame, accuracy))


def weights(frame: Frame, accuracy: Floats, totals: Arrays | None = None) -> Floats:
    """By source and answer. A source that says yes to everything earns nothing for its yes."""
    others, accuracy = frame.answers - 1, accuracy[:, None]
    if totals is None or width(frame) == 1:
        return overall_weight(frame, accuracy).repeat(width(frame), 1)
    right, said, true = totals["right"], totals["said"], totals["true"]
    false = true.sum(1, keepdims=True) - true
    found = (right + ANSWER_PRIOR * accuracy) / (true + ANSWER_PRIOR)
    mistaken = ((said - right).clip(0) + ANSWER_PRIOR * (1 - accuracy)) / (false + ANSWER_PRIOR * others)
    return _bounded(frame, POOLED * _log_odds(frame, accuracy) + (1 - POOLED) * np.log(found / mistaken))


def _log_odds(frame: Frame, accuracy: Floats) -> Floats:
    odds: Floats = np.log(accuracy * (frame.answers - 1) / (1 - accuracy))
    return odds


def _bounded(frame: Frame, weight: Floats) -> Floats:
    """Never negative, or a known liar could steer by telling the truth."""
    return np.where(weight > 1e-9, weight.clip(max=HEAVIEST + one_vote(frame) / 2), 0)


def scores(topic: Arrays, tally: Floats) -> Floats:
    """Log odds by answer and proposition."""
    spill, heard = topic["spill"], tally.sum(0).clip(max=1)
    score = (spill.T @ tally if len(spill) > 2 else tally) + topic["base"][:, None] * heard
    # What is common on the topic can tip a vote, but never elect an answer that nobody gave.
    backed = tally > 0
    best = np.where(backed, score, -np.inf).max(0)
    ceiling = np.where(heard > 0, best - heard / 10, 0)
    bounded: Floats = np.where(backed, score, np.minimum(score, ceiling))
    return bounded


def tempered(score: Floats, total: Floats, patience: Floats) -> Floats:
    """People err together, so each further vote tells less."""
    return normalised(score / np.sqrt(1 + total / patience))


def learn_topic(frame: Frame, totals: Arrays) -> Arrays:
    base = totals["base"] + 10
    base /= base.sum()
    learned = {"base": BASE_RATE * np.log(base * frame.answers)}
    if "confusion" in totals:
        # A vote also speaks a little for the answers that are often mistaken for its own.
        others = 1 - np.eye(frame.answers)
        chances = totals["confusion"] + 2 + 4 * (1 - others)
        chances /= chances.sum(0)
        lift = np.log(chances / ((chances * others) @ base / (1 - base))[:, None])
        learned["spill"] = np.where(others, (lift / np.diag(lift).clip(0.5)[:, None]).clip(-1.5, 0.9), 1)
    if "loss" in totals:
        grid = np.log(PATIENCES)
        learned["patience"] = np.exp(normalised(-totals["loss"] - (grid - np.log(PATIENCE)) ** 2 / 4) @ grid)
    return learned


def conclude(frame: Frame, topic: Arrays, ballots: Ballots, weights: Weights) -> Conclusion:
    tally = ballots.tally(weights.weight)
    total = tally.sum(0)
    distribution = tempered(scores(topic, tally), total, topic["patience"])
    lead = tally.max(0)
    close = total - lead > CLOSE * lead
    votes = total / one_vote(frame)
    decided = (distribution.max(0) >= SURE) & (votes >= ENOUGH) & ~close
    divided = (votes >= ENOUGH) & (total - lead > total / 5)
    return Conclusion(
        distribution=distribution.T,
        uncertainty=1 / (1 + votes),
        status=np.where(decided, DECIDED, np.where(divided, CONTESTED, INSUFFICIENT)),
    )
