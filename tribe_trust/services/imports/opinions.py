"""Imported opinions. The latest layer is the stored opinion, and the others are its past ones."""

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import itemgetter
from typing import Any

from tribe_trust.common.db import bulk
from tribe_trust.common.imports.key_ids import MADE_UP
from tribe_trust.common.imports.layers import PERSON, Cells, Layer, layers_text, read_layers
from tribe_trust.common.imports.ledger import Table
from tribe_trust.common.imports.stacking import Fact, Facts, Key
from tribe_trust.models import Opinion, PastOpinion, Topic
from tribe_trust.services.imports.statements import StatementLedger
from tribe_trust.services.opinions import FIELDS, PAIR, Row, later_opinion
from tribe_trust.services.staleness import propositions_changed
from tribe_trust.services.topics import check_writable

# The unique fields of a past opinion: those of its pair, and its time.
VERSION = FIELDS[:3]


class OpinionLedger(StatementLedger):
    what = noun = unit = "opinions"
    model = Opinion
    key_fields, value_fields = PAIR, FIELDS[2:]
    notices_stored = True
    renamed_columns = (["source"], ["proposition"])

    def __init__(self, topic: Topic, *, checking: bool) -> None:
        check_writable(topic, "opinions")
        super().__init__(topic, checking=checking)

    def statements(self, table: Table) -> tuple[list[Key], list[Any]]:
        columns = self.fields_of(table)
        keys = zip(*(columns[name] for name in self.key_fields), strict=True)
        return list(keys), list(zip(*(columns[name] for name in self.value_fields), strict=True))

    def add_up(self, layers: Sequence[Layer], stored: Cells) -> Cells:
        opinions: list[Row] = [layer.cells for layer in layers]
        return reduce(later_opinion, opinions)

    def read(self, keys: Collection[Key]) -> Facts:
        return super().read(_in_index_order([key for key in keys if key[0] < MADE_UP and key[1] < MADE_UP]))

    def save(self, before: Facts, after: Facts) -> None:
        after, touched = self._save_past(before, after)
        self.write_rows(before, {key: after[key] for key in _in_index_order(after)}, {})
        gone = [key for key in before if after[key][0] is None]
        self.loose_propositions.update(proposition for proposition, _ in gone)
        self.loose_sources.update(source for _, source in gone)
        touched.update(key[0] for key in after if key not in before or before[key][0] != after[key][0])
        propositions_changed(self.topic, touched, refit=self.has_undone)

    def _save_past(self, before: Facts, after: Facts) -> tuple[Facts, set[int]]:
        """Returns the facts to store, and the propositions whose past opinions have changed."""
        old, new = _past_opinions(before), _past_opinions(after)
        if self.has_undone:
            new = _persons_past(before, after) | new
        after = after | _with_unlisted(after, before, [version for version in new if version not in old])
        written = [(*version, *cells[1:]) for version, cells in new.items() if cells != old.get(version)]
        bulk.insert(PastOpinion, bulk.as_columns(FIELDS, written), unique=VERSION, update=True)
        dropped = [version for version in old if version not in new]
        bulk.delete(PastOpinion, bulk.as_columns(VERSION, dropped))
        return after, {row[0] for row in (*written, *dropped)}


def _in_index_order(keys: Iterable[Key]) -> list[Key]:
    """It is faster, and every writer takes its locks in this order."""
    return sorted(sorted(keys, key=itemgetter(1)), key=itemgetter(0))


def _past_opinions(facts: Facts) -> dict[Key, Any]:
    """By VERSION. Only a layer that has a value of its own can be one."""
    return {
        (*key, layer.cells[0]): layer.cells
        for key, (value, text) in facts.items()
        if text and "[" in text
        for layer in read_layers(text, value)
        if layer.cells[0] != value[0]
    }


def _persons_past(before: Facts, after: Facts) -> dict[Key, Any]:
    """What people have said themselves stays, though a fact loses all its layers with its last import."""
    return {
        (*key, cells[0]): cells
        for key, (value, text) in before.items()
        if after[key][0]
        for number, cells in read_layers(text, value)
        if number == PERSON and cells[0] != after[key][0][0]
    }


def _with_unlisted(after: Facts, before: Facts, versions: list[Key]) -> Facts:
    """A stored past opinion that a file repeats gets a layer of its own, so that no undo takes it."""
    facts: dict[Key, Fact] = {}
    known = [version for version in versions if version[:2] in before]
    for row in bulk.lookup(PastOpinion, bulk.as_columns(VERSION, known), FIELDS):
        value, text = facts.get(row[:2]) or after[row[:2]]
        facts[row[:2]] = value, layers_text([Layer(PERSON, row[2:]), *read_layers(text, value)], value)
    return facts
