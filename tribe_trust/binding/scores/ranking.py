"""Orders host objects by their results, and finds the first of them without visiting the rest."""

import math
from typing import Any, TypeVar

from django.db import router
from django.db.models import Model, QuerySet, Value

from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.scores.ordering import leaders, rank
from tribe_trust.binding.scores.results import attach, check_subject, filled, rated, unrated
from tribe_trust.common.db import bulk
from tribe_trust.common.people import parsed
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Result
from tribe_trust.models.results import RANKINGS
from tribe_trust.storage.rankings import TIE_BREAK, obstacle, result_column

M = TypeVar("M", bound=Model)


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


def top(field_map: FieldMap, queryset: QuerySet[M], count: int, by: str) -> list[M]:
    if by not in RANKINGS:
        raise InvalidInput(f"by must be one of: {', '.join(RANKINGS)}", "by")
    if not isinstance(count, int) or count < 0:
        raise InvalidInput("count must be a whole number, 0 or more", "count")
    if by not in field_map.kind.columns:
        raise InvalidInput(
            f"Topic {field_map.topic!r} has no {by}: its results have {', '.join(field_map.kind.columns)}"
        )
    queryset = queryset.all()
    check_subject(field_map.topic, queryset.model)
    if not obstacle(queryset.model):
        return list(annotate(field_map, queryset, "trust").order_by(f"-trust_{by}")[:count])
    best = _best_keys(field_map.topic, queryset, count, by)
    objects: dict[str, M] = {}
    for chunk in bulk.chunks(parsed(queryset.model._meta.pk, best)):
        objects |= {str(each.pk): each for each in queryset.filter(pk__in=chunk)}
    return attach(field_map.topic, [objects[key] for key in best if key in objects], "trust")


def _best_keys(topic: str, queryset: QuerySet[Any], count: int, by: str) -> list[str]:
    """The same ranking for objects that SQL cannot join to their results."""
    pks = queryset.order_by("pk").values_list("pk", flat=True).distinct()
    blank = getattr(unrated(topic), by)
    for keys in leaders(
        router.db_for_read(Result), result_column(topic, by, blank), count, descending=True, ties_ordered=True
    ):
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
