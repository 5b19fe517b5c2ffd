"""A host object's result as an SQL expression."""

from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import CharField, F, FloatField, Func, IntegerField, UUIDField
from django.db.models.sql.compiler import SQLCompiler

from tribe_trust.binding.scores import UNRATED
from tribe_trust.models import Result, Status, Topic

OUTPUTS = {"status": CharField, "answer": CharField, "opinions": IntegerField, "proposition_id": IntegerField}
UUID_GROUPS = ((1, 8), (9, 4), (13, 4), (17, 4), (21, 12))


class ResultColumn(Func):
    """One index probe for each row. As plain SQL it builds many times faster than a `Subquery` does."""

    def __init__(self, topic: str, column: str) -> None:
        super().__init__(F("pk"), output_field=OUTPUTS.get(column, FloatField)())
        self.topic, self.column = topic, column

    def get_group_by_cols(self) -> list[Any]:
        return self.get_source_expressions()

    def as_sql(  # type: ignore[override]
        self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any
    ) -> tuple[str, tuple[Any, ...]]:
        (primary_key,) = self.get_source_expressions()
        key, parameters = compiler.compile(primary_key)
        field = primary_key.output_field
        while field.is_relation:
            field = field.target_field
        if isinstance(field, UUIDField) and not connection.features.has_native_uuid_field:
            key = " || '-' || ".join(f"SUBSTR({key}, {start}, {length})" for start, length in UUID_GROUPS)
        value = "NULLIF(fused.answer, '')" if self.column == "answer" else f"fused.{self.column}"
        topic = f"SELECT named.id FROM {Topic._meta.db_table} named WHERE named.name = %s"
        sql = (
            f"(SELECT {value} FROM {Result._meta.db_table} fused"
            f" WHERE fused.topic_id = ({topic}) AND fused.key = CAST({key} AS text)"
            f" AND (fused.opinions > 0 OR fused.status = '{Status.SETTLED}'))"
        )
        if (default := getattr(UNRATED, self.column, None)) is None:
            return sql, (self.topic, *parameters)
        return f"COALESCE({sql}, %s)", (self.topic, *parameters, default)
