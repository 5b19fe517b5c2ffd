"""Restores notices, and what is known of cases, from an export. Each returns how many rows were new."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, TypeVar

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.keys import checked_key
from tribe_trust.models import CaseAppeal, Notice, Proposition, Source
from tribe_trust.services.audit import checked_text
from tribe_trust.services.report_details import Detail, checked_detail, store_details
from tribe_trust.services.restoring import Table
from tribe_trust.services.restoring_moderation import built, ids_by_key, time_in
from tribe_trust.services.topics import kept

Dated = TypeVar("Dated", Notice, CaseAppeal)


@writer
def restore_report_details(topic: str, table: Table) -> int:
    def detail(row: dict[str, Any]) -> tuple[tuple[str, str], Detail]:
        pair = checked_key(row["proposition"], "proposition"), checked_key(row["source"], "source")
        return pair, checked_detail(row.get("reason") or "", row.get("note") or "", row["severity"])

    return store_details(kept(topic), dict(built(table, "report", detail)), replace=False)


@writer
def restore_case_appeals(topic: str, table: Table) -> int:
    cases = ids_by_key(Proposition, table.get("proposition", []), topic=kept(topic).pk)
    sources = ids_by_key(Source, table.get("source", []))

    def appeal(row: dict[str, Any]) -> CaseAppeal:
        return CaseAppeal(
            proposition_id=cases[row["proposition"]],
            source_id=sources[row["source"]],
            message=checked_text(row["message"], "message"),
            reply=checked_text(row.get("reply") or "", "reply"),
            status=CaseAppeal.Status(row["status"]),
            created=time_in(row),
            decided=time_in(row, "decided") if row.get("decided") else None,
        )

    return _add(CaseAppeal, built(table, "case_appeal", appeal), ["proposition_id"])


@writer
def restore_notices(topic: str, table: Table) -> int:
    """Nobody is told again."""
    here = kept(topic) if topic else None
    cases = ids_by_key(Proposition, table.get("proposition", []), topic=here.pk) if here else {}
    sources = ids_by_key(Source, table.get("source", []))

    def notice(row: dict[str, Any]) -> Notice:
        return Notice(
            source_id=None if row.get("source") is None else sources[row["source"]],
            kind=Notice.Kind(row["kind"]),
            topic=here,
            proposition_id=None if row.get("proposition") is None else cases[row["proposition"]],
            automatic=row.get("automatic") is True,
            reported_as=checked_key(row["reported_as"], "reported_as") if row.get("reported_as") else "",
            message=checked_text(row.get("message") or "", "message"),
            until=time_in(row, "until") if row.get("until") else None,
            created=time_in(row),
        )

    return _add(Notice, built(table, "notice", notice), ["kind", "topic_id", "proposition_id"])


def _add(model: type[Dated], rows: list[Dated], telling_apart: Sequence[str]) -> int:
    identity = ("source_id", "created", *telling_apart)
    known: set[tuple[Any, ...]] = set()
    for times in bulk.chunks(list({row.created for row in rows})):
        known.update(model.objects.using(alias()).filter(created__in=times).values_list(*identity))
    new = [row for row in rows if attrgetter(*identity)(row) not in known]
    return len(model.objects.bulk_create(new, batch_size=1000, ignore_conflicts=True))
