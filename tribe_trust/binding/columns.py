"""The SQL that ranks host objects. Through the ORM, building it would cost more than running it."""

from functools import cache
from typing import Any

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import CharField, F, FloatField, Func, IntegerField, Model, TextField, UUIDField
from django.db.models.sql.compiler import SQLCompiler

from tribe_trust.binding.scores import UNRATED
from tribe_trust.models import Result, Status, Topic

TIE_BREAK = "proposition_id"
# The same rows as `scores.rated()`. Its parameter is the topic's name.
RATED = (
    f"{Result._meta.db_table} fused"
    f" WHERE fused.topic_id = (SELECT named.id FROM {Topic._meta.db_table} named WHERE named.name = %s)"
    f" AND (fused.opinions > 0 OR fused.status = '{Status.SETTLED}')"
)
OUTPUTS = {"status": CharField, "answer": CharField, "opinions": IntegerField, TIE_BREAK: IntegerField}
UUID_GROUPS = ((1, 8), (9, 4), (13, 4), (17, 4), (21, 12))


def key_field(field: Any) -> Any:
    """The field that gives a primary key its type, which for a child model is its parent's."""
    return key_field(field.target_field) if field.is_relation else field


def has_plain_key(model: type[Model]) -> bool:
    """Whether the database can spell the model's primary keys as `str()` does."""
    field = key_field(model._meta.pk)
    plain = isinstance(field, IntegerField | UUIDField | CharField | TextField)
    return plain and not hasattr(field, "from_db_value")


class ResultColumn(Func):
    """One column of a host object's result, by one index probe."""

    def __init__(self, topic: str, column: str) -> None:
        super().__init__(F("pk"), output_field=OUTPUTS.get(column, FloatField)())
        self.topic, self.column = topic, column

    def __hash__(self) -> int:
        # The inherited one inspects the constructor, which was a seventh of a short query's time.
        return hash((self.topic, self.column))

    def get_group_by_cols(self) -> list[Any]:
        return self.get_source_expressions()

    def as_sql(  # type: ignore[override]
        self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any
    ) -> tuple[str, tuple[Any, ...]]:
        (primary_key,) = self.get_source_expressions()
        key, parameters = compiler.compile(primary_key)
        field = key_field(primary_key.output_field)
        if isinstance(field, UUIDField) and not connection.features.has_native_uuid_field:
            key = " || '-' || ".join(f"SUBSTR({key}, {start}, {length})" for start, length in UUID_GROUPS)
        value = "NULLIF(fused.answer, '')" if self.column == "answer" else f"fused.{self.column}"
        sql = f"(SELECT {value} FROM {RATED} AND fused.key = CAST({key} AS text))"
        if (default := getattr(UNRATED, self.column, None)) is None:
            return sql, (self.topic, *parameters)
        return f"COALESCE({sql}, %s)", (self.topic, *parameters, default)


@cache
def result_column(topic: str, column: str) -> ResultColumn:
    """A query copies the expressions that it is given, so one serves all."""
    return ResultColumn(topic, column)


def leading_results(
    using: str, topic: str, column: str, descending: bool, count: int
) -> list[tuple[str, float]]:
    """The first keys and values, as the index on `column` holds them, up to where unrated objects belong."""
    way, before = ("DESC", ">") if descending else ("ASC", "<")
    unrated = getattr(UNRATED, column)
    ahead, parameters = ("IS NOT NULL", []) if unrated is None else (f"{before} %s", [unrated])
    with connections[using].cursor() as cursor:
        cursor.execute(
            f"SELECT fused.key, fused.{column} FROM {RATED} AND fused.{column} {ahead}"
            f" ORDER BY fused.{column} {way}, fused.{TIE_BREAK} {way} LIMIT %s",
            [topic, *parameters, count],
        )
        return list(cursor.fetchall())
