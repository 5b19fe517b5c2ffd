"""What risk adds to a fit, in CPU time: python -m benchmarks.risk_cost"""

import time
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.kinds import topics
from benchmarks.tables import print_head, print_row
from benchmarks.timing import cpu_seconds
from tribe_trust.core import fuse
from tribe_trust.core.models import pipeline

DECISIONS = 200


def timed(**arguments) -> tuple[float, float]:
    """The whole of `fuse`, and the part that measures signs and assesses risk."""
    spent = {"Signs": [], "assess": []}

    def timing(name: str):
        step = getattr(pipeline, name)

        def run(*given):
            start = time.process_time()
            result = step(*given)
            spent[name].append(time.process_time() - start)
            return result

        return run

    with patch.multiple(pipeline, **{name: timing(name) for name in spent}):
        return cpu_seconds(partial(fuse, **arguments)), sum(map(min, spent.values()))


def decisions(topic: dict) -> dict[str, list[str]]:
    decided = np.random.default_rng(0).choice(sorted(set(topic["opinions"]["source"])), DECISIONS, False)
    return {"fake": decided[::2].tolist(), "cleared": decided[1::2].tolist()}


def on_one_network(size: int) -> dict:
    """Each account gives five votes, and all have the same identifier."""
    rng, accounts = np.random.default_rng(0), np.arange(size)
    opinions = {
        "source": accounts.repeat(5),
        "proposition": rng.integers(size // 10, size=5 * size),
        "answer": rng.choice(["yes", "no"], 5 * size),
    }
    return {"opinions": opinions, "identifiers": {"source": accounts, "identifier": ["campus"] * size}}


if __name__ == "__main__":
    print_head("A million opinions", "Risk adds", f"With {DECISIONS} decisions")
    for kind, topic in topics(1_000_000).items():
        runs = timed(kind=kind, **topic), timed(kind=kind, **topic, **decisions(topic))
        print_row(kind, *(f"{risk / (whole - risk):.0%}" for whole, risk in runs))
    print_head("Accounts that share one identifier", "Seconds")
    for size in (10_000, 100_000):
        print_row(f"{size:,}", f"{cpu_seconds(partial(fuse, kind='vote', **on_one_network(size))):.2f}")
