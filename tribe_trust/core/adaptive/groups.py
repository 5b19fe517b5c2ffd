"""What every detector needs to report its findings."""

from collections.abc import Iterator

import numpy as np

from tribe_trust.common.columns import Floats, Ints

FEWEST_MEMBERS = 3
STRONGEST = 99.0


def grouped(sources: Ints, labels: Ints, fewest: int = FEWEST_MEMBERS) -> Iterator[tuple[int, Ints]]:
    """Each label with its sources."""
    order = np.lexsort((sources, labels))
    for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        if len(rows) >= fewest:
            yield int(labels[rows[0]]), sources[rows]


def strength_of(chance: Floats | float) -> float:
    """A group's strength of evidence, from the chance of finding it where there is none."""
    return round(-float(np.log10(np.clip(chance, 10**-STRONGEST, 1))), 1)
