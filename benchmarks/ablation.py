"""What each part and constant of the choice model buys: python -m benchmarks.ablation VOTES

Each constant is halved and doubled; a share is halved and doubled as odds.
"""

import argparse
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from benchmarks.constants import changed, scaled, shown
from benchmarks.crowds import SETTLED, Crowd, crowds, pick
from benchmarks.tables import print_head, print_row
from tribe_trust.core import Adaptive
from tribe_trust.core.kinds import kind_of
from tribe_trust.core.model import DECIDED
from tribe_trust.core.tables.encoding import encode

CONSTANTS = """constants.VERDICT_WORTH constants.OWN_PRIOR constants.COHORT_PRIOR constants.BEST_ACCURACY%
    credit.LIMITS arrivals.crowds.VOICES choice.model.SENIORITY confusion.ANSWER_PRIOR confusion.CLEAR
    odds.PATIENCE odds.STRANGER_SKILL% conclusion.CROWD camps.LOYALTY% camps.LEAST_DISCORD% disputes.COHERENT%
    disputes.COHESIVE% disputes.LOCKSTEP% disputes.OPPOSED% blocs.DOMINANT% blocs.SUSPECT"""
PARTS = {
    "One accuracy per source": ("confusion.DETAILED", 0),
    "No hard propositions": ("confusion.CLEAR", 0),
    "No cohorts": ("constants.COHORT_PRIOR", 1e9),
    "No limit on crowds": ("arrivals.crowds.VOICES", np.full(3, 1e9)),
    "No search for camps": ("blocs.MOST_RINGS", 0),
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


def measure(sets: list[list[Case]], *change) -> np.ndarray:
    """By set and column."""
    with changed(*change) if change else nullcontext():
        runs = np.array([[case.run() for case in cases] for cases in sets])
    return np.hstack([runs[:, :, 0], runs[:, 0, 1:]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes", type=Path)
    sets = [[Case(crowd, *case) for case in CASES.values()] for crowd in crowds(parser.parse_args().votes)]
    whole = measure(sets)
    print_head("Variant", *COLUMNS)
    print_row("The whole model", *whole.mean(0))
    for label, change in PARTS.items():
        print_row(label, *measure(sets, *change).mean(0))

    print_head("Constant", "Value", *COLUMNS)
    for name in CONSTANTS.split():
        tried = np.array([measure(sets, name, scaled(name, factor)) for factor in (0.5, 2)])
        changes = np.rint(1000 * (tried - whole).mean(1)).astype(int)
        print_row(*shown(name), *(f"{low:+} / {high:+}" if low or high else "" for low, high in changes.T))
