"""A topic, read together with a lock or with one of its opinions."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import BooleanField, JSONField

from tribe_trust.common.db import bulk, sql
from tribe_trust.common.db.transactions import alias, connection
from tribe_trust.models import Opinion, Proposition, Source, Topic, Verdict

FIELDS = Topic._meta.concrete_fields
NAMES = [field.attname for field in FIELDS]
COLUMNS = ", ".join(
    f"CAST(topic.{field.column} AS text)" if isinstance(field, JSONField) else f"topic.{field.column}"
    for field in FIELDS
)


def _topic(row: Sequence[Any]) -> Topic:
    """From `COLUMNS`. Every vote reads its topic, and `raw()` takes as long as the statement itself."""
    cells = list(row[: len(FIELDS)])
    for place, field in enumerate(FIELDS):
        if isinstance(field, JSONField):
            cells[place] = json.loads(cells[place])
        elif isinstance(field, BooleanField):
            cells[place] = bool(cells[place])
    return Topic.from_db(alias(), NAMES, cells)


def locked_topic(name: str, lock: bulk.Lock) -> Topic | None:
    locking = bulk.ROW_LOCKS[lock if connection().vendor == "postgresql" else None]
    rows = sql.select(
        f"SELECT {COLUMNS} FROM {Topic._meta.db_table} AS topic WHERE name = %s {locking}", [name]
    )
    return _topic(rows[0]) if rows else None


class Held(NamedTuple):
    """What is stored of one proposition and one source. A field is None where there is no such row."""

    proposition_id: int | None
    author_key: str | None
    is_settled: bool
    opinion_id: Any
    answer: Any
    timestamp: Any


def topic_with_opinion(
    name: str, proposition: str, source: str, answer_field: str
) -> tuple[Topic, Held] | None:
    topics, sources = Topic._meta.db_table, Source._meta.db_table
    rows = sql.select(
        f"SELECT {COLUMNS}, own.id, (SELECT key FROM {sources} WHERE id = own.author_id), "
        f"EXISTS (SELECT 1 FROM {Verdict._meta.db_table} WHERE proposition_id = own.id), "
        f"said.id, said.{answer_field}, said.timestamp FROM {topics} AS topic "
        f"LEFT JOIN {Proposition._meta.db_table} AS own ON own.topic_id = topic.id AND own.key = %s "
        f"LEFT JOIN {Opinion._meta.db_table} AS said "
        f"ON said.proposition_id = own.id AND said.source_id = (SELECT id FROM {sources} WHERE key = %s) "
        "WHERE topic.name = %s",
        [proposition, source, name],
    )
    return (_topic(rows[0]), Held(*rows[0][len(FIELDS) :])) if rows else None
