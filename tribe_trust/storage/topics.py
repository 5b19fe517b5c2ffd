"""A topic, read together with a lock or with one of its opinions."""

from typing import Any

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, connection
from tribe_trust.models import Opinion, Proposition, Source, Topic, Verdict


def locked_topic(name: str, lock: bulk.Lock) -> Topic | None:
    locking = bulk.ROW_LOCKS[lock if connection().vendor == "postgresql" else None]
    query = f"SELECT * FROM {Topic._meta.db_table} WHERE name = %s {locking}"
    return next(iter(Topic.objects.raw(query, [name], using=alias())), None)


def topic_with_opinion(name: str, proposition: str, source: str, answer_field: str) -> Any:
    """The topic or None, with more attributes, which are None where there is no such row.

    `held` is the proposition's id, `author` its author's key, and `settled` whether it has a verdict.
    `opinion` is the id of the source's opinion there, `said` its answer, and `timestamp` its time.
    """
    topics, sources = Topic._meta.db_table, Source._meta.db_table
    query = (
        f"SELECT topic.*, own.id AS held, said.{answer_field} AS said, said.timestamp, "
        f"said.id AS opinion, (SELECT key FROM {sources} WHERE id = own.author_id) AS author, "
        f"EXISTS (SELECT 1 FROM {Verdict._meta.db_table} WHERE proposition_id = own.id) AS settled "
        f"FROM {topics} AS topic "
        f"LEFT JOIN {Proposition._meta.db_table} AS own ON own.topic_id = topic.id AND own.key = %s "
        f"LEFT JOIN {Opinion._meta.db_table} AS said "
        f"ON said.proposition_id = own.id AND said.source_id = (SELECT id FROM {sources} WHERE key = %s) "
        "WHERE topic.name = %s"
    )
    return next(iter(Topic.objects.raw(query, [proposition, source, name], using=alias())), None)
