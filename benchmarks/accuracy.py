"""The default method's error on real votes: python -m benchmarks.accuracy VOTES [--seeds 5] [--peers]

`--peers` adds Dawid-Skene and MACE, and needs `pip install crowd-kit`.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.crowds import SETTLED, crowds, majority, peer
from benchmarks.tables import print_head, print_row

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--peers", action="store_true")
    arguments = parser.parse_args()
    others = {"Majority": majority} | {name: peer(name) for name in ("DawidSkene", "MACE") if arguments.peers}
    print_head("Set", *others, "Ours", "Ours, 10% settled", "Miscalibration", "Groups reported")
    rows = []
    for crowd in crowds(arguments.votes):
        plain = [crowd.measure(crowd.opinions, 0, 0, method).error for method in others.values()]
        settled = [crowd.measure(crowd.opinions, SETTLED, seed) for seed in range(arguments.seeds)]
        rows.append([*plain, crowd.measure(crowd.opinions, 0, 0).error, *np.mean(settled, 0)])
        print_row(crowd.name, *rows[-1][:-1], f"{rows[-1][-1]:.1f}")
    means = np.mean(rows, 0)
    print_row("Mean", *means[:-1], f"{means[-1]:.1f}")
