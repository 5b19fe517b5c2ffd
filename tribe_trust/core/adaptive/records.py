"""What a source's record says about it: its accuracy and its standing."""

import numpy as np

from tribe_trust.common.columns import Floats
from tribe_trust.core.adaptive.census import by_cohort
from tribe_trust.core.adaptive.weighing import TIERS
from tribe_trust.core.method import Arrays, Frame, State

# In votes that agreed with a conclusion.
VERDICT = 6.0
OWN_PRIOR = 3.0
COHORT_PRIOR = 20.0
VOUCHED = 20.0
BORROWED = 6.0  # the most that a record on other topics is worth
SETTLED_IN = 20  # after this many votes here, it is worth nothing

VOUCHED_ACCURACY = 0.95
SKILL = 0.45  # how far a stranger is presumed to be from guessing towards always being right
YOUNG = 2  # the cohorts up to this one show what the next new account is likely to be


def chance(frame: Frame) -> float:
    """The accuracy that earns no weight."""
    return 0.25 if frame.scale else 1 / frame.answers


def presumed(frame: Frame) -> float:
    return 0.75 if frame.scale else chance(frame) + SKILL * (1 - chance(frame))


def first_topic(frame: Frame) -> Arrays:
    return {"newcomer_accuracy": np.array(presumed(frame)), "newcomer_ring": np.array(0.0)}


def newcomers(frame: Frame, topic: Arrays) -> Arrays:
    nothing = np.zeros(len(frame.roster))
    # A good record elsewhere sets a source apart from the throwaway accounts here.
    stranger = frame.roster.hits_elsewhere < 2 * frame.roster.misses_elsewhere + 3
    return _assess(frame, topic["newcomer_accuracy"], nothing, nothing, nothing, nothing) | {
        "share": nothing + 1,
        "ring": topic["newcomer_ring"] * (stranger & ~frame.roster.vouched),
        "member": nothing.astype(np.int8),
    }


def learn(frame: Frame, state: State, right: Floats, said: Floats, earned: Floats) -> tuple[Arrays, Arrays]:
    """Rows for every source, and what the topic has learned about newcomers."""
    scratch, ring = state.scratch, state.sources["ring"]
    honest, hostile = (
        by_cohort(scratch, right * among, said * among, presumed(frame), COHORT_PRIOR)
        for among in ((1 - ring) * state.sources["share"], ring * state.sources["share"])
    )
    expected = (1 - ring) * honest[scratch["cohort"]] + ring * hostile[scratch["cohort"]]
    young = scratch["teaching"] * (scratch["cohort"] <= YOUNG)
    topic = {"newcomer_accuracy": np.array(honest[0]), "newcomer_ring": young @ ring / (young.sum() + 2)}
    kept = 1 - scratch["turned"]
    right = kept * right + (1 - kept) * said * chance(frame) / 2
    own = scratch["own"]
    return _assess(frame, expected, right * own, said * own, kept * earned, scratch["votes"]), topic


def _assess(
    frame: Frame, expected: Floats, right: Floats, said: Floats, earned: Floats, votes: Floats
) -> Arrays:
    roster = frame.roster
    judged = roster.hits_elsewhere + roster.misses_elsewhere
    lent = BORROWED / (judged + BORROWED) * (1 - votes / SETTLED_IN).clip(0)
    right = right + lent * roster.hits_elsewhere + roster.vouched * (VOUCHED * VOUCHED_ACCURACY)
    said = said + lent * judged + roster.vouched * VOUCHED
    standing = earned + lent * roster.hits_elsewhere + roster.vouched * TIERS[-1]
    accuracy = (right + OWN_PRIOR * expected) / (said + OWN_PRIOR)
    return {
        "accuracy": np.where(roster.anonymous, accuracy.clip(max=presumed(frame)), accuracy),
        "evidence": said,
        "blameless": right + 1 >= max(chance(frame), 0.3) * said - 1e-9,
        "tier": np.searchsorted(TIERS - 1e-9, standing * ~roster.anonymous).astype(np.int8),
    }
