"""The two queries that a single save makes of the host's table. Building one costs five times its run."""

from functools import lru_cache, partial
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connections
from django.db.models import Expression, QuerySet

from tribe_trust.binding import paths
from tribe_trust.binding.reading import Fetch, Pair, Row, as_rows
from tribe_trust.binding.wiring import Wiring
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.common.people import parsed


class Slot(Expression):
    """A parameter that gets its value each time the query runs."""

    def __init__(self, place: int, field: Any) -> None:
        super().__init__(output_field=field)
        self.place = place

    def as_sql(self, *_: Any) -> tuple[str, list[Any]]:  # type: ignore[override]
        return "%s", [self]


class Prepared:
    """A `values_list()` query with slots, compiled once."""

    def __init__(self, rows: QuerySet[Any, Any]) -> None:
        self.query, self.using = rows.query, rows.db
        compiler = self.query.get_compiler(self.using)
        try:
            self.sql, self.parameters = compiler.as_sql()
        except EmptyResultSet:
            self.sql, self.parameters = "SELECT 1 WHERE 1 = 0", ()
        self.columns = [column for column, *_ in compiler.select]

    def __call__(self, *values: object) -> list[Row]:
        database = connections[self.using]
        filled = [
            each.output_field.get_db_prep_value(values[each.place], database)
            if isinstance(each, Slot)
            else each
            for each in self.parameters
        ]
        with database.cursor() as cursor:
            cursor.execute(self.sql, filled)
            rows = cursor.fetchall()
        compiler = self.query.get_compiler(self.using)
        return list(map(tuple, compiler.apply_converters(rows, compiler.get_converters(self.columns))))


def pair_rows(wiring: Wiring, pair: Pair) -> Fetch | None:
    """What `as_rows` gives for one source on one subject. None if that query is not the same each time."""
    values = (
        *parsed(wiring.subject.field, [pair[0]]),
        *parsed(wiring.source.field, [pair[1].removeprefix(wiring.prefix)]),
    )
    if not paths.is_plain(wiring.model._default_manager) or pair[1] == ANONYMOUS or len(values) < len(pair):
        return None
    return partial(_of_pair(wiring, wiring.database, wiring.content_types()), *values)


def row_ends(wiring: Wiring, pk: object) -> list[Row]:
    """The primary key, subject and source of one row, whether it counts or not."""
    return _of_row(wiring, wiring.database, wiring.content_types())(pk)


# The arguments after `wiring` are all else that the SQL depends on.
@lru_cache
def _of_pair(wiring: Wiring, *_: object) -> Prepared:
    ends = [(end.path, Slot(place, end.field)) for place, end in enumerate((wiring.subject, wiring.source))]
    return Prepared(as_rows(wiring, wiring.counted().filter(*ends)))


@lru_cache
def _of_row(wiring: Wiring, *_: object) -> Prepared:
    rows = wiring.about_subjects(paths.every(wiring.model)).filter(pk=Slot(0, wiring.model._meta.pk))
    return Prepared(rows.values_list("pk", wiring.subject.path, wiring.source.path))
