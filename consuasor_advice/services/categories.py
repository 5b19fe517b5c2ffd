"""Ontologies from the host's own category model."""

from collections.abc import Callable, Iterable
from typing import Any

from django.core.exceptions import FieldError
from django.db.models import F, Model, QuerySet

from consuasor_advice.models import Ontology
from consuasor_advice.offers import term_key
from consuasor_advice.queries.ontologies import ONTOLOGY_COLUMNS
from consuasor_advice.services.ontologies import save_ontology
from tribe_trust.common.db import bulk
from tribe_trust.exceptions import InvalidInput

Categories = type[Model] | QuerySet[Any]
Parent = str | Callable[[Any], object]


def category_table(
    categories: Categories, *, key: str = "pk", parent: Parent = "parent", label: str | None = None
) -> dict[str, list[Any]]:
    """An ontology's table, to save as it is or with more rows.

    `parent` names a foreign key or a many-to-many field, or is a function from a category to its
    parent or parents. A django-treebeard path tree needs neither. A category whose parents are not
    among `categories` is a root.
    """
    rows = categories.all() if isinstance(categories, QuerySet) else categories._default_manager.all()
    try:
        # As expressions, because early 5.2 releases drop a name that is given twice.
        found = rows.values_list("pk", F(key), F(label or key))
        named = {pk: (term_key(term), text) for pk, term, text in found}
        links = [(pk, above) for pk, above in _links(rows, parent) if pk in named and above in named]
    except FieldError as error:
        raise InvalidInput(f"{rows.model._meta.label}: {error}") from None
    if len({term for term, _ in named.values()}) < len(named):
        raise InvalidInput(
            f"{rows.model._meta.label}.{key} is not unique, so it cannot name the terms", "key"
        )
    links += [(pk, None) for pk in named.keys() - {pk for pk, _ in links}]
    return bulk.as_columns(
        ONTOLOGY_COLUMNS,
        [
            (named[pk][0], "" if above is None else named[above][0], named[pk][1] if label else "")
            for pk, above in links
        ],
    )


def ontology_from_model(
    name: str, categories: Categories, *, key: str = "pk", parent: Parent = "parent", label: str | None = None
) -> Ontology:
    """Save the `category_table`. Call it again whenever the categories change."""
    return save_ontology(name, category_table(categories, key=key, parent=parent, label=label))


def _links(rows: QuerySet[Any], parent: Parent) -> Iterable[tuple[Any, Any]]:
    if callable(parent):
        return [(row.pk, getattr(above, "pk", above)) for row in rows for above in _several(parent(row))]
    if hasattr(rows.model, "steplen") and not hasattr(rows.model, parent):
        by_path = dict(rows.values_list("path", "pk"))
        return [(pk, by_path.get(path[: -rows.model.steplen])) for path, pk in by_path.items()]
    return rows.values_list("pk", f"{parent}__pk")


def _several(found: object) -> Iterable[object]:
    return found if isinstance(found, Iterable) and not isinstance(found, str) else [found]
