"""Rows that lack a key. They are refused, unless the user has them skipped or taken as anonymous."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tribe_trust.common.files.census import counted
from tribe_trust.common.files.headers import Headers
from tribe_trust.common.files.layout import Batch, Problems
from tribe_trust.common.files.options import SKIP
from tribe_trust.common.keys import ANONYMOUS, pooled_answer
from tribe_trust.exceptions import InvalidInput, Problem

EMPTY = ("", None)


class Gaps:
    def __init__(self, headers: Headers, problems: Problems) -> None:
        self.layout, self.choices = headers.layout, headers.options.empty
        self.notes, self.preview, self.problems = headers.notes, headers.preview, problems
        self.rows = Counter[str]()
        for column, choice in self.choices.items():
            if choice not in self.layout.choices_if_empty(column):
                raise InvalidInput(f"{choice!r:.60} is not a choice. {self._fix(column)}", "empty")
        # Rows are skipped first, so that nothing else in them is refused or counted.
        chosen = sorted(self.choices, key=lambda column: self.choices[column] != SKIP)
        self.columns = list(dict.fromkeys([*chosen, *self.layout.keys]))

    def settle(self, batch: Batch, column: str) -> Batch:
        """The batch, once the rows that have nothing in this column are dealt with."""
        cells, choice = batch.table[column], self.choices.get(column)
        if all(cells):
            return batch
        filled = [cell not in EMPTY for cell in cells]
        self.preview.empty[column] += filled.count(False)
        if choice is None:
            self._refuse(column, [line for line, has in zip(batch.lines, filled, strict=True) if not has])
            return batch
        self.rows[column] += filled.count(False)
        rows = f"{counted(self.rows[column], 'row')} with no {column}"
        if self.rows[column]:
            self.notes[f"no {column}"] = (
                f"Skipped {rows}." if choice == SKIP else f"Took {rows} as anonymous."
            )
        if choice == SKIP:
            return batch.where(filled)
        return Batch(batch.table | {column: [cell or ANONYMOUS for cell in cells]}, batch.lines)

    def _refuse(self, column: str, lines: list[int]) -> None:
        # A cell that could not be read is empty too, and was reported as what it is.
        unread = {problem.row for problem in self.problems.found if problem.field == column}
        if lines := [line for line in lines if line not in unread]:
            self.problems.fixes[f"no {column}"] = self._fix(column)
            self.problems.add(*(Problem(line, column, "must not be empty") for line in lines))

    def _fix(self, column: str) -> str:
        fixes = (f"--empty {column}={choice}" for choice in self.layout.choices_if_empty(column))
        return f"A row may have no {column} if you say what becomes of it: {' or '.join(fixes)}"


@dataclass
class Pool:
    """What was said anonymously about one proposition, and the latest row that said it."""

    line: int
    row: dict[str, Any]
    answers: list[Any] = field(default_factory=list)


class AnonymousOpinions:
    """One source has one opinion on a proposition. So its rows are held back, and then pooled."""

    def __init__(self) -> None:
        self.pools: dict[str, Pool] = {}
        self.rows = 0

    def take(self, batch: Batch) -> Batch:
        """The batch without its anonymous rows."""
        if ANONYMOUS not in (sources := batch.table["source"]):
            return batch
        taken = batch.where([source == ANONYMOUS for source in sources])
        for line, *cells in zip(taken.lines, *taken.table.values(), strict=True):
            row = dict(zip(taken.table, cells, strict=True))
            pool = self.pools.setdefault(row["proposition"], Pool(line, row))
            if (row.get("time") or 0) >= (pool.row.get("time") or 0):
                pool.line, pool.row = line, row
            if row.get("answer") not in EMPTY:
                pool.answers.append(row["answer"])
        self.rows += len(taken.lines)
        return batch.where([source != ANONYMOUS for source in sources])

    def batches(self, size: int) -> Iterator[Batch]:
        rows = (
            (pool.line, 0, pool.row | ({"answer": pooled_answer(pool.answers)} if pool.answers else {}))
            for pool in self.pools.values()
        )
        return Batch.of_records(rows, size)

    def notes(self) -> list[str]:
        if self.rows == len(self.pools):
            return []
        rows, opinions = counted(self.rows, "anonymous row"), counted(len(self.pools), "opinion")
        return [f"{rows} make {opinions}: the median rating, or the commonest answer, on each proposition."]
