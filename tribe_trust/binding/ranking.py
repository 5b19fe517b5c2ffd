"""Orders host objects by their results, and finds the first of them without visiting the rest.

A sliced query first tries only the topic's leading results, which an index hands over in order.
If those fill the page, no other object can belong on it. If not, the query runs as it stands.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, Self, TypeVar

from django.db import router
from django.db.models import F, Model, OrderBy, QuerySet, Value

from tribe_trust.binding import paths
from tribe_trust.binding.columns import TIE_BREAK, ResultColumn, has_plain_key, leading_results, result_column
from tribe_trust.binding.scores import Trust, attach, check_subject, rated
from tribe_trust.binding.wiring import Wiring
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Result

M = TypeVar("M", bound=Model)

INDEXED = ("low", "score")
SPARE = 10
GROWTH = 12


def annotate(wiring: Wiring, queryset: QuerySet[M], prefix: str) -> QuerySet[M]:
    check_subject(wiring.topic, queryset.model)
    if obstacle := _obstacle(queryset.model):
        raise InvalidInput(
            f"SQL cannot join {queryset.model._meta.label} to the results, because {obstacle}. "
            "Use top(queryset) to rank, and attach(objects) to read the scores."
        )
    columns = {f"{prefix}_{name}": result_column(wiring.topic, name) for name in Trust._fields}
    annotated: QuerySet[M] = queryset.annotate(**columns, **{f"{prefix}_topic": Value(wiring.topic)})
    if not isinstance(annotated, Ranked):
        annotated.__class__ = _ranked(annotated.__class__)
    return annotated


def top(wiring: Wiring, queryset: QuerySet[M], count: int, by: str) -> list[M]:
    if by not in INDEXED:
        raise InvalidInput(f"by must be one of: {', '.join(INDEXED)}", "by")
    if not isinstance(count, int) or count < 0:
        raise InvalidInput("count must be a whole number, 0 or more", "count")
    if not (wiring.binding.scale or set(wiring.answers) <= {"yes", "no"}):
        raise InvalidInput(f"Topic {wiring.topic!r} has no score: it is neither a scale nor yes and no")
    queryset = queryset.all()
    check_subject(wiring.topic, queryset.model)
    if not _obstacle(queryset.model):
        return list(annotate(wiring, queryset, "trust").order_by(f"-trust_{by}")[:count])
    best = _best_keys(wiring.topic, queryset, count, by)
    objects: dict[str, M] = {}
    for chunk in bulk.chunks(paths.parsed(queryset.model._meta.pk, best)):
        objects |= {str(each.pk): each for each in queryset.filter(pk__in=chunk)}
    return attach(wiring.topic, [objects[key] for key in best if key in objects], "trust")


def _obstacle(model: type[Model]) -> str | None:
    if router.db_for_write(model) != alias():
        return "it is in another database"
    return None if has_plain_key(model) else "its primary key is not a plain integer, UUID or text"


def _best_keys(topic: str, queryset: QuerySet[Any], count: int, by: str) -> list[str]:
    """The same ranking for objects that SQL cannot join to their results."""
    pks = queryset.order_by("pk").values_list("pk", flat=True).distinct()
    for keys in _leaders(router.db_for_read(Result), topic, by, count, descending=True, ties_ordered=True):
        inside = set(map(str, pks.filter(pk__in=paths.parsed(queryset.model._meta.pk, keys))))
        if len(inside) >= count:
            return [key for key in keys if key in inside][:count]
    keys = list(map(str, pks))
    scored = rated(topic).filter(**{f"{by}__isnull": False}).values_list(by, TIE_BREAK, "key")
    ranks = sorted((row for chunk in bulk.chunks(keys) for row in scored.filter(key__in=chunk)), reverse=True)
    return list(dict.fromkeys([*(row[2] for row in ranks), *keys]))[:count]


def _leaders(
    using: str, topic: str, column: str, wanted: int, *, descending: bool, ties_ordered: bool
) -> Iterator[list[str]]:
    """Ever longer lists of the keys that come before all others."""
    size = wanted + SPARE
    while size <= bulk.IN_LIST_ROWS:
        rows = leading_results(using, topic, column, descending, size)
        # The last value may be shared by results that were cut off, and that the site's order prefers.
        cut = rows[-1][1] if len(rows) == size and not ties_ordered else None
        if len(keys := [key for key, value in rows if value != cut]) >= wanted:
            yield keys
        if len(rows) < size:
            return
        size *= GROWTH


class Ranked(QuerySet[Any]):
    """Mixed into the class of an annotated queryset, so that the host's own methods remain."""

    def order_by(self, *fields: Any) -> Self:
        terms = [self._unrated_last(field) for field in fields]
        plain = not (self.query.combinator or self.query.distinct_fields or self._fields)  # type: ignore[attr-defined]
        if len(terms) == 1 and plain and (column := self._indexed(terms[0])):
            # Pages need one fixed order, and this is the one that the index holds.
            tie = result_column(column.topic, TIE_BREAK)
            terms += [OrderBy(tie, descending=terms[0].descending), "pk"]
        return super().order_by(*terms)

    def _unrated_last(self, field: Any) -> Any:
        """By itself, PostgreSQL puts NULL first when descending, and SQLite does when ascending."""
        term = field.asc() if isinstance(field, F) else field
        if isinstance(field, str):
            term = OrderBy(F(field.removeprefix("-")), descending=field.startswith("-"))
        if self._column(term) is None or term.nulls_first:
            return field
        return OrderBy(term.expression, descending=term.descending, nulls_last=True)

    def _column(self, term: Any) -> ResultColumn | None:
        name = getattr(term.expression, "name", "") if isinstance(term, OrderBy) else ""
        column = self.query.annotations.get(name)
        return column if isinstance(column, ResultColumn) else None

    def _indexed(self, term: Any) -> ResultColumn | None:
        column = self._column(term)
        return column if column and column.column in INDEXED and term.nulls_last else None

    def _fetch_all(self) -> None:
        if self._result_cache is None:
            self._result_cache = self._page_of_leaders()
        super()._fetch_all()

    def _page_of_leaders(self) -> list[Any] | None:
        query = self.query
        start, stop, terms = query.low_mark, query.high_mark, list(query.order_by)
        if not (stop and terms and self._can_narrow() and (column := self._indexed(terms[0]))):
            return None
        lead: Any = terms[0]
        tie = getattr(terms[1], "expression", None) if len(terms) > 1 else None
        leaders = _leaders(
            self.db,
            column.topic,
            column.column,
            stop,
            descending=lead.descending,
            ties_ordered=isinstance(tie, ResultColumn),
        )
        whole = self.all()
        whole.query.clear_limits()
        for keys in leaders:
            page = whole.filter(pk__in=paths.parsed(self.model._meta.pk, keys))[start:stop]
            rows: list[Any] = list(self._iterable_class(page))  # type: ignore[call-overload]
            if len(rows) == stop - start:
                return rows
            # A narrow filter leaves fewer objects to sort than there would be leaders to try.
            if not whole.order_by()[len(keys) * GROWTH :].exists():
                break
        return None

    def _can_narrow(self) -> bool:
        """Whether leaving out later objects leaves the earlier rows as they are."""
        query = self.query
        parts: list[Any] = [query.where, *query.annotations.values()]
        windowed = any(part.contains_over_clause for part in parts)
        grouped = query.group_by is not None and self._fields is not None  # type: ignore[attr-defined]
        rearranged = query.combinator or query.distinct_fields or not query.standard_ordering
        return not (windowed or grouped or rearranged or query.is_empty())

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type(self).__bases__[1],), self.__getstate__()


@cache
def _ranked(base: type[QuerySet[Any]]) -> type[QuerySet[Any]]:
    return type(base.__name__, (Ranked, base), {})


def _blank(base: type[QuerySet[Any]]) -> QuerySet[Any]:
    return object.__new__(_ranked(base))
