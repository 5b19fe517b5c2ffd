"""What each part of the default method buys: python -m benchmarks.ablation VOTES"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.crowds import SETTLED, crowds, print_head, print_row
from tribe_trust.core.adaptive import ballots, choices, odds, records, weighing
from tribe_trust.core.revision import revise_votes, stiffness_of

weigh = weighing.weigh


def weigh_and_revise(frame, state, votes, half_life):
    """TRIBE's conflict revision, on the accuracies that this method learns."""
    weights = weigh(frame, state, votes, half_life)
    heard = np.flatnonzero(weights.weight > 0)
    accuracy, evidence = (state.sources[name][votes.source[heard]] for name in ("accuracy", "evidence"))
    stiffness = stiffness_of(evidence + records.OWN_PRIOR, 1 - accuracy, 2)
    alpha = np.ones(len(votes))
    alpha[heard] = revise_votes(accuracy, votes.answer[heard], stiffness, votes.proposition[heard])
    return replace(weights, weight=weights.weight * alpha)


VARIANTS = {
    "The whole method": [],
    "No weight per answer": [(ballots, "DETAILED", 0)],
    "No base rate": [(odds, "BASE_RATE", 0)],
    "No cohorts": [(records, "COHORT_PRIOR", 1e9)],
    "A verdict counts as one agreement": [(records, "VERDICT", 1), (choices, "LONG_RECORD", np.inf)],
    "No tier caps": [(weighing, "CAPS", weighing.CAPS * 1e9)],
    "No bursts": [(weighing, "BURST_SIZE", np.inf)],
    "No ring search": [(choices, "RINGS", 0)],
    "No tempering": [(odds, "PATIENCES", odds.PATIENCES * 1e9)],
    "With TRIBE's revision added": [(weighing, "weigh", weigh_and_revise)],
}
CASES = {
    "No verdicts": (None, 0),
    "10% settled": (None, SETTLED),
    "Whitewash": ("whitewash", SETTLED),
    "Camouflage": ("camouflage", SETTLED),
    "Brigade, no verdicts": ("brigade", 0),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes", type=Path)
    sets = crowds(parser.parse_args().votes)
    tables = {case: [crowd.attacked(name, 0) for crowd in sets] for case, (name, _) in CASES.items()}
    print_head("Variant", *CASES, "Miscalibration")
    for variant, changes in VARIANTS.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            means = {
                case: np.mean(
                    [crowd.measure(table, share, 0) for crowd, table in zip(sets, tables[case], strict=True)],
                    0,
                )
                for case, (_, share) in CASES.items()
            }
        print_row(variant, *(mean[0] for mean in means.values()), means["10% settled"][1])
