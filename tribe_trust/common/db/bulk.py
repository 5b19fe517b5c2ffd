"""Statements on many rows, given as columns. They skip model instances, which cost more than the SQL."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count, repeat
from operator import itemgetter
from typing import Any, Literal, TypeVar, cast

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.expressions import RawSQL

from tribe_trust.common.db.sql import select
from tribe_trust.common.db.transactions import connection

T = TypeVar("T")
Columns = Mapping[str, Sequence[Any]]

# A row that is kept cannot be deleted, one that is to change is ours alone, and "free" skips those in use.
Lock = Literal["keep", "change", "free", "delete"]
ROW_LOCKS: dict[Lock | None, str] = {
    None: "",
    "keep": "FOR KEY SHARE",
    "change": "FOR NO KEY UPDATE",
    "free": "FOR NO KEY UPDATE SKIP LOCKED",
    "delete": "FOR UPDATE",
}

STATEMENT_ROWS = 50_000
ANALYSE_ROWS = 2000
REPLAN_ROWS = 200
# Well under the 32,766 parameters that SQLite allows in one statement.
IN_LIST_ROWS = 10_000


def chunks(items: Sequence[T], size: int = IN_LIST_ROWS) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def as_columns(names: Iterable[str], rows: Iterable[Sequence[Any]]) -> dict[str, list[Any]]:
    """Cells beyond the named columns are left out.

    `zip(*rows)` would make an iterator for each row, and so set off full garbage collections.
    """
    listed = list(rows)
    return {name: list(map(itemgetter(index), listed)) for index, name in enumerate(names)}


def insert(
    model: type[models.Model],
    columns: Columns,
    constants: Mapping[str, Any] | None = None,
    *,
    unique: Sequence[str] = (),
    update: bool = False,
    add: Sequence[str] = (),
) -> int:
    """Insert rows, and return how many were written.

    Columns hold numbers, text, None, bytes, or what a JSONField takes; `constants` hold any value,
    the same in each row. Fields that are left out get their `db_default`. A row that clashes on
    `unique` is skipped, unless `update` overwrites the stored one or `add` names fields to add to
    it; then no two rows may share a key.
    """
    database = connection()
    quote = database.ops.quote_name
    constants = constants or {}
    fields = {name: _field(model, name) for name in (*columns, *constants)}
    fixed = [fields[name].get_db_prep_save(value, database) for name, value in constants.items()]
    names = {name: quote(str(field.column)) for name, field in fields.items()}
    table = quote(model._meta.db_table)
    changes = [
        f"{column} = {f'{table}.{column} + ' if name in add else ''}EXCLUDED.{column}"
        for name, column in names.items()
        if name in add or (update and name not in unique)
    ]
    action = f"UPDATE SET {', '.join(changes)}" if changes else "NOTHING"
    clash = f"ON CONFLICT ({', '.join(names[name] for name in unique)}) DO {action}" if unique else ""
    head = f"INSERT INTO {table} ({', '.join(names.values())})"
    written = 0
    with database.cursor() as cursor:
        for parts in zip(*(chunks(column, STATEMENT_ROWS) for column in columns.values()), strict=True):
            # PostgreSQL takes longer to plan the reading of arrays than to write one row.
            by_row = database.vendor == "sqlite" or len(parts[0]) == 1
            cells = [_cells(fields[name], part, by_row) for name, part in zip(columns, parts, strict=True)]
            if by_row:
                rows = list(zip(*cells, *map(repeat, fixed), strict=False))
                cursor.executemany(f"{head} VALUES ({', '.join(['%s'] * len(fields))}) {clash}", rows)
            else:
                values, source = _postgres_rows([fields[name] for name in columns], database)
                values += [f"%s::{_postgres_type(fields[name], database)}" for name in constants]
                cursor.execute(
                    f"{head} SELECT {', '.join(values)} FROM {source} {clash}", [*fixed, *map(_json, cells)]
                )
            written += cursor.rowcount
        if written >= ANALYSE_ROWS and database.vendor == "postgresql":
            # Autovacuum cannot see into a transaction, so the rest of it would be planned for a tiny table.
            cursor.execute("SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [table])
            if cursor.fetchone()[0] < ANALYSE_ROWS:
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")
        if written >= REPLAN_ROWS and database.vendor == "postgresql":
            # The connection keeps each foreign-key check's plan from when the tables were small.
            cursor.execute("DISCARD PLANS")
    return written


def lookup(
    model: type[models.Model],
    keys: Columns,
    wanted: Sequence[str],
    *,
    lock: Lock | None = None,
) -> list[tuple[Any, ...]]:
    """The `wanted` fields, unconverted, of the rows that match the given whole-number or text keys."""
    database = connection()
    quote = database.ops.quote_name
    fields = [_field(model, name) for name in keys]
    selected = ", ".join(f"stored.{quote(str(_field(model, name).column))}" for name in wanted)
    table = f"{quote(model._meta.db_table)} AS stored"
    sqlite = database.vendor == "sqlite"
    locking = "" if sqlite else ROW_LOCKS[lock]

    def matching(values: Iterable[str]) -> str:
        columns = (quote(str(field.column)) for field in fields)
        return " AND ".join(
            f"stored.{column} = {value}" for column, value in zip(columns, values, strict=False)
        )

    if all(len(column) == 1 for column in keys.values()):
        sql = f"SELECT {selected} FROM {table} WHERE {matching(repeat('%s'))} {locking}"
        return select(sql, [column[0] for column in keys.values()])
    # Both forms force one index probe per key. The planner, on statistics from before an import, would scan.
    if sqlite:
        match = matching(f"json_extract(given.value, '$[{index}]')" for index in count())
        sql = f"SELECT {selected} FROM json_each(%s) AS given CROSS JOIN {table} ON {match}"
    else:
        values, source = _postgres_rows(fields, database)
        one = f"SELECT {selected} FROM {table} WHERE {matching(values)} OFFSET 0 {locking}"
        sql = f"SELECT found.* FROM {source}, LATERAL ({one}) AS found"
    found: list[tuple[Any, ...]] = []
    with database.cursor() as cursor:
        for parts in zip(*(chunks(column, STATEMENT_ROWS) for column in keys.values()), strict=True):
            cursor.execute(
                sql, [_json(list(zip(*parts, strict=True)))] if sqlite else list(map(_json, parts))
            )
            found += cursor.fetchall()
    return found


def delete(model: type[models.Model], keys: Columns) -> None:
    """Deletes the rows that `lookup` finds by these keys."""
    # Django takes longer to prepare a list of ids than the database takes to delete the rows.
    if connection().vendor == "sqlite":
        listed = "SELECT value FROM json_each(%s)"
    else:
        listed = "SELECT json_array_elements_text(%s::json)::bigint"
    for chunk in chunks([pk for (pk,) in lookup(model, keys, ["id"])]):
        model._base_manager.filter(id__in=RawSQL(listed, [_json(chunk)])).delete()


def ids_for(
    model: type[models.Model],
    keys: Sequence[str],
    scope: Mapping[str, int] | None = None,
    defaults: Mapping[str, Any] | None = None,
    *,
    field: str = "key",
) -> list[int]:
    """The id for each distinct key, creating the rows that are missing. `scope` and `field` are unique."""
    scope = scope or {}

    def find(wanted: Sequence[str]) -> dict[str, int]:
        within = {name: [value] * len(wanted) for name, value in scope.items()}
        return dict(lookup(model, {**within, field: wanted}, [field, "id"], lock="keep"))

    ids, constants = find(keys), {**scope, **(defaults or {})}
    while missing := sorted(key for key in keys if key not in ids):
        if len(missing) == 1 and (created := _insert_one(model, {field: missing[0], **constants})):
            ids[missing[0]] = created
        else:
            insert(model, {field: missing}, constants, unique=[*scope, field])
            ids |= find(missing)
    return [ids[key] for key in keys]


def _insert_one(model: type[models.Model], row: Mapping[str, Any]) -> int | None:
    """Its id, in one statement. None if it exists already, or if SQLite is too old to say."""
    database = connection()
    if not database.features.can_return_columns_from_insert:
        return None
    fields = [_field(model, name) for name in row]
    names = ", ".join(database.ops.quote_name(str(field.column)) for field in fields)
    found = select(
        f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({', '.join(['%s'] * len(row))}) "
        "ON CONFLICT DO NOTHING RETURNING id",
        [field.get_db_prep_save(cell, database) for field, cell in zip(fields, row.values(), strict=True)],
    )
    return found[0][0] if found else None


@cache
def _field(model: type[models.Model], name: str) -> "models.Field[Any, Any]":
    return cast("models.Field[Any, Any]", model._meta.get_field(name))


def _json(cells: Sequence[Any]) -> str:
    return json.dumps(cells, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _cells(field: "models.Field[Any, Any]", cells: Sequence[Any], by_row: bool) -> Sequence[Any]:
    if isinstance(field, models.JSONField):
        return list(map(json.dumps, cells))
    if isinstance(field, models.BinaryField) and not by_row:
        return [f"\\x{cell.hex()}" for cell in cells]
    return cells


def _postgres_type(field: "models.Field[Any, Any]", database: BaseDatabaseWrapper) -> str | None:
    # A cast to varchar(n) would cut long text short in silence.
    return "text" if isinstance(field, models.CharField) else field.cast_db_type(database)


def _postgres_rows(
    fields: Sequence["models.Field[Any, Any]"], database: BaseDatabaseWrapper
) -> tuple[list[str], str]:
    """One JSON array per column is nearly as fast as COPY, and is the same on both drivers."""
    names = [f"c{index}" for index in range(len(fields))]
    arrays = ", ".join(["json_array_elements_text(%s::json)"] * len(fields))
    values = [
        f"given.{name}::{_postgres_type(field, database)}" for name, field in zip(names, fields, strict=True)
    ]
    return values, f"ROWS FROM ({arrays}) AS given({', '.join(names)})"
