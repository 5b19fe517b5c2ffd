"""Imported traits."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports import layers
from tribe_trust.common.imports.layers import kept_values, stated_by
from tribe_trust.common.imports.ledger import Table, fact_columns, keys_in
from tribe_trust.common.imports.stacking import NO_FACT, Facts, Key
from tribe_trust.models import AccountTrait, ForgottenTrait, OpinionTrait, Topic
from tribe_trust.models.evidence import TRAIT_FIELDS
from tribe_trust.queries.evidence import trait_value
from tribe_trust.services import traits
from tribe_trust.services.imports.base import EvidenceLedger, changed_keys


class TraitLedger(EvidenceLedger):
    """A fact is one trait. It lies in one of three tables, and its key is a `traits.TraitKey`."""

    what, noun, unit = "traits", "rows of traits", "traits"
    model = OpinionTrait
    key_fields, value_fields = ("proposition", "source", "name"), TRAIT_FIELDS

    def __init__(self, topic: Topic | None, *, checking: bool) -> None:
        super().__init__(topic, checking=checking)
        self.names: dict[traits.TraitModel, set[str]] = {AccountTrait: set(), OpinionTrait: set()}

    def rows(self) -> QuerySet[Any]:
        return OpinionTrait.objects.filter(proposition__topic=self.topic_id)

    def statements(self, table: Table) -> tuple[list[Key], list[Any]]:
        checked, _ = traits.checked_traits(traits.trait_rows(table), self.topic_or_none)
        keys = sorted({source for source, _ in checked})
        sources = dict(zip(keys, self.source_ids(keys), strict=True))
        keys = sorted({about for _, about in checked if about is not None})
        propositions: dict[str | None, int] = dict(zip(keys, self.proposition_ids(keys), strict=True))
        said = {
            (propositions.get(about), sources[key], name): None
            if value is None
            else traits.trait_fields(value)
            for (key, about), values in checked.items()
            for name, value in values.items()
        }
        for model, names in self.names.items():
            names.update(key[-1] for key, cells in said.items() if cells and _model_of(key) is model)
            traits.check_names(model, names)
        return list(said), list(said.values())

    def read(self, keys: Collection[Key]) -> Facts:
        found: Facts = {}
        for model, fields, rows in _by_table(keys):
            for key, (cells, text) in self.read_rows(model, bulk.as_columns(fields, rows), fields).items():
                found[(None, *key)[-3:]] = traits.trait_fields(trait_value(*cells)), text
        for key, (_, text) in traits.find_forgotten(keys).items():
            # The site may have set the trait again since an import emptied it.
            value = found.get(key, NO_FACT)[0]
            found[key] = (
                value,
                layers.with_person(text, None, value, value, lambda _, last: last) if value else text,
            )
        return found

    def keys_of(self, number: int) -> Iterator[list[Key]]:
        for rows in (self.rows(), ForgottenTrait.objects.all()):
            yield from keys_in(rows.filter(stated_by(number)), self.key_fields)
        for keys in keys_in(AccountTrait.objects.filter(stated_by(number)), self.key_fields[1:]):
            yield [(None, *key) for key in keys]

    def size_of(self, number: int) -> int:
        tables = (self.rows(), AccountTrait.objects.all(), ForgottenTrait.objects.all())
        return sum(rows.using(alias()).filter(stated_by(number)).count() for rows in tables)

    def count(self, before: Facts, after: Facts) -> tuple[int, int]:
        """In accounts and opinions. Those that had none of these traits are new."""
        owners = {key[:2] for key in changed_keys(before, after)}
        new = len(owners - {key[:2] for key, (value, _) in before.items() if value})
        return new, len(owners) - new

    def save(self, before: Facts, after: Facts) -> None:
        for model, fields, keys in _by_table(key for key, (value, _) in after.items() if value):
            facts = {key: after[(None, *key)[-3:]] for key in keys}
            bulk.insert(model, fact_columns(facts, fields, TRAIT_FIELDS), unique=fields, update=True)
        emptied = [key for key in before if after[key][0] is None]
        for model, fields, keys in _by_table(emptied):
            bulk.delete(model, bulk.as_columns(fields, keys))
        traits.delete_forgotten(before)
        forgotten = [(*key, after[key][1]) for key in emptied if kept_values(after[key][1], None)]
        bulk.insert(ForgottenTrait, bulk.as_columns((*self.key_fields, "imports"), forgotten))
        self.loose_propositions.update(key[0] for key in emptied if key[0])
        self.loose_sources.update(key[1] for key in emptied)
        traits.traits_changed(self.topic_or_none, changed := changed_keys(before, after))
        self.has_changed |= bool(changed)


def _model_of(key: Key) -> traits.TraitModel:
    return AccountTrait if key[0] is None else OpinionTrait


def _by_table(keys: Iterable[Key]) -> Iterator[tuple[traits.TraitModel, Sequence[str], list[Key]]]:
    """Each table of traits, with its unique fields and their cells for these keys."""
    listed = list(keys)
    yield AccountTrait, TraitLedger.key_fields[1:], sorted(key[1:] for key in listed if key[0] is None)
    yield OpinionTrait, TraitLedger.key_fields, sorted(key for key in listed if key[0] is not None)
