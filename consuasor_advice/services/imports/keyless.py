"""The rows of a file that have no id: which keys they get, and whether they would be stored twice."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import Any

from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.models import Experience
from consuasor_advice.queries.recorded import PARTS
from consuasor_advice.services.row_keys import UNTIMED_KEY, RowKeys
from consuasor_advice.services.storing import OFFER, Row
from tribe_trust.common.db import bulk
from tribe_trust.common.imports.key_ids import MADE_UP, highest_id
from tribe_trust.common.imports.layers import PERSON, mark, read_layers, stated_by
from tribe_trust.common.imports.ledger import Ledger, Table

ADVISEE = PARTS.index("advisee")
# An experience's offer and its stages.
STORY = slice(len(PARTS))


class KeylessRows:
    """A row with a time is known by its offer and time. A row with neither id nor time is a new experience.

    Such rows get the keys that `record_experiences` gives them, as files did before imports were recorded, so
    that a table which is stored already is not stored twice. Where those keys belong to a recorded import, or
    the user has chosen to add or replace, they get keys of their own.
    """

    def __init__(self, ledger: Ledger, *, any_will_do: bool) -> None:
        """`any_will_do` is for a check of an empty domain, where keys need only differ from each other."""
        self.ledger, self.any_will_do = ledger, any_will_do
        self.row_keys, self.numbers = RowKeys(), count()
        self.own_start = secrets.token_hex(12)
        self.needs_own: bool | None = None
        self.adopted: set[str] = set()

    def made_up(self, columns: Table) -> list[Any]:
        if all(ids := columns["id"]):
            return list(ids)
        if self.any_will_do:
            return [key or next(self.numbers) for key in ids]
        unknown = _with_neither(ids, columns["time"])
        if unknown and self.needs_own is None:
            self.needs_own = self.ledger.chosen or self._is_recorded(columns, unknown[0])
        ids = list(ids)
        for row in unknown if self.needs_own else ():
            ids[row] = f"{self.own_start}{next(self.numbers):08x}"
        return ids if all(ids) else self.row_keys.fill(columns | {"id": ids})

    def _is_recorded(self, columns: Table, row: int) -> bool:
        """Whether an import has the key that this row gets as a file's first without id or time."""
        [key] = RowKeys().fill({name: [cells[row]] for name, cells in columns.items()})
        return any(text for _, text in self.ledger.read([(key,)]).values())

    def adopt(self, keys: list[str], rows: list[Row], ids: list[str], times: list[Any]) -> None:
        """A replacement's row takes the key of a replaced one with its offer, and so keeps its reports."""
        waiting = _with_neither(ids, times)
        # A row that has not changed at all goes first.
        for part in (STORY, OFFER) if waiting else ():
            unmatched = []
            for row in waiting:
                free = self.replaced_keys.get(rows[row][part], [])
                while free and free[-1] in self.adopted:
                    free.pop()
                if free:
                    keys[row] = free.pop()
                    self.adopted.add(keys[row])
                else:
                    unmatched.append(row)
            waiting = unmatched

    @cached_property
    def replaced_keys(self) -> dict[Row, list[str]]:
        """Those of the replaced import's rows that had neither id nor time, by STORY and by OFFER."""
        found, replaced = defaultdict(list), self.ledger.replaced or 0
        rows = self.ledger.rows().filter(stated_by(replaced)).order_by("-pk")
        for row in rows.values_list(*PARTS, "key", "imports").iterator():
            said, key, text = row[STORY], row[-2], row[-1]
            if text != mark(replaced):
                said = next(cells for number, cells in read_layers(text, said) if number == replaced)[STORY]
            if UNTIMED_KEY.fullmatch(key):
                found[said].append(key)
                found[said[OFFER]].append(key)
        return found


def _with_neither(ids: list[str], times: list[Any]) -> list[int]:
    return [row for row, (key, time) in enumerate(zip(ids, times, strict=True)) if not key and time is None]


class Doubles:
    """A row looks like a stored experience that has its advisee and time or, if it has no time, its offer."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.highest = ledger, highest_id(Experience)
        self.looks: Counter[int] = Counter()
        self.advisees: set[int] = set()

    def note(self, rows: list[Row], ids: list[str], times: list[Any]) -> None:
        keyless = [(row, time) for row, key, time in zip(rows, ids, times, strict=True) if not key]
        self.looks.update(hash(row[OFFER] if time is None else (row[ADVISEE], time)) for row, time in keyless)
        self.advisees.update(row[ADVISEE] for row, _ in keyless)

    def found(self) -> Iterator[tuple[int, int]]:
        """Each import that the file would double rows of, if most rows of either look like the other's."""
        for number, looks in self._stored_looks().items():
            alike = (looks & self.looks).total()
            if alike > self.ledger.restated[number] and 2 * alike > min(
                self.looks.total(), self._size(number)
            ):
                yield number, alike

    def _stored_looks(self) -> dict[int, Counter[int]]:
        """By the last import that stated each experience."""
        found: dict[int, Counter[int]] = defaultdict(Counter)
        for chunk in bulk.chunks(sorted(pk for pk in self.advisees if pk < MADE_UP)):
            stored = bulk.lookup(
                Experience, {"advisee": chunk}, [*OFFER_FIELDS, "timestamp", "imports", "id"]
            )
            for *offer, time, text, pk in stored:
                looks = (hash((offer[ADVISEE], time)), hash(tuple(offer))) if pk <= self.highest else ()
                if (look := next(filter(self.looks.__contains__, looks), None)) is not None:
                    found[self.ledger.last_import(text)][look] += 1
        return found

    def _size(self, number: int) -> int:
        if number != PERSON:
            return self.ledger.size_of(number)
        # Those that the file has repeated belong to an import by now, unless this is a check.
        unrecorded = self.ledger.rows().filter(imports=None).count()
        return unrecorded + self.ledger.restated[PERSON] * (not self.ledger.checking)
