"""What a topic's last refit learned."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from tribe_trust.common.db import sql
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.models import Clearance, Fit, Marked, Source, SourceScore

# Until a refit has seen a source, it borrows its record from this many other topics at most.
LENDING_TOPICS = 20


def state_rows(topic_id: int, source_ids: Sequence[int]) -> list[tuple[Any, ...]]:
    """The fit as source 0, then each source. It is one statement, so that it does not mix two fits.

    A row has an id, the fit's signature and a state. A source's goes on: whether it is vouched for, banned
    and cleared, its hits and misses elsewhere, and whether it is the anonymous one. None counts as 0.
    """
    scores = SourceScore._meta.db_table
    lent = ", ".join(
        f"CASE WHEN own.id IS NULL THEN (SELECT SUM({name}) FROM (SELECT {name} FROM {scores} "
        f"WHERE source_id = who.id ORDER BY topic_id DESC LIMIT {LENDING_TOPICS}) AS lent) END"
        for name in ("hits", "misses")
    )
    # The topic is given as a sum, or a planner that believes it empty would scan it for each source.
    rows = sql.select(
        "SELECT who.id, NULL, own.state, who.vouched, "
        "(who.banned AND cleared.id IS NULL) OR own.was_banned, "
        f"cleared.id IS NOT NULL OR who.marked = '{Marked.GENUINE}', {lent}, who.key = %s "
        f"FROM {Source._meta.db_table} AS who "
        f"LEFT JOIN {scores} AS own ON own.source_id = who.id AND own.topic_id + 0 = %s "
        f"LEFT JOIN {Clearance._meta.db_table} AS cleared "
        "ON cleared.source_id = who.id AND cleared.topic_id + 0 = %s "
        f"WHERE {sql.among('who.id', source_ids)} "
        "UNION ALL SELECT 0, CAST(signature AS text), state, NULL, NULL, NULL, NULL, NULL, NULL "
        f"FROM {Fit._meta.db_table} WHERE topic_id = %s",
        [ANONYMOUS, *[topic_id] * 3],
    )
    return sorted(rows, key=itemgetter(0))


def score_rows(topic_id: int, source_ids: Sequence[int], fields: Sequence[str]) -> list[tuple[Any, ...]]:
    """The source, state, details as JSON text, charted trust, tier, `was_banned` and `fields` of each."""
    return sql.select(
        "SELECT source_id, state, CAST(details AS text), charted_trust, tier, was_banned, "
        f"{', '.join(fields)} FROM {SourceScore._meta.db_table} "
        f"WHERE {sql.among('source_id', source_ids)} AND topic_id + 0 = %s",
        [topic_id],
    )
