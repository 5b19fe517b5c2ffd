"""The recorded facts of some propositions."""

from collections.abc import Sequence
from typing import Any

from tribe_trust.common.db import sql
from tribe_trust.models import Opinion, PastOpinion, Proposition, Verdict


def claim_rows(
    propositions: Sequence[int], fields: Sequence[str], limit: int | None
) -> list[tuple[Any, ...]]:
    """The proposition, source, time of recording, timestamp and `fields` of each opinion, at one moment.

    Verdicts come as rows with source 0, and authors as rows with the negative of their id. Replaced opinions
    are included only where a verdict judges them.
    """
    value = ", ".join(["timestamp", *fields])
    wanted = sql.among("proposition_id", propositions)
    verdicts = f"{Verdict._meta.db_table} WHERE {wanted}"
    blank = ", ".join("''" if name == "answer" else "NULL" for name in fields)
    return sql.select(
        f"SELECT proposition_id, 0, recorded, {value} FROM {verdicts} "
        f"UNION ALL SELECT id, -author_id, NULL, 0, {blank} FROM {Proposition._meta.db_table} "
        f"WHERE {sql.among('id', propositions)} AND author_id + 0 > 0 "
        f"UNION ALL SELECT proposition_id, source_id, NULL, {value} FROM {PastOpinion._meta.db_table} "
        f"WHERE proposition_id IN (SELECT proposition_id FROM {verdicts}) "
        f"UNION ALL SELECT proposition_id, source_id, NULL, {value} FROM {Opinion._meta.db_table} "
        f"WHERE {wanted}{'' if limit is None else f' LIMIT {limit}'}"
    )
