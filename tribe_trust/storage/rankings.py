"""The SQL that ranks host objects. Through the ORM, building it would cost more than running it."""

from functools import cache
from typing import Any

from django.db import connections, router
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import (
    CharField,
    F,
    FloatField,
    Func,
    IntegerField,
    Model,
    Subquery,
    TextField,
    UUIDField,
)
from django.db.models.sql.compiler import SQLCompiler

from tribe_trust.common.db.transactions import alias
from tribe_trust.models import Result, Status, Topic
from tribe_trust.models.results import KIND_COLUMNS

TIE_BREAK = "proposition_id"
OUTPUTS = {
    "status": CharField,
    "answer": CharField,
    "opinions": IntegerField,
    "counted": IntegerField,
    **{name: type(field) for name, field in KIND_COLUMNS.items()},
    TIE_BREAK: IntegerField,
}
UUID_GROUPS = ((1, 8), (9, 4), (13, 4), (17, 4), (21, 12))


def _rated(topic: str, connection: BaseDatabaseWrapper) -> str:
    """The same rows as `scores.results.rated()`."""
    name = _literal(topic, connection)
    return (
        f"{Result._meta.db_table} fused WHERE fused.topic_id = "
        f"(SELECT named.id FROM {Topic._meta.db_table} named WHERE named.name = {name})"
        f" AND (fused.opinions > 0 OR fused.status = '{Status.SETTLED}')"
    )


def _literal(value: Any, connection: BaseDatabaseWrapper) -> str:
    """A value as SQL. Text is spelt in hexadecimal, so that none of it can be read as SQL.

    With parameters that are bound on the server, PostgreSQL cannot tell that an expression in ORDER BY is the
    one in the select list, and refuses DISTINCT.
    """
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if not isinstance(value, str):
        return repr(value if isinstance(value, int) else float(value))
    if connection.vendor == "sqlite":
        return f"CAST(X'{value.encode().hex()}' AS text)"
    return f"convert_from(decode('{value.encode().hex()}', 'hex'), 'UTF8')"


def key_field(field: Any) -> Any:
    """The field that gives a primary key its type, which for a child model is its parent's."""
    return key_field(field.target_field) if field.is_relation else field


def has_plain_key(model: type[Model]) -> bool:
    """Whether the database can spell the model's primary keys as `str()` does."""
    field = key_field(model._meta.pk)
    plain = isinstance(field, IntegerField | UUIDField | CharField | TextField)
    return plain and not hasattr(field, "from_db_value")


def obstacle(model: type[Model]) -> str | None:
    """Why SQL cannot join the model to this app's tables, if it cannot."""
    if router.db_for_write(model) != alias():
        return "it is in another database"
    return None if has_plain_key(model) else "its primary key is not a plain integer, UUID or text"


class KeyText(Func):
    """A primary key, spelt as `str()` spells it."""

    output_field = TextField()

    def as_sql(  # type: ignore[override]
        self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any
    ) -> tuple[str, tuple[Any, ...]]:
        return _key_sql(self, compiler, connection)


def _key_sql(
    function: Func, compiler: SQLCompiler, connection: BaseDatabaseWrapper
) -> tuple[str, tuple[Any, ...]]:
    (primary_key,) = function.get_source_expressions()
    key, parameters = compiler.compile(primary_key)
    field = key_field(primary_key.output_field)
    if isinstance(field, UUIDField) and not connection.features.has_native_uuid_field:
        key = " || '-' || ".join(f"SUBSTR({key}, {start}, {length})" for start, length in UUID_GROUPS)
    return f"CAST({key} AS text)", tuple(parameters)


class ResultColumn(Func):
    """One column of a host object's result, by one index probe. `unrated` stands in where there is none."""

    def __init__(self, topic: str, column: str, unrated: object) -> None:
        super().__init__(F("pk"), output_field=OUTPUTS.get(column, FloatField)())
        self.topic, self.column, self.unrated = topic, column, unrated

    def __hash__(self) -> int:
        # The inherited one inspects the constructor, which was a seventh of a short query's time.
        return hash((self.topic, self.column))

    def get_group_by_cols(self) -> list[Any]:
        return self.get_source_expressions()

    def as_sql(  # type: ignore[override]
        self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any
    ) -> tuple[str, tuple[Any, ...]]:
        key, parameters = _key_sql(self, compiler, connection)
        value = "NULLIF(fused.answer, '')" if self.column == "answer" else f"fused.{self.column}"
        sql = f"(SELECT {value} FROM {_rated(self.topic, connection)} AND fused.key = {key})"
        if self.unrated is None:
            return sql, parameters
        return f"COALESCE({sql}, {_literal(self.unrated, connection)})", parameters


class ReputationColumn(Subquery):
    """A class of its own, so that ordering by it puts those without a reputation last."""


@cache
def result_column(topic: str, column: str, unrated: object = None) -> ResultColumn:
    """A query copies the expressions that it is given, so one serves all."""
    return ResultColumn(topic, column, unrated)


def leading_keys(using: str, by: ResultColumn, count: int) -> list[str]:
    """The best, as the column's index holds them, down to where unrated objects belong."""
    ahead = "IS NOT NULL" if by.unrated is None else "> %s"
    parameters: list[Any] = [count] if by.unrated is None else [by.unrated, count]
    with connections[using].cursor() as cursor:
        cursor.execute(
            f"SELECT fused.key FROM {_rated(by.topic, connections[using])} AND fused.{by.column} {ahead}"
            f" ORDER BY fused.{by.column} DESC, fused.{TIE_BREAK} DESC LIMIT %s",
            parameters,
        )
        return [key for (key,) in cursor.fetchall()]
