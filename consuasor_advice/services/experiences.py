"""Records experiences in bulk, and deletes them."""

import math
import time as clock
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.functional import LazyObject

from consuasor_advice import limits
from consuasor_advice.columns import STAGES
from consuasor_advice.jobs import refit_now
from consuasor_advice.models import Domain, Experience
from consuasor_advice.models.facts import LOG_FIELDS, Arm, Team
from consuasor_advice.offers import Table, party_key, set_key
from consuasor_advice.queries.known_sets import by_keys, is_term
from consuasor_advice.queries.recorded import PARTS
from consuasor_advice.services.domains import ensure_domain
from consuasor_advice.services.storing import store
from consuasor_advice.sets import NOTHING, canonical, set_fault, yes_and_no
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

    The stages, `prior`, `value`, `earned`, `time` and `id` are optional. A row that is known already gains
    the stages that it brings. It is known by its `id`; without one, by its offer and time; with neither, by
    the whole table up to that row.
    """
    return ExperienceLoader(domain).add(table)


class ExperienceLoader:
    """`record_experiences` for a table in batches. `any_terms` takes every plan and goal as it is written."""

    def __init__(self, domain: Domain | str, *, any_terms: bool = False) -> None:
        from consuasor_advice.services.row_keys import RowKeys

        self.domain, self.any_terms = domain, any_terms
        self._keys = RowKeys()

    def add(self, table: Table) -> Recorded:
        columns = read_table(table)
        return self._add(columns | {"id": self._keys.fill(columns)})

    @writer
    def _add(self, columns: dict[str, list[Any]]) -> Recorded:
        domain = ensure_domain(self.domain)
        return store(domain, columns if self.any_terms else keyed_columns(domain, columns))


@writer
def delete_experiences(experiences: QuerySet[Experience]) -> int:
    """Forget them, and what they taught. Returns how many there were."""
    rows = list(experiences.using(alias()).values_list("id", "domain"))
    for chunk in bulk.chunks(rows):
        Experience.objects.filter(id__in=[row[0] for row in chunk]).delete()
    refit_now({row[1] for row in rows})
    return len(rows)


def keyed_columns(domain: Domain, columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """The columns of `read_table`, with every plan and goal spelled by its key."""
    return by_keys(domain, columns | {stage: _said(domain, columns, stage) for stage in STAGES})


def _said(domain: Domain, columns: dict[str, list[Any]], stage: str) -> list[str]:
    """A stage's column, in which yes has become what was advised, and no has become nothing."""
    advised, cells = columns["goal" if stage == "outcome" else "plan"], columns[stage]
    words = yes_and_no(set(cells) - {""}, set(advised), partial(is_term, domain, stage))
    if not words:
        return cells
    pairs = zip(cells, advised, strict=True)
    return [(usual if words[cell] else NOTHING) if cell in words else cell for cell, usual in pairs]


def read_table(table: Table) -> dict[str, list[Any]]:
    """Checked columns of canonical text, which is empty where nothing is known."""
    from tribe_trust.common.columns import Columns

    columns = Columns(table, "the experiences table")
    size = len(columns.cells("adviser"))
    columns.table = {
        name: _plain(columns, name) for name in (*PARTS, "id", "time", *LOG_FIELDS) if name in columns
    }
    read: dict[str, list[Any]] = {name: _text(columns, name, size) for name in (*PARTS, "id")}
    read["time"] = [None] * size
    if "time" in columns:
        times = columns.times()
        columns.refuse(times > clock.time() + FUTURE_SECONDS, "time", "is in the future")
        # To the microsecond, as in an export.
        read["time"] = [None if math.isnan(time) else round(time, 6) for time in times.tolist()]
    read |= _log(columns, size)
    columns.check()
    return read


def _log(columns: "Columns", size: int) -> dict[str, list[Any]]:
    import numpy as np

    log: dict[str, list[Any]] = {name: [None] * size for name in LOG_FIELDS}
    for name in filter(columns.__contains__, limits.LOGGED):
        numbers, whole = columns.numbers(name, *limits.LOGGED[name]), name in ("place", "rank", "position")
        if whole:
            numbers = numbers.clip(*limits.LOGGED[name])
            columns.refuse(numbers % 1 > 0, name, "must be a whole number")
        log[name] = [None if math.isnan(each) else int(each) if whole else each for each in numbers.tolist()]
    for name, allowed in (("arm", Arm.values), ("team", Team.values)):
        if name in columns:
            codes, labels = columns.text(name, required=False)
            unknown = np.array([*(label not in allowed for label in labels), False])[codes]
            columns.refuse(unknown, name, f"must be one of {', '.join(allowed)}")
            log[name] = np.array([*labels, None], object)[codes].tolist()
    return log


def _plain(columns: "Columns", name: str) -> Any:
    """A column in which users, host objects, lists of terms and site-local times have become plain cells."""
    cells = columns.cells(name)
    rich: tuple[type, ...] = (Model, list, tuple, set, frozenset)
    convert: Callable[[Any, str], object] = set_key
    if name == "time":
        rich, convert = (datetime,), lambda cell, _: as_seconds(cell) if cell == cell else None
    elif name in LOG_FIELDS:
        return cells
    elif name in ("goal", "plan"):
        rich += (bool,)
    elif name in (*PEOPLE, "id"):
        rich, convert = (Model, LazyObject, AnonymousUser, HttpRequest), party_key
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
