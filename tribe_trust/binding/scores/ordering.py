"""What ordering by a result's column means in SQL: unrated objects last, fixed ties, and a quick first page.

A sliced query is narrowed to the topic's leading results, which an index hands over in order, if those fill
the page: no other object can then belong on it. If they do not, the query runs as it stands.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, cast

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import F, OrderBy, Q, QuerySet
from django.db.models.sql import Query
from django.db.models.sql.compiler import SQLCompiler

from tribe_trust.common.db import bulk
from tribe_trust.common.people import parsed
from tribe_trust.models.results import RANKINGS
from tribe_trust.storage.rankings import (
    TIE_BREAK,
    ReputationColumn,
    ResultColumn,
    leading_results,
    result_column,
)

SPARE = 10
GROWTH = 12


def rank(queryset: QuerySet[Any]) -> None:
    """Gives the queryset a `RankedQuery`. Its own class, and so the host's methods, stay as they are."""
    if isinstance(queryset.query, RankedQuery):
        return
    base: type = type(queryset.query)
    query = queryset.query.chain(_ranked(base))
    # Given a query that names its columns, the setter would turn `values_list()` into `values()`.
    columns, query.values_select = query.values_select, ()
    queryset.query = query
    query.values_select = columns


def leaders(
    using: str, by: ResultColumn, wanted: int, *, descending: bool, ties_ordered: bool
) -> Iterator[list[str]]:
    """Ever longer lists of the keys that come before all others."""
    size = wanted + SPARE
    while size <= bulk.IN_LIST_ROWS:
        rows = leading_results(using, by, descending, size)
        # The last value may be shared by results that were cut off, and that the site's order prefers.
        cut = rows[-1][1] if len(rows) == size and not ties_ordered else None
        if len(keys := [key for key, value in rows if value != cut]) >= wanted:
            yield keys
        if len(rows) < size:
            return
        size *= GROWTH


class RankedQuery(Query):
    def add_ordering(self, *ordering: Any) -> None:
        terms = [self._unrated_last(field) for field in ordering]
        plain = not (self.combinator or self.distinct_fields or self.selected)
        if plain and len(terms) == 1 and (column := self._indexed(terms[0])):
            # Pages need one fixed order, and this is the one that the index holds.
            tie = result_column(column.topic, TIE_BREAK)
            terms += [OrderBy(tie, descending=terms[0].descending, nulls_last=True), "pk"]
        super().add_ordering(*terms)

    def get_compiler(
        self,
        using: str | None = None,
        connection: BaseDatabaseWrapper | None = None,
        elide_empty: bool = True,
    ) -> SQLCompiler:
        query = (self._among_leaders(using) if using else None) or self
        compiler: SQLCompiler = super(RankedQuery, query).get_compiler(using, connection, elide_empty)
        return compiler

    def _unrated_last(self, field: Any) -> Any:
        """By itself, PostgreSQL puts NULL first when descending, and SQLite does when ascending."""
        term = field.asc() if isinstance(field, F) else field
        if isinstance(field, str):
            term = OrderBy(F(field.removeprefix("-")), descending=field.startswith("-"))
        if self._column(term) is None or term.nulls_first:
            return field
        return OrderBy(term.expression, descending=term.descending, nulls_last=True)

    def _column(self, term: Any) -> ResultColumn | ReputationColumn | None:
        name = getattr(term.expression, "name", "") if isinstance(term, OrderBy) else ""
        column = self.annotations.get(name)
        return column if isinstance(column, ResultColumn | ReputationColumn) else None

    def _indexed(self, term: Any) -> ResultColumn | None:
        column = self._column(term)
        return (
            column
            if isinstance(column, ResultColumn) and column.column in RANKINGS and term.nulls_last
            else None
        )

    def _among_leaders(self, using: str) -> "RankedQuery | None":
        terms: list[Any] = list(self.order_by)
        column = self._indexed(terms[0]) if terms else None
        if not (column and self.high_mark and self.model and self._can_narrow()):
            return None
        tie = getattr(terms[1], "expression", None) if len(terms) > 1 else None
        for keys in leaders(
            using,
            column,
            self.high_mark,
            descending=terms[0].descending,
            ties_ordered=isinstance(tie, ResultColumn),
        ):
            narrowed = cast(RankedQuery, self.clone())
            narrowed.add_q(Q(pk__in=parsed(self.model._meta.pk, keys)))
            if _has_rows(narrowed, self.high_mark, using):
                return narrowed
            # A narrow filter leaves fewer objects to sort than there would be leaders to try.
            if not _has_rows(self, len(keys) * GROWTH, using):
                break
        return None

    def _can_narrow(self) -> bool:
        """Whether leaving out later objects leaves the earlier rows as they are."""
        parts: list[Any] = [self.where, *self.annotations.values()]
        windowed = any(part.contains_over_clause for part in parts)
        grouped = self.group_by is not None and self.selected
        rearranged = self.combinator or self.distinct_fields or not self.standard_ordering
        return not (windowed or grouped or rearranged or self.subquery or self.is_empty())

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type(self).__bases__[1],), vars(self)


def _has_rows(query: Query, count: int, using: str) -> bool:
    probe = query.clone()
    probe.clear_limits()
    probe.clear_ordering(force=True)
    probe.set_limits(count - 1)
    return probe.has_results(using)


@cache
def _ranked(base: type) -> type[Query]:
    """The host may have a query class of its own, as soft-delete packages do."""
    return type(base.__name__, (RankedQuery, base), {})


def _blank(base: type) -> Query:
    return object.__new__(_ranked(base))
