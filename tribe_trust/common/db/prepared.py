"""A query that is compiled once, and run with many values."""

from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connections
from django.db.models import Expression, QuerySet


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

    def __call__(self, *values: object) -> list[tuple[Any, ...]]:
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
