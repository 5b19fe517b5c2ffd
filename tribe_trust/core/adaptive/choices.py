"""The rounds of a fit on a topic where one answer is right.

Step 0 learns from verdicts and vouched sources alone. Each later step is one round of expectation
maximisation, beside which two camps take shape until their trial. A conviction sets the ring aside
and starts again from step 0, because all that was learned from a crowd with a ring in it is suspect.
Once, an acquittal may also lead to a new search, inside the larger camp.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array

from tribe_trust.common.columns import Floats
from tribe_trust.core.adaptive import camps, odds, records, trial, weighing
from tribe_trust.core.adaptive.ballots import Ballots, normalised, sums, width
from tribe_trust.core.method import Arrays, Frame, State

TRIAL = 6
LAST = 8
RINGS = 3
LONG_RECORD = 500
# The most standing that agreement alone gives: accounts can farm it by agreeing with each other.
UNVERIFIED = 16.0

conclude = odds.conclude
weights = odds.weights
first_topic = odds.first_topic


def survey(frame: Frame, state: State, ballots: Ballots, weight: Floats, heed: Floats) -> Arrays:
    """`heed` is how much each row can teach about its source."""
    step = int(state.scratch["step"])
    if step == 0:
        totals = _agreement(frame, state, ballots, weight * frame.roster.vouched[ballots.source], heed)
        return totals | camps.survey_start(frame, state, ballots)
    totals = _agreement(frame, state, ballots, weight, heed)
    if step <= TRIAL and state.scratch["rings"] < RINGS:
        leanings, found = camps.survey(frame, state, ballots)
        totals |= leanings | (trial.survey(frame, state, ballots, found.pull) if step == TRIAL else {})
    if step == LAST:
        totals["loss"] = _losses(frame, state, ballots, weight, heed)
    return totals


def _emphasis(votes: Floats) -> Floats:
    """A crowd's errors do not average out, so on a long record verdicts count for still more."""
    return (1 + votes / LONG_RECORD).clip(max=10)


def _agreement(frame: Frame, state: State, ballots: Ballots, weight: Floats, heed: Floats) -> Arrays:
    size, columns, source, where = len(frame.roster), width(frame), ballots.source, ballots.proposition
    tally = ballots.tally(weight)
    belief = normalised(odds.scores(state.topic, tally)) * (~ballots.settled & tally.any(0))
    known = belief.any(0)
    belief[ballots.truth[ballots.settled], ballots.settled] = 1
    heed = heed * (records.VERDICT * ballots.firmness + known)[where]
    judged = ballots.judged
    upheld = sums(source[judged], heed[judged] * ballots.hit, size)
    heed[judged] *= _emphasis(state.scratch["votes"][source[judged]])
    if frame.roster.vouched.any():
        # No crowd can wear down a vouched source's record. Only verdicts can.
        heed *= ~frame.roster.vouched[source] | ballots.settled[where]
    slot = source * columns + ballots.answer if columns > 1 else source
    right = heed * belief.ravel()[ballots.cell]
    totals = {
        "right": sums(slot, right, size * columns).reshape(size, columns),
        "said": sums(slot, heed, size * columns).reshape(size, columns),
        "upheld": upheld,
        "base": belief @ ballots.voted,
    }
    if columns > 1:
        totals["true"] = csc_array((heed, source, ballots.starts), (size, ballots.size)) @ belief.T
    if columns > 2:
        heard = (2 * state.sources["weight"].mean(1)).clip(max=1) * camps.voices(frame, state)
        totals["confusion"] = ballots.tally(heard[source] * ballots.strength) @ belief.T
    return totals


def _losses(frame: Frame, state: State, ballots: Ballots, weight: Floats, heed: Floats) -> Floats:
    """The log loss on verdicts at each patience, each verdict taken out of the records that it shaped."""
    rows, settled = ballots.judged, ballots.settled
    source, where = ballots.source[rows], ballots.proposition[rows]
    accuracy = state.sources["accuracy"][source]
    evidence = state.sources["evidence"][source] + records.OWN_PRIOR
    own = records.VERDICT * ballots.firmness[where] * heed[rows] * _emphasis(state.scratch["votes"][source])
    rest = (accuracy * evidence - own * ballots.hit) / (evidence - own).clip(1)
    before, after = (odds.overall_weight(frame, part.clip(1e-6, 1 - 1e-6)) for part in (accuracy, rest))
    fair = np.zeros(len(ballots))
    fair[rows] = weight[rows] * ((after + 0.1) / (before + 0.1)).clip(max=2)
    tally = ballots.tally(fair)[:, settled]
    score, total = odds.scores(state.topic, tally), tally.sum(0)
    truth = ballots.truth[settled], np.arange(len(total))
    chances = np.array([odds.tempered(score, total, patience)[truth] for patience in odds.PATIENCES])
    loss: Floats = -np.log(chances + 0.002) @ ballots.firmness[settled]
    return loss


def is_last(state: State) -> bool:
    return bool(state.scratch["step"] == LAST)


def update(frame: Frame, state: State, totals: Arrays) -> State:
    scratch, step = state.scratch, int(state.scratch["step"])
    if step == 0:
        scratch = scratch | camps.start(scratch, totals)
    elif "pull" in totals:
        scratch = scratch | camps.advance(frame, state, totals)
    if "lost" in totals:
        if conviction := trial.convict(frame, state, totals):
            return _without_ring(frame, state, scratch, totals["pull"], conviction)
        if "searched" not in scratch and (camp := trial.distraction(totals)) is not None:
            rest = 1.0 - camps.core(scratch, totals["pull"], camp)
            return replace(state, scratch=scratch | {"searched": rest, "step": np.array(-1)})

    right, said = totals["right"].sum(1), totals["said"].sum(1)
    agreed = right - totals["upheld"] * _emphasis(scratch["votes"])
    if step == 0:
        # Before anything is concluded, a source's votes stand in for its agreements.
        agreed = records.presumed(frame) * scratch["votes"]
    earned = totals["upheld"] + (agreed * scratch["maturity"]).clip(max=UNVERIFIED)
    rows, topic = records.learn(frame, state, right, said, earned)
    own = (scratch["own"] * (1 - scratch["turned"]) * ~frame.roster.anonymous)[:, None]
    counts: Arrays = {name: totals[name] * own for name in ("right", "said", "true") if name in totals}
    rows["weight"] = odds.weights(frame, rows["accuracy"], counts if step else None)
    if step:
        topic |= odds.learn_topic(frame, totals) | weighing.learn_topic(state, totals)
    return State(sources=state.sources | rows, topic=state.topic | topic, scratch=scratch)


def _without_ring(
    frame: Frame, state: State, scratch: Arrays, pull: Floats, found: trial.Conviction
) -> State:
    side, number = 2 * found.camp - 1, int(scratch["rings"]) + 1
    doubt = camps.membership(scratch, pull, found.camp) * ~frame.roster.vouched
    # Doubt costs weight. To be named as a member, a source's own votes must have followed the ring.
    named = (doubt == 1) & (side * pull > 1) & (scratch["loyalty"] > 0.9) & ~frame.roster.banned
    ring, member = state.sources["ring"], state.sources["member"]
    topic = state.topic | records.first_topic(frame) | odds.first_topic(frame)
    rows = records.newcomers(frame, topic) | {
        "share": state.sources["share"],
        "ring": ring + (1 - ring) * doubt,
        "member": np.where(named & (member == 0), number, member),
    }
    rows["weight"] = odds.weights(frame, rows["accuracy"])
    topic["ring_votes"] = state.topic["ring_votes"] * (not found.by_verdicts)
    evidence = {f"ring{number}_{name}": np.array(value) for name, value in found.evidence.items()}
    if "searched" in scratch:
        scratch = scratch | {"searched": np.ones(len(ring))}
    return State(
        sources=rows,
        topic=topic,
        scratch=scratch | evidence | {"step": np.array(-1), "rings": np.array(number)},
    )
