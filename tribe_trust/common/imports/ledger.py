"""Reads and writes one kind of fact for an import, a check or an undo.

A check runs the same code as an import, and only remembers what the import would write. So the two report
the same errors and counts.
"""

import time
from abc import ABC, abstractmethod
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from operator import itemgetter
from typing import Any, ClassVar

from django.db.models import Model, QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.common.db.erased import erased_at
from tribe_trust.common.db.erasures import BaseErasure
from tribe_trust.common.db.imports import BaseImport
from tribe_trust.common.db.transactions import alias, write
from tribe_trust.common.imports.key_ids import KeyIds
from tribe_trust.common.imports.layers import (
    mark,
    numbers_in,
    stated_by,
)
from tribe_trust.common.imports.records import in_force
from tribe_trust.common.imports.stacking import Fact, Facts, Key, Stacker
from tribe_trust.common.imports.unwritten import Unwritten
from tribe_trust.common.keys import key_fault
from tribe_trust.common.recording import Recorded

Table = dict[str, list[Any]]


@dataclass(frozen=True)
class Undone:
    """Facts that went, that got an earlier value back, and that a person or another import keeps as it is."""

    removed: int = 0
    restored: int = 0
    kept: int = 0


class StoredAlready(Exception):
    """A fact that was taken to be new is not. Its batch is read and written again."""


class Ledger(Stacker, ABC):
    """One kind of fact in one topic or domain, for the length of one import, check or undo."""

    # The app's table of imports, and the name that it has there for these facts.
    log: ClassVar[type[BaseImport]]
    what: ClassVar[str]
    # What summaries call the rows of a file, and the facts that they state.
    noun: ClassVar[str]
    unit: ClassVar[str]
    # The app's table of erasures, and the column of a file that says whom a row is about.
    erasures: ClassVar[type[BaseErasure]]
    person_column: ClassVar[str]
    # The table of the facts.
    model: ClassVar[type[Model]]
    key_fields: ClassVar[Sequence[str]]
    value_fields: ClassVar[Sequence[str]]
    # Whether `save` uses `write_rows`. If so, a file's rows are taken to be new until one is not.
    notices_stored: ClassVar[bool] = False
    # Whether importing the same file again says something new.
    repeats_count: ClassVar[bool] = False
    # The groups of columns that another version of a file may have changed on every row.
    renamed_columns: ClassVar[Sequence[Sequence[str]]] = ()

    def __init__(self, into: str, *, checking: bool) -> None:
        super().__init__()
        self.into, self.checking = into, checking
        self.ids = KeyIds(checking=checking)
        self.chosen = False
        self.since: float | None = None
        self.has_undone = False
        self.now = time.time()
        # How many facts the file has stated, and how many of them each earlier import has stated too.
        self.facts = 0
        self.shared: Counter[int] = Counter()
        # The same, but each fact counts only for the last import that stated it, or else for PERSON.
        self.restated: Counter[int] = Counter()
        self._unwritten = Unwritten()
        self._expects_stored = not self.notices_stored

    @abstractmethod
    def rows(self) -> QuerySet[Any]:
        """The rows of `model` in this topic or domain."""

    @abstractmethod
    def statements(self, table: Table) -> tuple[list[Key], list[Any]]:
        """Checks a batch of the file, and gives the facts that it states: their keys, and their values."""

    @abstractmethod
    def save(self, before: Facts, after: Facts) -> None:
        """Writes `after`, and marks the scores that it makes stale. `before` lacks the facts that are new."""

    @abstractmethod
    def record_fields(self) -> dict[str, Any]:
        """What the app's own table of imports has to know of this one."""

    @abstractmethod
    def tidy(self) -> None:
        """Deletes what only the facts that have gone had a use for."""

    def doubles(self) -> Iterator[tuple[int, int]]:
        """Earlier imports, or PERSON, that the file repeats under other keys, each with how many rows."""
        return iter(())

    def notes(self) -> list[str]:
        """For the summary."""
        return []

    def begin(self, number: int, *, replaced: int | None, chosen: bool, since: float | None) -> None:
        """Before the first batch.

        `chosen` says that the user has chosen between adding and replacing. `since` is when the first
        version of the file was imported.
        """
        self.number, self.replaced, self.chosen, self.since = number, replaced, chosen, since

    def in_force(self) -> QuerySet[BaseImport]:
        """The imports of these facts that have not been undone, newest first."""
        return in_force(self.log, what=self.what, into=self.into)

    def erased_rows(self, people: Sequence[str], times: Sequence[float | None] | None) -> set[int]:
        """The places of the rows that come from before their person's erasure.

        A row's own time can show that, and so can the time at which the file's first version was imported.
        """
        if (self.since is None and not times) or not self.erasures._base_manager.using(alias()).exists():
            return set()
        erased = erased_at(self.erasures, (key for key in set(people) if key and not key_fault(key)))
        return {
            row
            for row, key in enumerate(people)
            if key in erased
            for moment in (self.since, times[row] if times else None)
            if moment is not None and moment <= erased[key]
        }

    def read(self, keys: Collection[Key]) -> Facts:
        """Those that are stored. Unless this is a check, they are locked."""
        return self.read_rows(self.model, bulk.as_columns(self.key_fields, keys), self.key_fields)

    def read_rows(self, model: type[Model], wanted: bulk.Columns, key_fields: Sequence[str]) -> Facts:
        fields, width = (*key_fields, *self.value_fields, "imports"), len(key_fields)
        found = bulk.lookup(model, wanted, fields, lock=None if self.checking else "change")
        return {row[:width]: (row[width:-1], row[-1]) for row in found}

    def write_rows(self, before: Facts, after: Facts, scope: Mapping[str, int]) -> None:
        """For a table with one row for each fact. `scope` and the key are unique there."""
        unique, names = (*scope, *self.key_fields), (self.key_fields, self.value_fields)
        new = {key: fact for key, fact in after.items() if key not in before} if before else after
        filled = {
            name: cells for name, cells in fact_columns(new, *names).items() if cells.count(None) < len(new)
        }
        if new and bulk.insert(self.model, filled, scope, unique=unique) < len(new):
            raise StoredAlready
        changed = {key: after[key] for key, fact in before.items() if after[key][0] and after[key] != fact}
        bulk.insert(self.model, fact_columns(changed, *names), scope, unique=unique, update=True)
        gone = [(*scope.values(), *key) for key in before if after[key][0] is None]
        bulk.delete(self.model, bulk.as_columns(unique, gone))

    def keys_of(self, number: int) -> Iterator[list[Key]]:
        """Those of the facts that an import has stated, some at a time."""
        return keys_in(self.rows().filter(stated_by(number)), self.key_fields)

    def size_of(self, number: int) -> int:
        return self.rows().using(alias()).filter(stated_by(number)).count()

    def count(self, before: Facts, after: Facts) -> tuple[int, int]:
        """How many are new, and how many changed."""
        values = [(old, after[key][0]) for key, (old, _) in before.items()]
        changed = sum(old is not None and old != value for old, value in values)
        return _stated(after.values()) - sum(None not in pair for pair in values), changed

    def add(self, table: Table) -> Recorded:
        """Call it with each batch of the file."""
        keys, values = self.statements(table)
        while True:
            before = self._held(keys) if self.checking or self._expects_stored else {}
            after = self.laid_over(before, keys, values)
            try:
                self._keep(before, after)
                break
            except StoredAlready:
                self._expects_stored = True
        self._tally(before, after)
        return Recorded(len(next(iter(table.values()))), *self.count(before, after))

    def undo(self, number: int) -> Undone:
        removed = restored = kept = 0
        own, self.has_undone = mark(number), True
        for keys in self.keys_of(number):
            before = {key: fact for key, fact in self._held(keys).items() if own in (fact[1] or "")}
            after = {key: self.without(fact, number) for key, fact in before.items()}
            if not self.checking:
                self.save(before, after)
            for (old, _), (value, _) in zip(before.values(), after.values(), strict=True):
                removed += value is None and old is not None
                restored += value is not None and value != old
                kept += value is not None and value == old
        return Undone(removed, restored, kept)

    def _held(self, keys: Collection[Key]) -> Facts:
        unwritten = self._unwritten.find(keys)
        return self.read(list(filterfalse(unwritten.__contains__, keys)) if unwritten else keys) | unwritten

    def _keep(self, before: Facts, after: Facts) -> None:
        if self.checking:
            self._unwritten.update(after)
        else:
            with write():
                self.save(before, after)

    def _tally(self, before: Facts, after: Facts) -> None:
        self.facts += _stated(after.values())
        for text, facts in Counter(map(itemgetter(1), before.values())).items():
            if mark(self.number) in (text or ""):
                self.facts -= facts
            else:
                self.shared.update(dict.fromkeys(numbers_in(text), facts))
                self.restated[self.last_import(text)] += facts


def _stated(facts: Iterable[Fact]) -> int:
    values = list(map(itemgetter(0), facts))
    return len(values) - values.count(None)


def keys_in(rows: QuerySet[Any], key_fields: Sequence[str]) -> Iterator[list[Key]]:
    """No query is open while the caller writes."""
    ids = array("q", rows.using(alias()).order_by("pk").values_list("pk", flat=True).iterator())
    for chunk in bulk.chunks(ids, bulk.STATEMENT_ROWS):
        yield bulk.lookup(rows.model, {rows.model._meta.pk.name: list(chunk)}, key_fields)


def fact_columns(facts: Mapping[Key, Fact], key_fields: Sequence[str], value_fields: Sequence[str]) -> Table:
    """For `bulk.insert`. Each fact must have a value."""
    return {
        **bulk.as_columns(key_fields, facts),
        **bulk.as_columns(value_fields, map(itemgetter(0), facts.values())),
        "imports": list(map(itemgetter(1), facts.values())),
    }
