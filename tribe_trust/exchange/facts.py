"""Exports every recorded fact, and restores such an export."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce, NullIf

from tribe_trust import services
from tribe_trust.common.clock import UNKNOWN_TIME, as_seconds
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.files.archive import (
    Record,
    Restorer,
    archive_text,
    each_record,
    read_archive,
    size_of,
    typed,
)
from tribe_trust.common.files.importing import Imported, all_or_nothing
from tribe_trust.common.files.reader import Progress
from tribe_trust.common.files.streams import Source as File
from tribe_trust.common.files.streams import opened
from tribe_trust.common.files.writer import PIECE_ROWS
from tribe_trust.common.imports.records import new_record
from tribe_trust.common.imports.running import save_record
from tribe_trust.common.people import Person
from tribe_trust.fields import PAIRED
from tribe_trust.models import (
    AccountTrait,
    Appeal,
    AuditEntry,
    CaseAppeal,
    Clearance,
    Erasure,
    Import,
    Notice,
    Opinion,
    OpinionTrait,
    PastOpinion,
    Proposition,
    ReportDetail,
    Source,
    Topic,
    Verdict,
)
from tribe_trust.models.evidence import TRAIT_FIELDS
from tribe_trust.queries import get_topic
from tribe_trust.queries.evidence import trait_value, unexpired_identifiers
from tribe_trust.services import restoring, restoring_cases, restoring_evidence, restoring_moderation
from tribe_trust.services.topics import SETTABLE

APP = "tribe_trust"
AUDIT_FIELDS = ("action", "batch", "actor", "reason", "before", "after", "undone", "reverses")


def export_facts(topic: Topic | str | None = None) -> Iterator[str]:
    """JSON Lines, in pieces. With a topic, only its facts and those of its sources."""
    return archive_text(APP, _facts(None if topic is None else get_topic(topic)))


def _rows(found: QuerySet[Any], *fields: Any, order: Sequence[str] = ("pk",)) -> Iterator[tuple[Any, ...]]:
    return found.using(alias()).order_by(*order).values_list(*fields).iterator(PIECE_ROWS)


def _facts(only: Topic | None) -> Iterator[Record]:
    topics, sources, entries = Topic.objects.using(alias()), Source.objects.all(), AuditEntry.objects.all()
    if only:
        topics = topics.filter(pk=only.pk)
        involved: tuple[Any, ...] = (
            Opinion.objects.filter(proposition__topic=only),
            only.clearances,
            only.appeals,
        )
        involved += (
            only.notices,
            *(each.objects.filter(proposition__topic=only) for each in (CaseAppeal, ReportDetail)),
        )
        named = [only.propositions.values("author"), *(rows.values("source") for rows in involved)]
        sources = sources.filter(Q(*(Q(pk__in=ids) for ids in named), _connector=Q.OR))
        entries = entries.filter(
            Q(proposition__topic=only) | Q(topic=only) | Q(topic=None, source__in=sources)
        )
    standing = _rows(sources, "key", "vouched", "banned", "banned_until", "marked")
    yield from typed("source", ("source", "vouched", "banned", "banned_until", "marked"), standing)
    if not only or only.bound_to:
        yield from typed("erasure", ("digest", "time"), _rows(Erasure.objects.all(), "digest", "timestamp"))
    yield from _traits(AccountTrait.objects.filter(source__in=sources), ["source"])
    seen = _rows(unexpired_identifiers().filter(source__in=sources), "source__key", "digest", "seen")
    yield from typed("identifier", ("source", "digest", "time"), seen)
    for topic in topics.order_by("pk"):
        yield {"type": "topic", "name": topic.name, **{name: getattr(topic, name) for name in SETTABLE}}
        hidden = NullIf("host_hidden", False)
        keys = _rows(Proposition.objects.filter(topic=topic), "key", "author__key", "host_verdict", hidden)
        yield from typed(
            "proposition", ["proposition", "author", "host_verdict", "host_hidden"], keys, of=topic.name
        )
        yield from _statements("opinion", Opinion, topic, source="source__key")
        # An older opinion that arrives later becomes history again.
        yield from _statements("opinion", PastOpinion, topic, source="source__key")
        yield from _statements("verdict", Verdict, topic, recorded="recorded")
        said = OpinionTrait.objects.filter(proposition__topic=topic)
        yield from _traits(said, ["source", "proposition"], of=topic.name)
        cleared = _rows(Clearance.objects.filter(topic=topic), "source__key")
        yield from typed("clearance", ["source"], cleared, of=topic.name)
        appeals = _rows(Appeal.objects.filter(topic=topic), "source__key", "message", "status", "created")
        yield from typed("appeal", ("source", "message", "status", "time"), _timed(appeals), of=topic.name)
        yield from _cases(topic)
    yield from _notices(Notice.objects.filter(Q(topic__in=topics) | Q(topic=None, source__in=sources)))
    rows = _rows(
        entries,
        Coalesce("proposition__topic__name", "topic__name"),
        "proposition__key",
        "source__key",
        *AUDIT_FIELDS,
        "created",
    )
    names = ("topic", "proposition", "source", *AUDIT_FIELDS, "time")
    yield from typed("audit", names, _timed(rows))


def _cases(topic: Topic) -> Iterator[Record]:
    keys, fields = ("proposition__key", "source__key"), ("reason", "note", "severity")
    details = _rows(ReportDetail.objects.filter(proposition__topic=topic), *keys, *fields)
    yield from typed("report", ("proposition", "source", *fields), details, of=topic.name)
    said = ("message", "status", "reply", "decided")
    appeals = _rows(CaseAppeal.objects.filter(proposition__topic=topic), *keys, *said, "created")
    yield from typed("case_appeal", ("proposition", "source", *said, "time"), _timed(appeals), of=topic.name)


def _notices(found: QuerySet[Notice]) -> Iterator[Record]:
    fields = ("kind", "automatic", "reported_as", "message", "until")
    rows = _rows(found, "topic__name", "source__key", "proposition__key", *fields, "created")
    return typed("notice", ("of", "source", "proposition", *fields, "time"), _timed(rows))


def _traits(found: QuerySet[Any], owner: list[str], **shared: str) -> Iterator[Record]:
    rows = _rows(found, *(f"{name}__key" for name in owner), "name", *TRAIT_FIELDS)
    values = ((*cells, trait_value(flag, number, category)) for *cells, flag, number, category in rows)
    return typed("trait", [*owner, "name", "value"], values, **shared)


def _timed(rows: Iterator[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    return (tuple(map(as_seconds, row)) for row in rows)


def _statements(kind: str, model: Any, topic: Topic, **extra: str) -> Iterator[Record]:
    fields = {
        "proposition": "proposition__key",
        **extra,
        "answer": topic.rules.answer_field,
        **{name: name for name in PAIRED},
        "time": NullIf(F("timestamp"), UNKNOWN_TIME),
    }
    order = ("proposition_id", *extra, "timestamp")
    rows = _rows(model.objects.filter(proposition__topic=topic), *fields.values(), order=order)
    return typed(kind, fields, rows, of=topic.name)


def import_facts(
    source: File, *, by: "Person | None" = None, dry_run: bool = False, progress: Progress | None = None
) -> Imported:
    """All or nothing. On a site that has facts already, its settings, standing and verdicts stay."""
    imported = Imported(what="facts", dry_run=dry_run)

    def counted(restore: Callable[[str, dict[str, list[Any]]], int]) -> Restorer:
        return lambda topic, table: imported.count(size_of(table), restore(topic, table))

    def topic(**record: Any) -> None:
        imported.count(1, restoring.restore_topic(**record))

    def opinions(topic: str, table: dict[str, list[Any]]) -> None:
        blank = {"answer": [None] * size_of(table)}
        done = services.record_opinions(topic, blank | table, by_host=True)
        imported.count(done.rows, done.new, done.changed)

    restorers: dict[str, Restorer] = {
        "source": counted(lambda _, table: restoring.restore_sources(table)),
        "erasure": counted(lambda _, table: restoring.restore_erasures(table)),
        "trait": counted(restoring_evidence.restore_traits),
        "identifier": counted(lambda _, table: restoring_evidence.restore_identifiers(table)),
        "topic": lambda _, table: each_record(table, topic),
        "proposition": counted(restoring.restore_propositions),
        "opinion": opinions,
        "verdict": counted(restoring.restore_verdicts),
        "clearance": counted(restoring_moderation.restore_clearances),
        "appeal": counted(restoring_moderation.restore_appeals),
        "report": counted(restoring_cases.restore_report_details),
        "case_appeal": counted(restoring_cases.restore_case_appeals),
        "notice": counted(restoring_cases.restore_notices),
        "audit": counted(lambda _, table: restoring_moderation.restore_audit(table)),
    }
    with opened(source) as file, all_or_nothing(dry_run):
        read_archive(file, APP, restorers, progress)
        save_record(new_record(Import, file, by, what="backup"), imported)
    return imported
