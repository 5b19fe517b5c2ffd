"""What each part and constant of the choice model buys: python -m benchmarks.ablation VOTES

Each constant is halved and doubled; a share is halved and doubled as odds. Last, every constant is chosen
again among those three values without one set, and the choice is tried on that set.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.crowds import SETTLED, Crowd, crowds, pick, print_head, print_row
from tribe_trust.core import Adaptive
from tribe_trust.core.adaptive import confusion, constants, rings
from tribe_trust.core.encoding import encode
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.model import DECIDED

AMOUNTS = """VERDICT_WORTH OWN_PRIOR COHORT_PRIOR TIER_CREDIT TIER_STEP NEW_CAP UNPROVEN_CAP ESTABLISHED_CAP
    BURST_SLACK BURST_SIZE BURST_VOTES OVERRULED FIRST_LEAN COHESION_ODDS SUSPECT ANSWER_PRIOR CLEAR
    PATIENCE CROWD"""
SHARES = """STRANGER_SKILL FLAWLESS LOYALTY LEAST_DISCORD LEAST_VOICE COHERENT COHESIVE DOMINANT LOCKSTEP
    SLIGHT OPPOSED LIKENESS"""
PARTS = {
    "One accuracy per source": (confusion, "DETAILED", 0),
    "No hard propositions": (constants, "CLEAR", 0),
    "No cohorts": (constants, "COHORT_PRIOR", 1e9),
    "No bursts": (constants, "BURST_SIZE", np.inf),
    "No search for camps": (rings, "MOST_RINGS", 0),
}
CASES = {
    "No verdicts": (None, 0),
    "Settled": (None, SETTLED),
    "Rare strike": ("rare-strike", SETTLED),
    "Sloppy": ("sloppy", SETTLED),
    "Brigade, no verdicts": ("aged-brigade", 0),
    "Farmed, no verdicts": ("farmed", 0),
}
COLUMNS = (*CASES, "Decided and wrong", "Undecided")


class Case:
    def __init__(self, crowd: Crowd, attack: str | None, settled: float) -> None:
        ruled = np.random.default_rng([0, 1]).random(len(crowd.truth["answer"])) < settled
        known = encode(crowd.attacked(attack, 0), pick(crowd.truth, ruled), kind_of("choice"))
        self.kind, self.facts = known.kind, known.facts()
        truth = dict(zip(*pick(crowd.truth, ~ruled).values(), strict=True))
        self.rows = np.flatnonzero([key in truth for key in known.propositions])
        self.truth = [known.kind.answers.index(truth[known.propositions[row]]) for row in self.rows]

    def run(self) -> list[float]:
        """The shares that are wrong, decided and wrong, and not decided."""
        model = self.kind.model(Adaptive())
        found = model.conclude(self.facts, model.fit(self.facts).state, explain=False)
        wrong, decided = (
            found.distribution[self.rows].argmax(1) != self.truth,
            found.status[self.rows] == DECIDED,
        )
        return [wrong.mean(), (wrong & decided).mean(), 1 - decided.mean()]


def measure(sets: list[list[Case]], *changes: tuple) -> np.ndarray:
    """By set and column."""
    with ExitStack() as stack:
        for change in changes:
            stack.enter_context(patch.object(*change))
        runs = np.array([[case.run() for case in cases] for cases in sets])
    return np.hstack([runs[:, :, 0], runs[:, 0, 1:]])


def variants(name: str) -> list[float]:
    value = getattr(constants, name)
    scaled = [value * factor for factor in (0.5, 2)]
    return [each / (1 - value + each) for each in scaled] if name in SHARES.split() else scaled


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes", type=Path)
    sets = [[Case(crowd, *case) for case in CASES.values()] for crowd in crowds(parser.parse_args().votes)]
    whole = measure(sets)
    print_head("Variant", *COLUMNS)
    print_row("The whole model", *whole.mean(0))
    for label, change in PARTS.items():
        print_row(label, *measure(sets, change).mean(0))

    print_head("Constant", "Value", *COLUMNS)
    tried = {}
    for name in f"{AMOUNTS} {SHARES}".split():
        tried[name] = {value: measure(sets, (constants, name, value)) for value in variants(name)}
        changes = np.rint(1000 * (np.array(list(tried[name].values())) - whole).mean(1)).astype(int)
        cells = (f"{low:+} / {high:+}" if low or high else "" for low, high in changes.T)
        print_row(f"`{name}`", f"{getattr(constants, name):g}", *cells)

    held_out = []
    for index, cases in enumerate(sets):
        chosen = []
        for name, results in tried.items():
            gains = {
                value: np.delete(whole - found, index, 0)[:, : len(CASES)].mean()
                for value, found in results.items()
            }
            # A smaller gain is within the noise of one draw.
            chosen += [
                (constants, name, value) for value in [max(gains, key=gains.get)] if gains[value] > 0.001
            ]
        held_out.append(measure([cases], *chosen)[0])
    print_head("Constants", *COLUMNS)
    print_row("Chosen without the set", *np.mean(held_out, 0))
