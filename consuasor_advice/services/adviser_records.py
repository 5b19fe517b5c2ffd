"""A refit's part in the leaderboard: it works out each adviser's record, and stores it."""

import math
from typing import Any, NamedTuple

import numpy as np

from consuasor_advice.core import advisers
from consuasor_advice.core.adaptive import Adaptive
from consuasor_advice.core.changes import WINDOW_SECONDS
from consuasor_advice.core.funnel import Progress, Steps, outcome_counts
from consuasor_advice.models import Domain, Record
from consuasor_advice.queries.scoring import NUMBERS
from tribe_trust.common.columns import Ints
from tribe_trust.common.db import bulk


class RecordFields(NamedTuple):
    """`Record` explains them."""

    summary: dict[str, Any]
    windows: list[Any]
    outcomes: dict[str, Any]


def derive(adaptive: Adaptive, progress: Progress, now: float) -> dict[str, RecordFields]:
    """By the adviser's key."""
    past = progress.past
    table = advisers.records(adaptive, progress, now)
    columns = {name: table[name].tolist() for name in (*NUMBERS, "trend", "since", "before")}
    records = []
    for adviser, funnel in enumerate(_funnels(progress.reached, past.adviser)):
        known = {name: cells[adviser] for name, cells in columns.items() if not _is_nan(cells[adviser])}
        records.append(RecordFields(known | {"funnel": funnel}, windows=[], outcomes={}))

    # A cell is one adviser in one window.
    window = (past.time // WINDOW_SECONDS).astype(np.intp)
    span = int(window.max(initial=0)) + 1
    cells, cell = np.unique(past.adviser * span + window, return_inverse=True)
    outcomes = outcome_counts(past, cell)
    for at, funnel in enumerate(_funnels(progress.reached, cell)):
        adviser, number = divmod(int(cells[at]), span)
        records[adviser].windows.append([number * WINDOW_SECONDS, funnel, outcomes.get((at,), {})])

    for (adviser, goal), counts in outcome_counts(past, past.adviser, past.goal).items():
        records[adviser].outcomes[past.goals[goal]] = counts
    return dict(zip(past.advisers, records, strict=True))


def save(domain: Domain, records: dict[str, RecordFields], ids: dict[str, int]) -> None:
    """`ids` are those of the advisers who still exist. Call it in a transaction."""
    Record.objects.filter(adviser__domain=domain).delete()
    rows = [(ids[key], *record) for key, record in records.items() if key in ids]
    bulk.insert(Record, bulk.as_columns(("adviser", *RecordFields._fields), rows))


def _funnels(reached: Steps, group: Ints) -> list[dict[str, int]]:
    """For each group, how many of its experiences count towards each step."""
    counts = np.array([np.bincount(group, rows) for rows in reached], int).T.tolist()
    return [dict(zip(reached._fields, each, strict=True)) for each in counts]


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and math.isnan(cell)
