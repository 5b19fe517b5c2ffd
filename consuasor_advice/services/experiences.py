"""Records experiences in bulk, and deletes them."""

import math
import time as clock
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.db.models import Model, QuerySet

from consuasor_advice.models import Domain, Experience
from consuasor_advice.models.facts import STAGES
from consuasor_advice.offers import Table, party_key, set_key
from consuasor_advice.queries.recorded import PARTS
from consuasor_advice.services.cells import experiences_changed
from consuasor_advice.services.domains import ensure_domain
from consuasor_advice.services.storing import refuse_unknown_terms, store
from consuasor_advice.sets import NOTHING, canonical, set_fault
from tribe_trust.common.clock import as_seconds
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.keys import key_fault
from tribe_trust.common.limits import FUTURE_SECONDS
from tribe_trust.common.recording import Recorded
from tribe_trust.exceptions import InvalidInput, Problem

if TYPE_CHECKING:
    from tribe_trust.common.columns import Columns

PEOPLE = ("adviser", "advisee")


def record_experiences(domain: Domain | str, table: Table) -> Recorded:
    """Record a table of experiences: all of it or none, and only once however often it is repeated.

    The stages, `time` and `id` are optional. A row that is known already gains the stages that it
    brings. It is known by its `id`; without one, by its offer and time; with neither, by the whole
    table up to that row.
    """
    return ExperienceLoader(domain).add(table)


class ExperienceLoader:
    """`record_experiences` for a table in batches. `any_terms` admits terms that the ontology lacks."""

    def __init__(self, domain: Domain | str, *, any_terms: bool = False) -> None:
        from consuasor_advice.services.row_keys import RowKeys

        self.domain, self.any_terms = domain, any_terms
        self._keys = RowKeys()

    def add(self, table: Table) -> Recorded:
        columns = _read(table)
        columns["id"] = self._keys.fill(columns)
        return self._store(columns)

    @writer
    def _store(self, columns: dict[str, list[Any]]) -> Recorded:
        domain = ensure_domain(self.domain)
        if not self.any_terms:
            refuse_unknown_terms(domain, columns)
        return store(domain, columns)


@writer
def delete_experiences(experiences: QuerySet[Experience]) -> int:
    """Forget them, and what they taught. Returns how many there were."""
    ids = defaultdict(list)
    for domain_id, pk in experiences.using(alias()).values_list("domain", "id"):
        ids[domain_id].append(pk)
    for domain_id, own in ids.items():
        for chunk in bulk.chunks(own):
            Experience.objects.filter(id__in=chunk).delete()
        experiences_changed(domain_id, own)
    return sum(map(len, ids.values()))


def _read(table: Table) -> dict[str, list[Any]]:
    """Checked columns of canonical text, which is empty where nothing is known."""
    from tribe_trust.common.columns import Columns

    columns = Columns(table, "the experiences table")
    size = len(columns.cells("adviser"))
    columns.table = {name: _plain(columns, name) for name in (*PARTS, "id", "time") if name in columns}
    read: dict[str, list[Any]] = {name: _text(columns, name, size) for name in (*PARTS, "id")}
    read["time"] = [None] * size
    if "time" in columns:
        times = columns.times()
        columns.refuse(times > clock.time() + FUTURE_SECONDS, "time", "is in the future")
        # To the microsecond, as in an export.
        read["time"] = [None if math.isnan(time) else round(time, 6) for time in times.tolist()]
    columns.check()
    return read


def _plain(columns: "Columns", name: str) -> Any:
    """A column in which users, host objects, lists of terms and site-local times have become plain cells."""
    cells = columns.cells(name)
    rich: tuple[type, ...] = (Model, list, tuple, set, frozenset, bool)
    convert: Callable[[Any, str], object] = set_key
    if name == "time":
        rich, convert = (datetime,), lambda cell, _: as_seconds(cell) if cell == cell else None
    elif name in (*PEOPLE, "id"):
        rich, convert = (Model,), party_key
    if not any(issubclass(kind, rich) for kind in set(map(type, cells))):
        return cells
    plain = list(cells)
    for row, cell in enumerate(plain):
        try:
            plain[row] = convert(cell, name) if isinstance(cell, rich) else cell
        except InvalidInput as error:
            columns.problems.append(Problem(row + 1, name, str(error).removeprefix(f"{name} ")))
            plain[row] = "?"
    return plain


def _text(columns: "Columns", name: str, size: int) -> list[str]:
    import numpy as np

    required = name not in (*STAGES, "id")
    if not required and name not in columns:
        return [""] * size
    codes, labels = columns.text(name, required=required)
    if name not in (*PEOPLE, "id"):
        faults = [_set_fault(label, required) for label in labels] + [""]
        columns.refuse(np.array(faults, bool)[codes], name, lambda row: faults[codes[row]])
        labels = list(map(canonical, labels))
    texts: list[str] = np.array([*labels, ""], object)[codes].tolist()
    return texts


def _set_fault(text: str, required: bool) -> str:
    if required and text == NOTHING:
        return "must name at least one term"
    return "" if key_fault(text) else set_fault(text) or ""
