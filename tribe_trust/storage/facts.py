"""The recorded facts of some propositions."""

from collections.abc import Sequence
from typing import Any

from tribe_trust.common.db import sql
from tribe_trust.models import AccountTrait, Opinion, OpinionTrait, PastOpinion, Proposition, Verdict


def claim_rows(
    propositions: Sequence[int], fields: Sequence[str], vouching: Sequence[str], limit: int | None
) -> list[tuple[Any, ...]]:
    """The proposition, source, time of recording, timestamp and `fields` of each opinion, at one moment.

    Verdicts come as rows with source 0, and authors as rows with the negative of their id. Replaced opinions
    are included only where a verdict judges them. With `vouching`, a last column says whether one of those
    traits is true of the opinion or its account.
    """
    value = ", ".join(["timestamp", *fields])
    wanted = sql.among("proposition_id", propositions)
    verdicts = f"{Verdict._meta.db_table} WHERE {wanted}"
    blank = ", ".join("''" if name == "answer" else "NULL" for name in fields)
    unvouched, vouched = (", FALSE", f", {_vouched(len(vouching))}") if vouching else ("", "")
    said = f"SELECT proposition_id, source_id, NULL, {value}{vouched}"
    return sql.select(
        f"SELECT proposition_id, 0, recorded, {value}{unvouched} FROM {verdicts} "
        f"UNION ALL SELECT id, -author_id, NULL, 0, {blank}{unvouched} FROM {Proposition._meta.db_table} "
        f"WHERE {sql.among('id', propositions)} AND author_id + 0 > 0 "
        f"UNION ALL {said} FROM {PastOpinion._meta.db_table} AS said "
        f"WHERE proposition_id IN (SELECT proposition_id FROM {verdicts}) "
        f"UNION ALL {said} FROM {Opinion._meta.db_table} AS said "
        f"WHERE {wanted}{'' if limit is None else f' LIMIT {limit}'}",
        [*vouching] * 4,
    )


def _vouched(names: int) -> str:
    """It takes the traits' names twice. Joining '' to a name keeps the planner off the index of names."""
    true = (
        f"trait.source_id = said.source_id AND trait.name || '' IN ({', '.join(['%s'] * names)}) "
        "AND (trait.flag OR trait.number > 0)"
    )
    return (
        f"EXISTS (SELECT 1 FROM {AccountTrait._meta.db_table} AS trait WHERE {true}) "
        f"OR EXISTS (SELECT 1 FROM {OpinionTrait._meta.db_table} AS trait "
        f"WHERE trait.proposition_id = said.proposition_id AND {true})"
    )
