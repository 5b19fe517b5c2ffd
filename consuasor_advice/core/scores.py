"""The shape of a result, which is the same for both methods."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np

from tribe_trust.common.columns import Floats, Ints

Scores = dict[str, Any]

SHOWN_EXPERIENCES = 5
# Priorities that agree to this many decimals are tied: the rest is rounding.
DECIMALS = 9


class Evidence(TypedDict):
    """A past experience, by its place in the table counting from 0, and its weight in one factor."""

    row: int
    factor: str
    weight: float


def scores_of(
    trust: Floats,
    factors: tuple[Floats, Floats, Floats],
    interval: tuple[Floats, Floats] | None = None,
    priority: Floats | None = None,
) -> Scores:
    low, high = interval or (trust.copy(), trust.copy())
    named = dict(zip(("compliance", "honour", "causality"), factors, strict=True))
    return {"trust": trust, "low": low, "high": high, **named} | ranked_by(
        trust if priority is None else priority
    )


def ranked_by(priority: Floats) -> Scores:
    priority = priority.round(DECIMALS)
    return {"priority": priority, "rank": np.argsort(np.argsort(-priority, kind="stable")) + 1}


def heaviest(factor: str, rows: Ints, weights: Floats, count: int) -> list[Evidence]:
    """Heaviest first; of equals, the later row."""
    if len(rows) > count:
        contenders = weights >= np.partition(weights, -count)[-count]
        rows, weights = rows[contenders], weights[contenders]
    order = np.lexsort((-rows, -weights))[:count]
    return [
        Evidence(row=int(rows[i]), factor=factor, weight=float(weights[i])) for i in order if weights[i] > 0
    ]


def distribution_of(labels: Sequence[str], chances: Floats) -> dict[str, float]:
    """Likeliest first."""
    order = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances > 0)]
    return {labels[at]: float(chances[at]) for at in order.tolist()}
