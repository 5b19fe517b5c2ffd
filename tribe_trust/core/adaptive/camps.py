"""Splits the sources into two camps, one of which may be a ring.

Each camp has its own line on every proposition, and the two lines differ on some share of them. A source
leans to the camp whose line it follows there. This is belief propagation, in time linear in the votes:
no pair of sources is ever compared.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.adaptive.ballots import Ballots, normalised, ratio, sums
from tribe_trust.core.adaptive.census import by_cohort
from tribe_trust.core.method import Arrays, Frame, State

LOYALTY = 0.65  # how often a member follows its camp's line, rather than voting at random
FOOLED = 20  # how much more it tells to have sided with a crowd that a verdict overruled
BYSTANDER = 0.4
LEAST_DISCORD = 0.15


class Split(NamedTuple):
    pull: Floats  # by vote: the log odds that its source is in the second camp
    loyal: Floats  # by vote: the chance that it follows its own camp's line
    disputed: Floats  # by proposition: the chance that the lines differ
    lines: tuple[Floats, Floats]


def voices(frame: Frame, state: State) -> Floats:
    """How much each source counts in a head count."""
    voice: Floats = state.sources["share"] * (1 - state.sources["ring"]) * ~frame.roster.banned
    return voice


def searched(frame: Frame, state: State) -> Floats:
    """The voices that take part in this search."""
    voice: Floats = voices(frame, state) * state.scratch.get("searched", 1)
    return voice


def survey_start(frame: Frame, state: State, ballots: Ballots) -> Arrays:
    """How much more than others each source sides with the crowd. A ring that does harm is the crowd."""
    tally = ballots.tally(searched(frame, state)[ballots.source] * ballots.strength)
    shares = ratio(tally, tally.sum(0))
    fooled = ballots.firmness * (ballots.at_verdict(shares) < shares.max(0) - 1e-9)
    excess = (shares - (shares**2).sum(0)) * (1 + FOOLED * fooled)
    conformity = excess.ravel()[ballots.cell] * ballots.strength
    return {"conformity": sums(ballots.source, conformity, len(frame.roster))}


def start(scratch: Arrays, totals: Arrays) -> Arrays:
    cohort = by_cohort(scratch, totals["conformity"], scratch["votes"], 0, 10)[scratch["cohort"]]
    return {
        "lean": 4 * (totals["conformity"] + 3 * cohort),
        "loyalty": np.ones(len(cohort)),
        "discord": np.array(0.25),
    }


def voice_of(frame: Frame, state: State, ballots: Ballots) -> Floats:
    """Sources that follow no line have little voice, or they would make up a camp of their own."""
    voice: Floats = (searched(frame, state) * state.scratch["loyalty"])[ballots.source] * ballots.strength
    return voice


def survey(frame: Frame, state: State, ballots: Ballots) -> tuple[Arrays, Split]:
    source, lean = ballots.source, state.scratch["lean"]
    found = split(ballots, voice_of(frame, state, ballots), expit(lean)[source], state.scratch["discord"])
    return {
        "pull": sums(source, found.pull, len(lean)),
        "loyal": sums(source, found.loyal, len(lean)),
        "disputed": np.array([found.disputed[ballots.voted].sum(), ballots.voted.sum()]),
    }, found


def split(ballots: Ballots, voice: Floats, second: Floats, discord: Floats) -> Split:
    """`second` is the chance, for each vote, that its source is in the second camp."""
    stray = (1 - LOYALTY) / ballots.answers / LOYALTY
    one = np.log1p(1 / stray) * voice
    two = one * second
    one -= two
    lines = normalised(ballots.tally(one)), normalised(ballots.tally(two))
    overlap = (lines[0] * lines[1]).sum(0)
    differ = discord / (1 - discord) / (ballots.answers - 1)

    # The odds that both lines, or only one, are this vote's answer, judged by the other votes alone.
    x, y = lines[0].ravel()[ballots.cell], lines[1].ravel()[ballots.cell]
    not_x, not_y = 1 - x, 1 - y
    whole = (1 - differ) * (overlap[ballots.proposition] - x * y) + differ * not_x * not_y
    x *= np.exp(-one)
    y *= np.exp(-two)
    both, only_x, only_y = x * y, differ * x * not_y, differ * y * not_x
    whole += both + only_x + only_y
    base = stray * whole + both
    apart = differ * (1 - overlap)
    return Split(
        pull=np.log((base + only_y) / (base + only_x)) * ballots.strength,
        loyal=(both + only_x + second * (only_y - only_x)) / whole,
        disputed=apart / (apart + overlap),
        lines=lines,
    )


def advance(frame: Frame, state: State, totals: Arrays) -> Arrays:
    scratch, pull = state.scratch, totals["pull"]
    cohort, votes, present = scratch["cohort"], scratch["votes"], 1 - state.sources["ring"]
    # An account with few votes is placed mostly by the accounts that are as active as it is.
    lean = pull
    for _ in range(8):
        lean = pull + logit(by_cohort(scratch, expit(lean) * present, present, 0.5, 2))[cohort]
    disputed, propositions = totals["disputed"]
    faithful = (totals["loyal"] * frame.answers - votes) / (frame.answers - 1)
    return {
        "lean": lean,
        "loyalty": ((faithful + 2) / (votes + 4) / 0.6).clip(0.05, 1),
        "discord": np.clip((disputed + 0.5) / (propositions + 2), LEAST_DISCORD, 0.98),
    }


def keenness(scratch: Arrays, pull: Floats, camp: int) -> tuple[Floats, float]:
    """Each source's pull towards a camp, and that of an average vote in the camp."""
    toward = (2 * camp - 1) * pull
    inside = toward > 1e-9
    return toward, float(toward[inside].sum() / max(scratch["votes"][inside].sum(), 1))


def core(scratch: Arrays, pull: Floats, camp: int) -> Bools:
    """The members that follow a camp's line at least as keenly as its average."""
    toward, average = keenness(scratch, pull, camp)
    keen: Bools = toward > 0.999 * average * scratch["votes"] + 1e-9
    return keen


def membership(scratch: Arrays, pull: Floats, camp: int) -> Floats:
    """From 0 to 1. A long record that leans only slightly to the camp is a bystander's."""
    _, average = keenness(scratch, pull, camp)
    lean = (2 * camp - 1) * scratch["lean"] - (BYSTANDER * average * scratch["votes"] - 5).clip(0)
    share: Floats = ((expit(lean) - 0.1) / 0.8).clip(0, 1)
    return share
