"""Reads tables of offers and experiences into arrays of codes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from consuasor_advice.core.arrays import named
from consuasor_advice.core.vocabulary import Vocabulary
from consuasor_advice.sets import NOTHING, canonical, set_fault
from tribe_trust.common.columns import BLANK, Bools, Columns, Floats, Ints, Table

OFFER_COLUMNS = ("adviser", "advisee", "goal", "plan")
STAGES = ("committed", "executed", "outcome")
LISTS = {
    "advisers": ["adviser"],
    "advisees": ["advisee"],
    "goals": ["goal", "outcome"],
    "plans": ["plan", "committed", "executed"],
}
# The code of "-" among both plans and goals.
NONE = 0
DAY = 86_400

Fault = Callable[[str], str | None]


@dataclass(frozen=True)
class Offers:
    """Each array holds places in the list of the same name. Lists are sorted, after NOTHING."""

    advisers: list[str]
    advisees: list[str]
    goals: list[str]
    plans: list[str]
    adviser: Ints
    advisee: Ints
    goal: Ints
    plan: Ints

    def __len__(self) -> int:
        return len(self.plan)

    def take(self, rows: Ints | Bools | slice) -> Self:
        columns: dict[str, Any] = {name: v[rows] for name, v in vars(self).items() if name not in LISTS}
        return replace(self, **columns)


@dataclass(frozen=True)
class Experiences(Offers):
    """A stage that is not known yet is BLANK, and a time that is not known is NaN."""

    committed: Ints
    executed: Ints
    outcome: Ints
    time: Floats

    @property
    def latest(self) -> float:
        """Never in the future, or one mistyped year would fade all the rest away."""
        known = self.time[~np.isnan(self.time)]
        return min(float(known.max()), time.time()) if len(known) else 0.0

    def compacted(self) -> Self:
        """The same rows, with the lists cut down to what they use."""
        changes: dict[str, Any] = {}
        for name, columns in LISTS.items():
            codes, labels = np.stack([getattr(self, column) for column in columns]), getattr(self, name)
            used = np.unique(np.append(codes[codes != BLANK], [NONE] * (len(columns) > 1)).astype(np.intp))
            changes[name] = named(labels, used)
            recoded = np.where(codes == BLANK, BLANK, np.searchsorted(used, codes))
            changes.update(zip(columns, recoded, strict=True))
        return replace(self, **changes)

    def in_time_order(self) -> Ints:
        """Rows without a time come last, and equal times keep the order of the table."""
        return np.argsort(self.time, kind="stable")

    def weights(self, now: float, half_life_days: float | None) -> Floats:
        age = np.nan_to_num(np.maximum(now - self.time, 0))
        return np.asarray(np.exp2(-age / ((half_life_days or math.inf) * DAY)))

    def completed(self) -> Self:
        """Fills in the stages that the known ones imply.

        A stage that was skipped on the way to a known one went as planned. Whoever declined did
        nothing, and doing nothing achieved nothing, unless the record says otherwise.
        """
        reached = self.outcome != BLANK
        skipped = (self.committed == BLANK) & (reached | (self.executed != BLANK))
        committed = np.where(skipped, self.plan, self.committed)
        declined = (committed == NONE) & (self.plan != NONE)
        executed = np.where((self.executed == BLANK) & (reached | declined), committed, self.executed)
        outcome = np.where(~reached & (executed == NONE) & (self.plan != NONE), NONE, self.outcome)
        return replace(self, committed=committed, executed=executed, outcome=outcome)

    def success(self, goals: Vocabulary) -> Floats:
        """How close each outcome came to its goal; 0 where it is not known yet."""
        success, known = np.zeros(len(self)), self.outcome != BLANK
        success[known] = goals.paired(self.goals, self.goal[known], self.outcome[known])
        return success


def read_offers(table: Table, plan_fault: Fault = set_fault, goal_fault: Fault = set_fault) -> Offers:
    columns = Columns(table, "offers")
    adviser, advisee = columns.text("adviser"), columns.text("advisee")
    plans, (plan,) = _sets(columns, ["plan"], plan_fault)
    goals, (goal,) = _sets(columns, ["goal"], goal_fault)
    columns.check()
    return Offers(adviser.labels, advisee.labels, goals, plans, adviser.codes, advisee.codes, goal, plan)


def read_experiences(
    table: Table, plan_fault: Fault = set_fault, goal_fault: Fault = set_fault
) -> Experiences:
    if isinstance(table, dict) and not table:
        table = dict.fromkeys(OFFER_COLUMNS + STAGES, ())
    columns = Columns(table, "experiences")
    adviser, advisee = columns.text("adviser"), columns.text("advisee")
    plans, (plan, committed, executed) = _sets(columns, ["plan", "committed", "executed"], plan_fault)
    goals, (goal, outcome) = _sets(columns, ["goal", "outcome"], goal_fault)
    times = columns.times() if "time" in columns else np.full(len(plan), math.nan)
    columns.check()
    offers = (adviser.labels, advisee.labels, goals, plans, adviser.codes, advisee.codes, goal, plan)
    return Experiences(*offers, committed, executed, outcome, times)


def _sets(columns: Columns, names: list[str], fault: Fault) -> tuple[list[str], list[Ints]]:
    """Codes several columns of sets against one list."""
    coded = [columns.text(name, required=name not in STAGES) for name in names]
    spelling = {text: canonical(text) for text in set().union(*(column.labels for column in coded))}
    faults = {text: fault(text) or "" for text in spelling}
    labels = [NOTHING, *sorted(set(spelling.values()) - {NOTHING})]
    place = {text: number for number, text in enumerate(labels)}
    codes = []
    for name, column in zip(names, coded, strict=True):
        codes.append(np.array([place[spelling[text]] for text in column.labels] + [BLANK])[column.codes])
        causes = [faults[text] for text in column.labels] + [""]
        if any(causes):
            by_row = np.array(causes, object)[column.codes]
            columns.refuse(by_row != "", name, by_row.item)
        if name == "goal":
            columns.refuse(codes[-1] == NONE, name, f"must not be '{NOTHING}'")
    return labels, codes
