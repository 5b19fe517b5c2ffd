"""Orders host objects by their results, and finds the first of them without visiting the rest."""

import math
from collections.abc import Iterator
from typing import Any, TypeVar

from django.db import router
from django.db.models import Model, QuerySet, Value

from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.scores.ordering import rank
from tribe_trust.binding.scores.results import attach, check_subject, filled, rated, unrated
from tribe_trust.common.db import bulk
from tribe_trust.common.people import parsed
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Result
from tribe_trust.models.results import RANKINGS
from tribe_trust.storage.rankings import TIE_BREAK, leading_keys, obstacle, result_column

M = TypeVar("M", bound=Model)

# How many more leaders are tried than are wanted, and how many times as many at each further try.
SPARE = 10
GROWTH = 12


def annotate(field_map: FieldMap, queryset: QuerySet[M], prefix: str) -> QuerySet[M]:
    check_subject(field_map.topic, queryset.model)
    if reason := obstacle(queryset.model):
        raise InvalidInput(
            f"SQL cannot join {queryset.model._meta.label} to the results, because {reason}. "
            "Use top(queryset) to rank, and attach(objects) to read the scores."
        )
    columns = {
        f"{prefix}_{name}": result_column(field_map.topic, name, blank)
        for name, blank in filled(unrated(field_map.topic)).items()
    }
    annotated: QuerySet[M] = queryset.annotate(**columns, **{f"{prefix}_topic": Value(field_map.topic)})
    rank(annotated)
    return annotated


def top(field_map: FieldMap, queryset: QuerySet[M], count: int, by: str, offset: int = 0) -> list[M]:
    if by not in RANKINGS:
        raise InvalidInput(f"by must be one of: {', '.join(RANKINGS)}", "by")
    for name, number in (("count", count), ("offset", offset)):
        if not isinstance(number, int) or number < 0:
            raise InvalidInput(f"{name} must be a whole number, 0 or more", name)
    if by not in field_map.kind.columns:
        raise InvalidInput(
            f"Topic {field_map.topic!r} has no {by}: its results have {', '.join(field_map.kind.columns)}"
        )
    queryset = queryset.all()
    check_subject(field_map.topic, queryset.model)
    if not obstacle(queryset.model):
        narrowed = _among_leaders(field_map.topic, queryset, offset + count, by)
        return list(annotate(field_map, narrowed, "trust").order_by(f"-trust_{by}")[offset : offset + count])
    best = _best_keys(field_map.topic, queryset, offset + count, by)[offset:]
    objects: dict[str, M] = {}
    for chunk in bulk.chunks(parsed(queryset.model._meta.pk, best)):
        objects |= {str(each.pk): each for each in queryset.filter(pk__in=chunk)}
    return attach(field_map.topic, [objects[key] for key in best if key in objects], "trust")


def _leaders(topic: str, by: str, wanted: int, using: str) -> Iterator[list[str]]:
    """Ever longer lists of the keys that come before all others."""
    column, size = result_column(topic, by, getattr(unrated(topic), by)), wanted + SPARE
    while size <= bulk.IN_LIST_ROWS:
        if len(keys := leading_keys(using, column, size)) >= wanted:
            yield keys
        if len(keys) < size:
            return
        size *= GROWTH


def _among_leaders(topic: str, queryset: QuerySet[M], wanted: int, by: str) -> QuerySet[M]:
    """Only the topic's leading objects, if they fill the page: no other can then belong on it."""
    # A window function would be worked out over fewer rows.
    if not wanted or any(each.contains_over_clause for each in queryset.query.annotations.values()):
        return queryset
    for keys in _leaders(topic, by, wanted, queryset.db):
        narrowed = queryset.filter(pk__in=parsed(queryset.model._meta.pk, keys))
        if _has_rows(narrowed, wanted):
            return narrowed
        # A narrow filter leaves fewer objects to sort than there would be leaders to try.
        if not _has_rows(queryset, len(keys) * GROWTH):
            break
    return queryset


def _has_rows(queryset: QuerySet[Any], count: int) -> bool:
    return queryset.order_by()[count - 1 :].exists()


def _best_keys(topic: str, queryset: QuerySet[Any], count: int, by: str) -> list[str]:
    """The same ranking for objects that SQL cannot join to their results."""
    pks = queryset.order_by("pk").values_list("pk", flat=True).distinct()
    blank = getattr(unrated(topic), by)
    for keys in _leaders(topic, by, count, router.db_for_read(Result)):
        inside = set(map(str, pks.filter(pk__in=parsed(queryset.model._meta.pk, keys))))
        if len(inside) >= count:
            return [key for key in keys if key in inside][:count]
    keys = list(map(str, pks))
    scored = rated(topic).filter(**{f"{by}__isnull": False}).values_list(by, TIE_BREAK, "key")
    ranks = {
        key: (value, tie) for chunk in bulk.chunks(keys) for value, tie, key in scored.filter(key__in=chunk)
    }
    otherwise = (-math.inf if blank is None else blank, 0)
    return sorted(keys, key=lambda key: ranks.get(key, otherwise), reverse=True)[:count]
