"""Topics on a scale: a weighted mean, drawn towards the topic's own.

Honest people differ here, so disagreeing with other sources costs nothing. Only verdicts change a
source's weight, and standing comes from activity.
"""

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.adaptive import records, weighing
from tribe_trust.core.adaptive.ballots import Ballots, normalised, ratio, sums
from tribe_trust.core.method import CONTESTED, DECIDED, INSUFFICIENT, Arrays, Conclusion, Frame, State

LAST = 3
VERDICT = 2.0
EXTREME = 0.1  # ratings within this share of either end
RARE = 0.25
PILE = 0.7
PULLS = 2.0 ** np.arange(-2, 4, 0.5)
NOISE = 0.25**2  # the presumed variance of ratings about their mean, in shares of the scale
COVERAGE = 1.645  # a 90% interval
NARROW, DIVIDED = 0.15, 0.35


def first_topic(frame: Frame) -> Arrays:
    return {"mean": np.array(0.5), "noise": np.array(NOISE), "pull": np.full(2, PULLS[0]), "ends": np.ones(2)}


def weights(frame: Frame, accuracy: Floats) -> Floats:
    floor = records.chance(frame)
    return ((accuracy - floor) / (records.presumed(frame) - floor)).clip(0)[:, None]


def _moments(ballots: Ballots, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """Each proposition's weight, mean and sum of squares about it."""
    total = ballots.total(weight)
    mean = ratio(ballots.total(weight * ballots.value), total)
    return total, mean, ballots.total(weight * (ballots.value - mean[ballots.proposition]) ** 2)


def survey(frame: Frame, state: State, ballots: Ballots, weight: Floats, heed: Floats) -> Arrays:
    size, source, where, judged = len(frame.roster), ballots.source, ballots.proposition, ballots.judged
    allowed = ~frame.roster.banned[source]
    voters = ballots.total(allowed)
    ends, piling = np.zeros(2), np.zeros(len(ballots), bool)
    for end, extreme in enumerate((ballots.value <= EXTREME + 1e-9, ballots.value >= 1 - EXTREME - 1e-9)):
        count = ballots.total(extreme & allowed)
        ends[end] = ratio(count, voters).sum()
        # Piling on with a rating that is rare here earns no standing, or bombers would earn it by bombing.
        if state.topic["ends"][end] < RARE:
            piling |= extreme & ((count >= weighing.BURST_SIZE) & (count > voters * PILE))[where]
    total, mean, squares = _moments(ballots, weight)
    known = total / (total + 2)
    return {
        "loss": _losses(state, ballots, weight, total, mean) if is_last(state) else np.zeros((len(PULLS), 2)),
        "right": sums(source[judged], VERDICT * heed[judged] * ballots.hit, size),
        "said": sums(source[judged], VERDICT * heed[judged], size),
        "earned": sums(source, heed * ~piling, size),
        "ends": ends,
        "noise": np.array([squares.sum(), (total - ratio(ballots.total(weight**2), total)).sum()]),
        "means": np.array([known.sum(), known @ mean]),
    }


def _losses(state: State, ballots: Ballots, weight: Floats, total: Floats, mean: Floats) -> Floats:
    """How well each pull predicts a rating from the others, below and above the topic's mean."""
    where, centre = ballots.proposition, state.topic["mean"]
    others = (total[where] - weight).clip(0)
    actual = ballots.value - centre
    lead = (total * (mean - centre))[where] - weight * actual
    sides = weight * np.stack([lead <= 0, lead > 0])
    return np.array([sides @ (lead / (others + pull) - actual) ** 2 for pull in PULLS])


def is_last(state: State) -> bool:
    return bool(state.scratch["step"] == LAST)


def update(frame: Frame, state: State, totals: Arrays) -> State:
    earned = totals["earned"] * state.scratch["maturity"] + totals["right"]
    rows, topic = records.learn(frame, state, totals["right"], totals["said"], earned)
    rows["weight"] = weights(frame, rows["accuracy"])
    squares, freedom = totals["noise"]
    noise = (squares + 3 * NOISE) / (freedom + 3)
    known, level = totals["means"]
    grid = np.log(PULLS)
    fit = normalised(-totals["loss"] / (2 * noise) - grid[:, None] ** 2 / 2)
    topic |= weighing.learn_topic(state, totals) | {
        "mean": ratio(level, known, 0.5),
        "noise": np.array(noise),
        "pull": np.exp(grid @ fit),
        "ends": totals["ends"] / max(totals["presence"].sum(), 1),
    }
    return State(sources=state.sources | rows, topic=state.topic | topic, scratch=state.scratch)


def conclude(frame: Frame, topic: Arrays, ballots: Ballots, weights: weighing.Weights) -> Conclusion:
    total, mean, squares = _moments(ballots, weights.weight)
    pull = np.where(mean > topic["mean"], topic["pull"][1], topic["pull"][0])
    score = ((total * mean + pull * topic["mean"]) / (total + pull)).clip(0, 1)
    variance = (squares + 4 * topic["noise"]) / ((total - 1).clip(0) + 4)
    margin = COVERAGE * np.sqrt(variance / (total + pull))
    divided = (total >= 3) & (ratio(squares, total) > DIVIDED**2)
    decided = (margin <= NARROW) & (total >= 2)
    return Conclusion(
        distribution=np.stack([score, 1 - score], 1),
        uncertainty=1 / (1 + total),
        status=np.where(divided, CONTESTED, np.where(decided, DECIDED, INSUFFICIENT)),
        interval=np.stack([score, score - margin, score + margin], 1).clip(0, 1),
    )
