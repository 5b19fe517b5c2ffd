"""A domain's imports, and what is kept to undo them, for an export of facts or of a person's data."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import QuerySet

from consuasor_advice.models import Advisee, Adviser, Domain, Experience, Import
from consuasor_advice.models.facts import LOG_FIELDS, Keyed
from consuasor_advice.queries.recorded import FIELDS, NAMED_IN, PARTS
from tribe_trust.common.clock import as_datetime, as_seconds
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports.layers import KEEPS_VALUES, PERSON, kept_values, read_layers
from tribe_trust.common.imports.records import in_force

# The fields of an import that an export holds, and what it calls the cells of a layer.
TEXTS, COUNTS = ("actor", "file_name", "digest", "reading"), ("rows", "new", "changed", "facts")
CELLS = (*PARTS, "time", *LOG_FIELDS)


def exported_imports(domain: Domain) -> dict[int, dict[str, Any]]:
    """By the site's number. An export numbers them from 1, as each site that restores them has its own."""
    return {
        each.pk: {"number": number, "time": as_seconds(each.created)}
        | {name: getattr(each, name) for name in (*TEXTS, *COUNTS, "fingerprints")}
        for number, each in enumerate(in_force(Import, domain=domain).reverse(), 1)
    }


class Speller:
    """Writes layers with keys in place of ids."""

    def __init__(self) -> None:
        self._keys: dict[tuple[type[Keyed], int], str | None] = {}

    def layers(self, text: str | None, numbers: Mapping[int, int]) -> list[Any] | None:
        """Each is an import's number, or 0 for a person. With a value of its own, it is an object."""
        layers = [(numbers.get(number, PERSON), cells) for number, cells in read_layers(text, None)]
        return [
            {"import": number, **self.cells(cells)} if cells else number for number, cells in layers
        ] or None

    def cells(self, cells: tuple[Any, ...]) -> dict[str, Any]:
        """Without the advisee, who is always that of the experience."""
        named = {name: cell for name, cell in zip(CELLS, cells, strict=True) if cell is not None}
        named.pop("advisee", None)
        for model, fields in NAMED_IN.items():
            named |= {field: self._key(model, named[field]) for field in fields if field in named}
        return {name: cell for name, cell in named.items() if cell is not None}

    def _key(self, model: type[Keyed], pk: int) -> str | None:
        if (model, pk) not in self._keys:
            found = model._default_manager.using(alias()).filter(pk=pk)
            self._keys[model, pk] = found.values_list("key", flat=True).first()
        return self._keys[model, pk]


def kept_received(advisees: QuerySet[Advisee]) -> Iterator[dict[str, Any]]:
    for domain, cells in _kept(Experience.objects.filter(advisee__in=advisees)):
        yield {"what": "advice_received", "domain": domain, **_shown(cells, PARTS[2:])}


def kept_given(advisers: QuerySet[Adviser]) -> Iterator[dict[str, Any]]:
    for pk, key, domain_id in advisers.values_list("pk", "key", "domain"):
        for domain, cells in _kept(Experience.objects.filter(domain=domain_id, imports__contains=f":[{pk},")):
            if cells.get("adviser") == key:
                yield {"what": "advice_given", "domain": domain, **_shown(cells, ("goal", "plan"))}


def _kept(rows: QuerySet[Experience]) -> Iterator[tuple[str, dict[str, Any]]]:
    speller, found = Speller(), rows.filter(KEEPS_VALUES).order_by("id")
    for domain, text, *stored in found.values_list("domain__name", "imports", *FIELDS):
        for cells in kept_values(text, tuple(stored)):
            yield domain, speller.cells(cells)


def _shown(cells: dict[str, Any], parts: tuple[str, ...]) -> dict[str, Any]:
    time = as_datetime(cells["time"]) if "time" in cells else None
    return {part: cells.get(part) for part in parts} | {"time": time}
