"""All that is held about one person, in both apps."""

from array import array
from collections.abc import Iterator
from typing import Any, cast

from django.db.models import Q, QuerySet

from tribe_trust import signals
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.db import bulk
from tribe_trust.common.imports.records import made_by
from tribe_trust.conf import settings
from tribe_trust.fields import REPUTATION, VALUE_FIELDS
from tribe_trust.models import (
    AccountTrait,
    Appeal,
    AuditEntry,
    CaseAppeal,
    Clearance,
    Import,
    Notice,
    Opinion,
    OpinionTrait,
    PastOpinion,
    Proposition,
    ReportDetail,
    Reputation,
    Source,
    SourceScore,
    TrustSnapshot,
)
from tribe_trust.models.evidence import TRAIT_FIELDS
from tribe_trust.models.facts import stated_value
from tribe_trust.queries.evidence import trait_value, unexpired_identifiers
from tribe_trust.queries.imports import kept_about
from tribe_trust.queries.members import notices
from tribe_trust.queries.scores import least_voters

PAGE_ROWS = 5000


def held_about(key: str, *, for_themselves: bool = False) -> dict[str, Any]:
    """It names no one else, and leaves out risk. A part that may be long is an iterator of rows."""

    def said(model: type[Opinion] | type[PastOpinion]) -> Iterator[dict[str, Any]]:
        # In pages, because on SQLite a query that a slow download keeps open would block every write.
        ids = array("q", model.objects.filter(source__key=key).order_by("id").values_list("id", flat=True))
        columns = ("proposition__topic__name", "proposition__key", "timestamp", *VALUE_FIELDS)
        for page in bulk.chunks(ids, PAGE_ROWS):
            rows = model.objects.filter(id__in=page).order_by("id").values_list(*columns)
            for topic, proposition, seconds, *cells in rows:
                yield {
                    "topic": topic,
                    "proposition": proposition,
                    **stated_value(cells),
                    "time": as_datetime(seconds),
                }

    def scored(found: QuerySet[Any], *fields: str) -> list[dict[str, Any]]:
        rows = found.filter(source__key=key).order_by("id").values_list("topic__name", *fields)
        return [dict(zip(("topic", *fields), row, strict=True)) for row in rows]

    voting = SourceScore.objects.filter(voted=True)
    entries = AuditEntry.objects.filter(Q(source__in=Source.objects.filter(key=key)) | Q(actor=key))
    written = Proposition.objects.filter(author__key=key)
    reputations, scores = Reputation.objects.filter(source__key=key), SourceScore.objects.all()
    standing = Source.objects.filter(key=key).values("vouched", "banned", "marked").first()
    if for_themselves:
        # That a flag topic knows of an author at all would tell them that someone has reported them.
        written = written.filter(~Q(topic__kind="flag") | Q(pk__in=notices(key).values("proposition")))
        reputations, scores = (
            reputations.exclude(topic__kind="flag"),
            scores.exclude(topic__kind="flag", voted=False),
        )
        standing = standing or {"vouched": False, "banned": False, "marked": ""}
    data: dict[str, Any] = {
        "key": key,
        "standing": standing,
        "cleared_on": list(Clearance.objects.filter(source__key=key).values_list("topic__name", flat=True)),
        "appeals": [
            {"topic": each.topic.name, "message": each.message, "status": each.status, "time": each.created}
            for each in Appeal.objects.filter(source__key=key).select_related("topic")
        ],
        "opinions": said(Opinion),
        "past_opinions": said(PastOpinion),
        "trust": scored(voting, "trust", "uncertainty", "opinions", "hits", "misses", "tier"),
        "tiers": scored(scores, "tier"),
        "authored": [
            {"topic": topic, "proposition": proposition}
            for topic, proposition in written.order_by("id").values_list("topic__name", "key")
        ],
        "reputation": [
            {"topic": each.topic.name} | readable(each, shown=for_themselves and least_voters(each.topic) > 0)
            for each in reputations.select_related("topic").order_by("id")
        ],
        "trust_history": scored(TrustSnapshot.objects.all(), "day", "trust"),
        "audit_entries": [
            {
                "action": action,
                # A moderator's reason is a private note. What the member may read is in their notices.
                "reason": "" if for_themselves and actor != key else reason,
                "time": created,
                "role": "moderator" if actor == key else "source",
            }
            for action, reason, created, actor in entries.order_by("id").values_list(
                "action", "reason", "created", "actor"
            )
        ],
    }
    data |= {
        "imports": made_by(Import, key),
        "kept_for_undoing": kept_about(key, for_themselves=for_themselves),
    }
    data |= _cases(key)
    data |= _evidence_counts(key) if for_themselves else _evidence(key)
    if for_themselves:
        opinions = {row["topic"]: row["opinions"] for row in data["trust"]}
        for name in ("trust", "trust_history"):
            data[name] = [blurred(row, opinions.get(row["topic"], 0)) for row in data[name]]
    for _, held in signals.exporting_person.send(Source, key=key):
        data |= cast("dict[str, Any]", held)
    return data


def _cases(key: str) -> dict[str, Any]:
    def rows(found: QuerySet[Any], topic: str, *fields: str) -> list[dict[str, Any]]:
        cells = found.filter(source__key=key).order_by("id").values_list(topic, "proposition__key", *fields)
        names = ("topic", "proposition", *("time" if name == "created" else name for name in fields))
        return [dict(zip(names, row, strict=True)) for row in cells]

    of_case, told = "proposition__topic__name", ("kind", "automatic", "reported_as", "message", "until")
    until = Source.objects.filter(key=key, banned=True).values_list("banned_until", flat=True).first()
    return {
        "banned_until": until and as_datetime(until),
        "notices": rows(Notice.objects.all(), "topic__name", *told, "created"),
        "reports": rows(ReportDetail.objects.all(), of_case, "reason", "note"),
        "case_appeals": rows(CaseAppeal.objects.all(), of_case, "message", "status", "reply", "created"),
    }


def _evidence(key: str) -> dict[str, Any]:
    own = AccountTrait.objects.filter(source__key=key).order_by("name").values_list("name", *TRAIT_FIELDS)
    said = OpinionTrait.objects.filter(source__key=key).order_by("id")
    seen = unexpired_identifiers().filter(source__key=key).order_by("id").values_list("digest", "seen")
    return {
        "traits": {name: trait_value(*value) for name, *value in own},
        "opinion_traits": [
            {"topic": topic, "proposition": proposition, "name": name, "value": trait_value(*value)}
            for topic, proposition, name, *value in said.values_list(
                "proposition__topic__name", "proposition__key", "name", *TRAIT_FIELDS
            )
        ],
        # A hash would show two people who compare their exports that they are linked.
        "identifiers": [
            {"type": digest.rpartition(":")[0], "seen": as_datetime(when)} for digest, when in seen
        ],
    }


def _evidence_counts(key: str) -> dict[str, Any]:
    """A spam filter's score, or a list of what is compared, would show a member how to get round it."""
    traits = sum(model.objects.filter(source__key=key).count() for model in (AccountTrait, OpinionTrait))
    return {
        "evidence": {"traits": traits, "identifiers": unexpired_identifiers().filter(source__key=key).count()}
    }


def readable(reputation: Reputation, *, shown: bool) -> dict[str, float | None]:
    """Its figures. With `shown`, as members may read them on a secret topic."""
    return {name: getattr(reputation, "shown_" * shown + name) for name in REPUTATION}


def blurred(record: dict[str, Any], opinions: int) -> dict[str, Any]:
    """A member's own trust rises when others agree with them, so its exact value would betray those votes."""
    least = settings().MIN_VOTERS
    if not least:
        return record
    learned = record.keys() & {"trust", "uncertainty"}
    return record | {name: round(record[name], 1) if opinions >= least else None for name in learned}
