"""Adds experiences up into cells. Each experience adds the same whatever the others are."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from consuasor_advice.core.adaptive import cells as c
from consuasor_advice.core.adaptive.branches import membership
from consuasor_advice.core.adaptive.cells import Cells, Kind, Wanted
from consuasor_advice.core.arrays import distinct, entries, named, places
from consuasor_advice.core.experiences import NONE, Experiences
from consuasor_advice.core.vocabulary import Vocabulary
from tribe_trust.common.columns import BLANK, Bools, Floats, Ints

BY_PLAN = {Kind.BRANCH_STAGES: Kind.PLAN_STAGES, Kind.BRANCH_RESULTS: Kind.PLAN_RESULTS}
NO_LABEL = [""]


class Part(NamedTuple):
    """What the chosen rows add to each column of the cell of their owner, at their label."""

    rows: Bools
    owner: Ints
    label: Ints | None
    columns: dict[int, Bools | Floats]


class Tally:
    """Sums only the cells that are asked for, so scoring a few offers from a long history is lean."""

    def __init__(
        self, experiences: Experiences, weights: Floats, actions: Vocabulary, goals: Vocabulary
    ) -> None:
        self.past = past = experiences.completed()
        self.weights, self.actions = weights, actions
        self.success = past.success(goals)
        self.reached = past.outcome != BLANK
        self.idle = (past.executed == NONE) & (past.plan != NONE)
        self.followed = (past.committed == past.plan) & (past.executed == past.plan)

    def fetch(self, wanted: Wanted) -> dict[Kind, Cells]:
        return {kind: self.cells(kind, owners) for kind, owners in wanted.items()}

    def cells(self, kind: Kind, owners: Sequence[str] | None = None) -> Cells:
        """The cells of these distinct owners, or of all."""
        if kind in BY_PLAN:
            return self._by_branch(kind, owners)
        everyone, labels, parts = self._parts(kind)
        owners = everyone if owners is None else owners
        place = np.append(places(owners, everyone), BLANK)
        label_count = len(labels) ** 2 if kind is Kind.SWAPS else len(labels)
        chosen = [np.flatnonzero(part.rows & (place[part.owner] != BLANK)) for part in parts]
        keys = [
            place[part.owner[rows]] * label_count + (0 if part.label is None else part.label[rows])
            for part, rows in zip(parts, chosen, strict=True)
        ]
        found, row_of = distinct(np.concatenate(keys), len(owners) * label_count)
        values = np.zeros((len(found), c.WIDTH[kind] + 1))
        slots = np.split(row_of, np.cumsum([len(rows) for rows in chosen]))
        for part, rows, slot in zip(parts, chosen, slots, strict=False):
            weights = self.weights[rows]
            for column, amounts in part.columns.items():
                values[:, column] += np.bincount(slot, weights * amounts[rows], len(found))
            values[:, -1] += np.bincount(slot, minlength=len(found))
        owner, label = np.divmod(found, label_count)
        used, label = distinct(label, label_count)
        if kind is Kind.SWAPS:
            sides = (named(labels, side) for side in np.divmod(used, len(labels)))
            return Cells(owners, list(map(c.PAIR.join, zip(*sides, strict=True))), owner, label, values)
        return Cells(owners, named(labels, used), owner, label, values)

    def _parts(self, kind: Kind) -> tuple[Sequence[str], Sequence[str], list[Part]]:
        past = self.past
        swapped = ~self.followed & ~self.idle & (past.executed != BLANK)
        match kind:
            case Kind.EVERYONE:
                return NO_LABEL, NO_LABEL, self._record(np.zeros_like(past.plan))
            case Kind.ADVISER:
                return past.advisers, NO_LABEL, self._record(past.adviser)
            case Kind.ADVISEE:
                return past.advisees, NO_LABEL, self._record(past.advisee)
            case Kind.GOAL:
                return past.goals, NO_LABEL, self._record(past.goal)
            case Kind.PLAN_STAGES:
                return past.plans, NO_LABEL, self.stages
            case Kind.HABITS:
                parts = [stage._replace(owner=past.advisee, label=stage.owner) for stage in self.stages]
                return past.advisees, past.plans, parts
            case Kind.SWAPS:
                pair = past.plan * len(past.plans) + past.executed
                return past.advisees, past.plans, [Part(swapped, past.advisee, pair, {0: swapped})]
            case Kind.INSTEAD_RESULTS:
                return past.plans, past.goals, self._results(self.reached & swapped, past.plan)
            case _:
                return past.plans, past.goals, self._results(self.reached, past.executed)

    @cached_property
    def stages(self) -> list[Part]:
        past = self.past
        declined = (past.committed == NONE) & (past.plan != NONE)
        answered, tried = past.committed != BLANK, (past.executed != BLANK) & ~declined
        compliance = {c.ASKED: answered, c.KEPT: past.committed == past.plan, c.DROPPED: declined & self.idle}
        honour = {c.ASKED: tried, c.KEPT: past.executed == past.committed, c.DROPPED: self.idle}
        return [
            Part(answered, past.plan, None, dict(compliance)),
            Part(tried, past.committed, None, {c.STAGE + column: rows for column, rows in honour.items()}),
        ]

    def _record(self, owner: Ints) -> list[Part]:
        done = self.reached & ~self.idle
        instead, idle = done & ~self.followed, self.reached & self.idle
        anything = self.past.outcome != NONE
        return [
            *(stage._replace(owner=owner) for stage in self.stages),
            Part(done, owner, None, {c.DONE: done, c.DONE_SUCCESS: self.success, c.DONE_ANYTHING: anything}),
            Part(instead, owner, None, {c.INSTEAD: instead, c.INSTEAD_SUCCESS: self.success}),
            Part(idle, owner, None, {c.IDLE: idle, c.IDLE_SUCCESS: self.success}),
        ]

    def _results(self, rows: Bools, owner: Ints) -> list[Part]:
        goal, other = self.past.goal, owner != self.past.plan
        return [
            Part(rows, owner, self.past.outcome, {c.SEEN: rows}),
            Part(rows & ~other, owner, goal, {c.AIMED: rows, c.AIMED_SUCCESS: self.success}),
            Part(rows & other, owner, goal, {c.SUBSTITUTED: rows, c.SUBSTITUTED_SUCCESS: self.success}),
        ]

    @cached_property
    def _membership(self) -> tuple[list[str], csr_array]:
        past = self.past
        stages = np.concatenate([past.plan, past.committed, past.executed])
        used = np.flatnonzero(np.bincount(stages[stages != BLANK], minlength=len(past.plans)))
        branches, members = membership(self.actions, named(past.plans, used))
        plan, branch = members.tocoo().coords
        return branches, csr_array(
            (members.data, (branch, used[plan])), shape=(len(branches), len(past.plans))
        )

    def _by_branch(self, kind: Kind, owners: Sequence[str] | None) -> Cells:
        """A branch's cell is the sum of its plans' cells."""
        branches, members = self._membership
        owners = branches if owners is None else owners
        place = places(branches, owners)
        present = np.flatnonzero(place != BLANK)
        branch, at = entries(members, place[present])
        plans, plan = distinct(members.indices[at], members.shape[1])
        cells = self.cells(BY_PLAN[kind], named(self.past.plans, plans))
        width, labels = cells.values.shape[1], max(len(cells.labels), 1)
        columns = (cells.label[:, None] * width + np.arange(width)).ravel()
        by_plan = csr_array(
            (cells.values.ravel(), columns, cells.starts() * width), (len(plans), labels * width)
        )
        starts = np.searchsorted(present[branch], np.arange(len(owners) + 1))
        total = csr_array((np.ones(len(plan)), plan, starts), (len(owners), len(plans))) @ by_plan
        label, column = np.divmod(total.indices, width)
        owner = np.repeat(np.arange(len(owners)), np.diff(total.indptr))
        keys, row = distinct(owner * labels + label, len(owners) * labels)
        values = np.zeros((len(keys), width))
        values[row, column] = total.data
        owner, label = np.divmod(keys, labels)
        return Cells(owners, cells.labels, owner, label, values)
