"""Restores a domain's imports with its experiences, so that they can still be replaced or undone."""

import re
from typing import Any

from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.models import Domain, Experience, Import
from consuasor_advice.queries.domains import get_domain
from consuasor_advice.queries.imports import CELLS, COUNTS, TEXTS
from consuasor_advice.queries.recorded import FIELDS
from consuasor_advice.services.experiences import ExperienceLoader, read_table
from consuasor_advice.services.storing import as_rows, created_ids
from tribe_trust.common import limits
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.files.layout import Batch
from tribe_trust.common.imports.layers import PERSON, Layer, layers_text
from tribe_trust.common.keys import key_fault
from tribe_trust.common.people import LARGEST_INTEGER
from tribe_trust.common.recording import Recorded
from tribe_trust.exceptions import InvalidInput, InvalidRows, Problem

Table = dict[str, list[Any]]

HEX = re.compile(r"[0-9a-f]{1,64}")


class ImportRestorer:
    """What the site has imported or replaced since the export stays as it is."""

    def __init__(self) -> None:
        # The site's record of each import, by its domain and its number in the export.
        self.records: dict[tuple[str, int], Import] = {}

    def record(self, name: str, number: Any, time: Any, fingerprints: Any = (), **fields: Any) -> bool:
        """Returns whether the site lacked it. One that the site has undone comes back as another."""
        _check(number, time, fingerprints, fields)
        domain = get_domain(name, using=alias())
        created: Any = as_datetime(time)
        same = domain.imports.using(alias()).filter(digest=fields.get("digest", ""), created=created)
        found = same.filter(undone=None).first() or same.exclude(replaced_by=None).first()
        self.records[name, number] = found or domain.imports.create(
            what="experiences", into=name, created=created, fingerprints=list(fingerprints), **fields
        )
        return found is None

    def experiences(self, domain: Domain, table: Table) -> Recorded:
        loader = ExperienceLoader(domain, any_terms=True)
        if not domain.imports.using(alias()).exists():
            return loader.add(table)
        columns = read_table(table)
        keys, layers = columns["id"], self._layers(domain, columns, table.get("imports", []))
        held = dict(_find(domain, keys, ["key", "imports"]))
        replaced = {each.pk for each in self.records.values() if each.replaced_by}
        wanted = [
            held[key] is None
            if key in held
            else replaced.isdisjoint(each.number for each in layers.get(key, ()))
            for key in keys
        ]
        batch = Batch(table, list(range(1, len(keys) + 1))).where(wanted)
        try:
            done = loader.add(batch.table) if batch.lines else Recorded()
        except InvalidRows as error:
            raise batch.locate(error) from None
        _put_layers(domain, {key: own for key, own in layers.items() if key not in held})
        return Recorded(len(keys), done.new, done.changed)

    def _layers(self, domain: Domain, columns: Table, listed: list[Any]) -> dict[str, list[Layer]]:
        """By id. A layer that has the experience's own value has no cells yet."""
        layers: dict[str, list[Layer]] = {}
        for row, given in enumerate(listed):
            try:
                if given is not None:
                    offer = {field: columns[field][row] for field in OFFER_FIELDS}
                    layers[columns["id"][row]] = [self._layer(domain, offer, each) for each in given]
            except (InvalidInput, LookupError, TypeError):
                raise InvalidRows([Problem(row + 1, "imports", "must list imports of this export")]) from None
        return layers

    def _layer(self, domain: Domain, offer: dict[str, str], given: Any) -> Layer:
        number = given["import"] if isinstance(given, dict) else given
        number = PERSON if number == PERSON else self.records[domain.name, number].pk
        if not isinstance(given, dict):
            return Layer(number, None)
        columns = read_table({name: [given.get(name, offer.get(name))] for name in CELLS})
        [cells] = as_rows(columns, created_ids(domain))
        return Layer(
            number, tuple(cell if name in given else None for name, cell in zip(CELLS, cells, strict=True))
        )


def _find(domain: Domain, keys: list[str], fields: list[str]) -> list[Any]:
    return bulk.lookup(Experience, {"domain": [domain.pk] * len(keys), "key": keys}, fields)


def _put_layers(domain: Domain, layers: dict[str, list[Layer]]) -> None:
    rows = []
    for key, *stored in _find(domain, list(layers), ["key", *FIELDS]):
        own = [Layer(number, cells or tuple(stored)) for number, cells in layers[key]]
        rows.append((key, *stored, layers_text(own, tuple(stored))))
    columns = bulk.as_columns(("key", *FIELDS, "imports"), rows)
    bulk.insert(Experience, columns, {"domain": domain.pk}, unique=["domain", "key"], update=True)


def _check(number: object, time: Any, fingerprints: Any, fields: dict[str, Any]) -> None:
    def is_count(cell: object) -> bool:
        return type(cell) is int and 0 <= cell <= LARGEST_INTEGER

    def is_hex(cell: object) -> bool:
        return isinstance(cell, str) and bool(HEX.fullmatch(cell))

    sound = {
        "number": is_count(number),
        "time": type(time) in (int, float) and 0 <= time <= limits.TIME,
        "fingerprints": isinstance(fingerprints, list | tuple) and all(map(is_hex, fingerprints)),
    }
    for name, cell in fields.items():
        if name in ("actor", "file_name"):
            sound[name] = (
                isinstance(cell, str)
                and not (cell.strip() and key_fault(cell))
                and len(cell) <= limits.KEY_LENGTH
            )
        else:
            sound[name] = is_hex(cell) if name in TEXTS else name in COUNTS and is_count(cell)
    for name in (name for name, is_sound in sound.items() if not is_sound):
        raise InvalidInput("is not as an export writes it", name)
