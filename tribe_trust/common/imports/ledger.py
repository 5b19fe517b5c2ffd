"""Adds an import's layers to one kind of fact, and takes them out again.

A check runs the same code as an import, and only remembers what the import would write. So the two report
the same errors and counts.
"""

import time
from abc import ABC, abstractmethod
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, filterfalse, groupby, repeat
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
    PERSON,
    Cells,
    Layer,
    layers_text,
    mark,
    numbers_in,
    read_layers,
    stated_by,
)
from tribe_trust.common.imports.records import in_force
from tribe_trust.common.imports.unwritten import Unwritten
from tribe_trust.common.keys import key_fault
from tribe_trust.common.recording import Recorded
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

Table = dict[str, list[Any]]
# The cells of a ledger's `key_fields`.
Key = tuple[Any, ...]
# The stored value, and the text of its layers. Either may be None. A plain tuple is the fastest to make.
Fact = tuple[Any, Any]
Facts = dict[Key, Fact]

NO_FACT: Fact = (None, None)
# The number that a check gives its layers, as it has no import of its own.
CHECK = 2**63


@dataclass(frozen=True)
class Undone:
    """Facts that went, that got an earlier value back, and that a person or another import keeps as it is."""

    removed: int = 0
    restored: int = 0
    kept: int = 0


class StoredAlready(Exception):
    """A fact that was taken to be new is not. Its batch is read and written again."""


class Ledger(ABC):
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
        self.into, self.checking = into, checking
        self.ids = KeyIds(checking=checking)
        self.number = CHECK
        self.replaced: int | None = None
        self.chosen = False
        self.since: float | None = None
        self.has_undone = False
        self.now = time.time()
        # How many facts the file has stated, and how many of them each earlier import has stated too.
        self.facts = 0
        self.shared: Counter[int] = Counter()
        # The same, but each fact counts only for the last import that stated it, or else for PERSON.
        self.restated: Counter[int] = Counter()
        # The earlier imports that keep a fact from being as the file has it.
        self.contradicted: set[int] = set()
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

    def add_up(self, layers: Sequence[Layer], stored: Cells) -> Cells:
        """The value that one or more layers give. Raises InvalidInput if they cannot be of one fact."""
        last: Cells = layers[-1].cells
        return last

    def beside(self, said: tuple[Any, ...], stored: tuple[Any, ...]) -> Cells:
        """What a row says of a fact that is stored already, if some of its cells depend on that."""
        return said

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

    def erased_among(self, people: Iterable[str]) -> set[str]:
        """Those who have been erased since the first version of the file was imported."""
        if self.since is None:
            return set()
        erased = erased_at(self.erasures, (key for key in set(people) if key and not key_fault(key)))
        return {key for key, moment in erased.items() if moment >= self.since}

    def read(self, keys: Collection[Key]) -> Facts:
        """Those that are stored. Unless this is a check, they are locked."""
        return self.read_table(self.model, bulk.as_columns(self.key_fields, keys), self.key_fields)

    def read_table(self, model: type[Model], wanted: bulk.Columns, key_fields: Sequence[str]) -> Facts:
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
            after = self._laid_over(before, keys, values)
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
            after = {key: self._without(fact, number) for key, fact in before.items()}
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

    def _laid_over(self, before: Facts, keys: list[Key], values: list[Any]) -> Facts:
        # A fact that is new and has one row is done with here.
        after: Facts = dict(zip(keys, zip(values, repeat(mark(self.number))), strict=True))
        several = _rows_of_repeated(keys, values) if len(after) < len(keys) else {}
        refused: dict[Key, InvalidInput] = {}
        for key, fact in (dict.fromkeys(several, NO_FACT) | before).items():
            try:
                if key in several:
                    after[key] = self._with(
                        fact, list(accumulate([fact[0], *several[key]], self._following))[1:]
                    )
                else:
                    after[key] = self._with_one(fact, after[key])
            except InvalidInput as error:
                refused[key] = error
        if refused:
            last_row = {key: row for row, key in enumerate(keys, 1)}
            raise InvalidRows(Problem(last_row[key], e.field or "row", str(e)) for key, e in refused.items())
        return after

    def _with_one(self, fact: Fact, alone: Fact) -> Fact:
        """`_with` for one row, which `alone` has as a new fact. Most need no look at the layers."""
        (stored, text), (said, own) = fact, alone
        if said != stored:
            said = self._following(stored, said)
        if self.replaced is None and said == stored:
            text = text or mark(PERSON)
            return stored, text if text.endswith(own) else text + own
        if self.replaced and text == mark(self.replaced):
            return stored if said == stored else said, own
        return self._with(fact, [said])

    def _with(self, fact: Fact, said: list[Any]) -> Fact:
        stored, text = fact
        layers = read_layers(text, stored)
        # A replacement takes the place of what it replaces, and so stays under whatever was said since.
        places = [
            place for place, layer in enumerate(layers, 1) if layer.number in (self.number, self.replaced)
        ]
        place = max(places, default=len(layers))
        layers[place:place] = [Layer(self.number, cells) for cells, _ in groupby(said)]
        layers = [layer for layer in layers if layer.number != self.replaced]
        value = self.add_up(layers, stored)
        earlier = self.last_import(text)
        if (
            earlier != PERSON
            and self.add_up([each for each in layers if each.number != earlier], stored) != value
        ):
            self.contradicted.add(earlier)
        return value, layers_text(layers, value)

    def _following(self, earlier: Cells, said: Cells) -> Cells:
        return self.beside(said, earlier) if said and earlier else said

    def _without(self, fact: Fact, number: int) -> Fact:
        stored, text = fact
        if text == mark(number):
            return NO_FACT
        layers = [layer for layer in read_layers(text, stored) if layer.number != number]
        value = self.add_up(layers, stored) if layers else None
        return value, layers_text(layers, value)

    def last_import(self, text: str | None) -> int:
        """The last one before this one to state a fact."""
        return next((number for number in reversed(numbers_in(text)) if number != self.number), PERSON)

    def _tally(self, before: Facts, after: Facts) -> None:
        self.facts += _stated(after.values())
        for text, facts in Counter(map(itemgetter(1), before.values())).items():
            if mark(self.number) in (text or ""):
                self.facts -= facts
            else:
                self.shared.update(dict.fromkeys(numbers_in(text), facts))
                self.restated[self.last_import(text)] += facts


def _rows_of_repeated(keys: list[Key], values: list[Any]) -> dict[Key, list[Any]]:
    """The values of each key that has several, in their order."""
    found: dict[Key, list[Any]] = {key: [] for key, rows in Counter(keys).items() if rows > 1}
    for key, value in zip(keys, values, strict=True):
        if key in found:
            found[key].append(value)
    return found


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
