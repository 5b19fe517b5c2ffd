"""Pieces of hand-written SQL. Only `common.db` and an app's `storage` may use them."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import models

from tribe_trust.common.db.transactions import connection


def select(sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection().cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def probe(model: type[models.Model], name: str, match: str) -> str:
    """The SQL of a LEFT JOIN by index, which PostgreSQL would otherwise plan from outdated statistics."""
    table = f"{model._meta.db_table} AS {name}"
    if connection().vendor == "sqlite":
        return f"LEFT JOIN {table} ON {match}"
    return f"LEFT JOIN LATERAL (SELECT * FROM {table} WHERE {match} OFFSET 0) AS {name} ON true"


def among(column: str, ids: Iterable[int]) -> str:
    """The SQL condition that a column holds one of these ids, however many they are."""
    return f"{column} IN ({','.join(str(int(each)) for each in ids) or 'NULL'})"
