"""Imported experiences. Each cell has the value of the last layer that gives one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, reduce
from typing import Any

from django.db.models import QuerySet

from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.jobs import refit_now
from consuasor_advice.models import Adviser, Domain, Erasure, Experience, Import
from consuasor_advice.queries.recorded import FIELDS
from consuasor_advice.services.experiences import keyed_columns, read_table
from consuasor_advice.services.imports.keyless import Doubles, KeylessRows
from consuasor_advice.services.imports.leftovers import delete_unused
from consuasor_advice.services.labels import replace_labels
from consuasor_advice.services.personal import ERASED_PREFIX, erased_key
from consuasor_advice.services.storing import OFFER, Row, as_rows, overlaid
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports.layers import Cells, Layer
from tribe_trust.common.imports.ledger import Ledger, Table
from tribe_trust.common.imports.stacking import Facts, Key
from tribe_trust.exceptions import InvalidInput

ADVISER, ADVISEE, TIME = map(FIELDS.index, ("adviser", "advisee", "timestamp"))


class ExperienceLedger(Ledger):
    """In a check, the domain may be one that is not stored."""

    log, erasures = Import, Erasure
    what = noun = unit = "experiences"
    person_column = "advisee"
    model = Experience
    key_fields, value_fields = ("key",), FIELDS
    notices_stored = True
    renamed_columns = (
        ["adviser"],
        ["advisee"],
        ["goal", "outcome"],
        ["plan", "committed", "executed"],
        ["time"],
        ["id"],
    )

    def __init__(self, domain: Domain, *, checking: bool) -> None:
        super().__init__(domain.name, checking=checking)
        self.domain, self.domain_id = domain, domain.pk or 0
        # To the microsecond, as in an export.
        self.now = round(self.now, 6)
        self.was_empty = not self.rows().exists()
        self.keyless = KeylessRows(self, any_will_do=checking and self.was_empty)
        self.doubled = Doubles(self)
        # The new key of each adviser who has been erased since they gave the file's advice.
        self.nameless: dict[str, str] = defaultdict(erased_key)
        self.has_changed = self.has_overwritten = False

    def rows(self) -> QuerySet[Any]:
        return Experience.objects.using(alias()).filter(domain=self.domain_id)

    def statements(self, table: Table) -> tuple[list[Key], list[Any]]:
        columns = read_table(table)
        keys, times = self.keyless.made_up(columns), columns["time"]
        columns = keyed_columns(self.domain, columns) | {
            "adviser": self._without_names(columns["adviser"], times),
            "time": [self.now if time is None else time for time in times],
        }
        rows = as_rows(columns, lambda model, named: self.ids.of(model, named, {"domain": self.domain_id}))
        if not (self.chosen or self.was_empty):
            self.doubled.note(rows, columns["id"], times)
        if self.replaced:
            self.keyless.adopt(keys, rows, columns["id"], times)
        return list(zip(keys, strict=True)), rows

    def _without_names(self, advisers: list[str], times: list[float | None]) -> list[str]:
        advisers = list(advisers)
        for row in self.erased_rows(advisers, times):
            advisers[row] = self.nameless[advisers[row]]
        return advisers

    @cached_property
    def erased_advisers(self) -> set[int]:
        erased = Adviser.objects.using(alias()).filter(domain=self.domain_id, key__startswith=ERASED_PREFIX)
        return set(erased.values_list("pk", flat=True))

    def beside(self, said: Row, stored: Row) -> Cells:
        """A row without a time keeps the stored one, and an adviser who was erased gets no name back."""
        cells = list(said)
        if said[TIME] == self.now:
            cells[TIME] = stored[TIME]
        if said[ADVISER] != stored[ADVISER] and stored[ADVISER] in self.erased_advisers:
            cells[ADVISER], self.has_overwritten = stored[ADVISER], True
        return tuple(cells)

    def add_up(self, layers: Sequence[Layer], stored: Cells) -> Cells:
        own = [layer.cells for layer in layers if layer.number == self.number]
        for field, ids in zip(OFFER_FIELDS, zip(*(each[OFFER] for each in own), strict=True), strict=False):
            if len(set(ids)) > 1:
                raise InvalidInput(f"belongs to advice with another {field}", "id")
        cells = list(reduce(overlaid, (layer.cells for layer in layers)))
        if stored is None or len(own) == len(layers):
            return tuple(cells)
        if own and own[0][ADVISEE] != stored[ADVISEE]:
            fix = "Only a file that replaces the import of that advice can change whom it was for"
            raise InvalidInput(f"belongs to advice with another advisee. {fix}", "id")
        # A guest's advice may have become a member's since. A person's report names no offer or time.
        cells[ADVISEE] = stored[ADVISEE]
        for place in (*range(len(OFFER_FIELDS)), TIME):
            cells[place] = stored[place] if cells[place] is None else cells[place]
        return tuple(cells)

    def read(self, keys: Collection[Key]) -> Facts:
        if self.checking and self.was_empty:
            return {}
        # Each key that was made up for this file occurs once, and so is not stored yet.
        ids = sorted(key for (key,) in keys if not key.startswith(self.keyless.own_start))
        wanted: bulk.Columns = {"domain": [self.domain_id] * len(ids), "key": ids}
        return self.read_rows(Experience, wanted, self.key_fields)

    def save(self, before: Facts, after: Facts) -> None:
        changed = {key for key, (value, _) in before.items() if value != after[key][0]}
        self.write_rows(before, after | self._of_deleted_advisers(after, changed), {"domain": self.domain_id})
        self.has_overwritten |= bool(changed) or any(fact[1] and "[" in fact[1] for fact in before.values())
        self.has_changed |= bool(changed) or len(after) > len(before)

    def _of_deleted_advisers(self, after: Facts, changed: set[Key]) -> Facts:
        """An adviser is deleted with all their advice, so none of it is put back."""
        advisers = {key: after[key][0][ADVISER] for key in changed if after[key][0]}
        alive = set(bulk.lookup(Adviser, {"id": sorted(set(advisers.values()))}, ["id"], lock="keep"))
        return {key: (None, None) for key, adviser in advisers.items() if (adviser,) not in alive}

    def doubles(self) -> Iterator[tuple[int, int]]:
        return self.doubled.found()

    def record_fields(self) -> dict[str, Any]:
        return {"domain": self.domain}

    def tidy(self) -> None:
        if self.has_undone:
            # What was put back may name a term by its label, from before the domain had its ontology.
            replace_labels(self.domain)
        if self.has_undone or self.has_overwritten:
            delete_unused(self.domain)
        if self.has_changed:
            refit_now([self.domain_id])
