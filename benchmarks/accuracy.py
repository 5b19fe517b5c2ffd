"""The default method's error on real votes: python -m benchmarks.accuracy VOTES [--seeds 5]"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.crowds import SETTLED, crowds, majority, print_head, print_row

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    print_head("Set", "Majority", "No verdicts", "10% settled", "Miscalibration", "Groups reported")
    rows = []
    for crowd in crowds(arguments.votes):
        plain = [
            crowd.measure(crowd.opinions, 0, 0, majority).error,
            crowd.measure(crowd.opinions, 0, 0).error,
        ]
        settled = [crowd.measure(crowd.opinions, SETTLED, seed) for seed in range(arguments.seeds)]
        rows.append([*plain, *np.mean(settled, 0)])
        print_row(crowd.name, *rows[-1][:-1], f"{rows[-1][-1]:.1f}")
    means = np.mean(rows, 0)
    print_row("Mean", *means[:-1], f"{means[-1]:.1f}")
