"""Reads a domain's stored distributions, never half of one generation and half of the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from django.db.models import F, QuerySet

from consuasor_advice.models import Cell, Domain, Generation
from consuasor_advice.queries.vocabularies import cached
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias

if TYPE_CHECKING:
    from consuasor_advice.core import Adaptive, Vocabulary

T = TypeVar("T")


@dataclass
class Learned:
    """One generation. An unsaved one stands for a domain of which nothing has been learned yet."""

    generation: Generation
    parameters: dict[str, Any] | None = None

    def read(self, keys: Sequence[str]) -> dict[str, bytes]:
        """In one query. Keys without a cell are left out."""
        if self.generation.pk is None:
            return {}
        wanted: bulk.Columns = {"generation": [self.generation.pk] * len(keys), "key": list(keys)}
        return {key: bytes(data) for key, data in bulk.lookup(Cell, wanted, ["key", "data"])}

    @cached_property
    def actions(self) -> "Vocabulary":
        return cached(self.generation.actions_version, lambda: self._tables("actions"))

    @cached_property
    def goals(self) -> "Vocabulary":
        return cached(self.generation.goals_version, lambda: self._tables("goals"))

    @cached_property
    def model(self) -> "Adaptive":
        from consuasor_advice.core import Adaptive, Parameters

        # Parameters tuned by another release may have names that this one lacks.
        known = {field.name for field in fields(Parameters)}
        tuned = {name: value for name, value in (self.parameters or {}).items() if name in known}
        return Adaptive(
            self.actions,
            self.goals,
            half_life_days=self.generation.half_life_days,
            parameters=Parameters(**tuned),
        )

    def _tables(self, field: str) -> bytes:
        return bytes(generations().values_list(field, flat=True).get(pk=self.generation.pk))


def generations() -> QuerySet[Generation]:
    return Generation.objects.using(alias()).defer("actions", "goals")


def consistently(domain: Domain, use: Callable[[Learned], T]) -> T:
    """Run `use` on the live generation, and again if a rebuild replaced it meanwhile."""
    live = generations().filter(domain=domain, live=True)
    while True:
        generation = live.annotate(parameters=F("domain__tuning__parameters")).first()
        if generation is None:
            return use(Learned(Generation()))
        try:
            found = use(Learned(generation, generation.parameters))
        except Exception:
            if live.filter(pk=generation.pk).exists():
                raise
        else:
            if live.filter(pk=generation.pk).exists():
                return found
