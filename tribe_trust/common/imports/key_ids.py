"""The rows that a file's keys stand for, such as sources and plans. An import creates those that it lacks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Exists, ForeignObjectRel, Max, Model, OuterRef, Q, QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias

# A check creates no rows, and makes up ids from here on.
MADE_UP = 2**60


class KeyIds:
    def __init__(self, *, checking: bool) -> None:
        self.checking = checking
        self._made_up: dict[type[Model], dict[str, int]] = {}
        # The highest id of each model before the import.
        self._highest: dict[type[Model], int] = {}

    def of(
        self,
        model: type[Model],
        keys: Sequence[str],
        scope: Mapping[str, int] | None = None,
        defaults: Mapping[str, Any] | None = None,
    ) -> list[int]:
        """Takes the arguments of `bulk.ids_for`."""
        if not self.checking:
            if model not in self._highest:
                self._highest[model] = highest_id(model)
            return bulk.ids_for(model, keys, scope, defaults)
        ids = self._made_up.setdefault(model, {})
        if unknown := [key for key in keys if key not in ids]:
            within = {name: [value] * len(unknown) for name, value in (scope or {}).items()}
            ids.update(
                zip(unknown, range(MADE_UP + len(ids), MADE_UP + len(ids) + len(unknown)), strict=True)
            )
            ids.update(bulk.lookup(model, {**within, "key": unknown}, ["key", "id"]))
        return list(map(ids.__getitem__, keys))

    def created(self) -> dict[str, tuple[int, int]]:
        """An import's `created_ids`."""
        spans = {
            model._meta.label_lower: (last + 1, highest_id(model)) for model, last in self._highest.items()
        }
        return {label: (first, last) for label, (first, last) in spans.items() if first <= last}


def highest_id(model: type[Model]) -> int:
    return model._base_manager.using(alias()).aggregate(highest=Max("pk"))["highest"] or 0


def created_by(imports: QuerySet[Any], model: type[Model], ids: Iterable[int]) -> list[int]:
    """Those of these ids whose rows one of these imports has created."""
    created = imports.using(alias()).values_list("created_ids", flat=True)
    spans = [each[model._meta.label_lower] for each in created if model._meta.label_lower in each]
    return [pk for pk in ids if any(first <= pk <= last for first, last in spans)]


def unused(model: type[Model], ids: Sequence[int], derived: Collection[type[Model]]) -> QuerySet[Any]:
    """Those of these rows to which nothing refers but rows of the `derived` models. All are locked."""
    bulk.lookup(model, {"id": sorted(ids)}, ["id"], lock="delete")
    uses = [
        Q(Exists(relation.field.model._base_manager.filter(**{relation.field.name: OuterRef("pk")})))
        for relation in model._meta.get_fields(include_hidden=True)
        if isinstance(relation, ForeignObjectRel)
        and not relation.many_to_many
        and relation.field.model not in derived
    ]
    rows = model._base_manager.using(alias()).filter(pk__in=ids)
    return rows.exclude(reduce(or_, uses)) if uses else rows
