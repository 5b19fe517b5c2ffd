"""The stored results of propositions."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from tribe_trust.common.db import sql
from tribe_trust.common.db.transactions import connection
from tribe_trust.models import Change, Disclosure, Proposition, ReportDetail, Result


def result_rows(
    ids: Sequence[int], fields: Sequence[str], shown: Sequence[str], flipped_since: datetime, *, cases: bool
) -> list[tuple[Any, ...]]:
    """A row for each proposition, with None for what it does not have.

    A row has its id, key and author, whether it is one of `cases` and has a report of unusual severity, its
    original answer if it has flipped since then, the `fields` of its result, and the `shown` fields of its
    disclosure.
    """
    graded = f"SELECT 1 FROM {ReportDetail._meta.db_table} WHERE proposition_id = own.id AND severity <> 1"
    selected = ", ".join([*(f"fused.{name}" for name in fields), *(f"shown.{name}" for name in shown)])
    return sql.select(
        f"SELECT own.id, own.key, own.author_id, {f'EXISTS ({graded})' if cases else 'NULL'}, "
        f"CASE WHEN fused.flipped_at >= %s THEN fused.original_answer END, {selected} "
        f"FROM {Proposition._meta.db_table} AS own "
        f"{sql.probe(Result, 'fused', 'fused.proposition_id = own.id')} "
        f"{sql.probe(Disclosure, 'shown', 'shown.result_id = own.id') if shown else ''} "
        f"WHERE {sql.among('own.id', ids)}",
        [connection().ops.adapt_datetimefield_value(flipped_since)],
    )


def totals(topic_id: int) -> tuple[Counter[str], int, set[int]]:
    """A topic's results by status, their opinions, and the ids of the changes that these include."""
    rows = sql.select(
        f"SELECT status, COUNT(*), SUM(opinions) FROM {Result._meta.db_table} WHERE topic_id = %s "
        f"GROUP BY status UNION ALL SELECT NULL, id, 0 FROM {Change._meta.db_table} WHERE topic_id = %s",
        [topic_id, topic_id],
    )
    statuses = Counter({status: size for status, size, _ in rows if status})
    return statuses, sum(row[2] for row in rows), {row[1] for row in rows if not row[0]}
