"""Deletes the advisers, advisees, plans and goals that an import or an undo has left without a use."""

from typing import Any

from django.db.models import QuerySet

from consuasor_advice.models import Adviser, Domain, Experience, Goal, Plan, Promise
from consuasor_advice.models.facts import Keyed
from consuasor_advice.queries.recorded import FIELDS, NAMED_IN
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.imports.key_ids import created_by
from tribe_trust.common.imports.layers import KEEPS_VALUES, kept_values


def delete_unused(domain: Domain) -> None:
    """A plan or goal that the site itself has registered stays, as does an adviser with a link or promise."""
    kept = _kept_ids(domain)
    for model in NAMED_IN:
        rows: QuerySet[Any] = model._default_manager.using(alias()).filter(domain=domain)
        if model is Adviser:
            rows = rows.filter(source=None)
        ids = set(rows.values_list("pk", flat=True)) - kept[model]
        if model in (Plan, Goal):
            ids = set(created_by(domain.imports.all(), model, ids))
        if ids and (ids := ids - _used_ids(domain, model)):
            # No constraint guards these links, so whoever is about to use one must be waited for.
            bulk.lookup(model, {"id": sorted(ids)}, ["id"], lock="delete")
            for chunk in bulk.chunks(sorted(ids - _used_ids(domain, model))):
                rows.filter(pk__in=chunk).delete()


def _used_ids(domain: Domain, model: type[Keyed]) -> set[int]:
    fields = NAMED_IN[model]
    used = Experience.objects.using(alias()).filter(domain=domain).values_list(*fields).distinct()
    ids = {pk for row in used for pk in row}
    if model in (Adviser, Goal):
        promised = Promise.objects.using(alias()).filter(adviser__domain=domain).values_list(*fields)
        ids.update(pk for row in promised for pk in row)
    return ids


def _kept_ids(domain: Domain) -> dict[type[Keyed], set[int]]:
    """Those that a later undo would put back."""
    ids: dict[type[Keyed], set[int]] = {model: set() for model in NAMED_IN}
    texts = Experience.objects.using(alias()).filter(KEEPS_VALUES, domain=domain).values_list("imports")
    for (text,) in texts.iterator():
        for cells in kept_values(text, None):
            for model, fields in NAMED_IN.items():
                ids[model].update(cells[FIELDS.index(field)] for field in fields)
    return ids
