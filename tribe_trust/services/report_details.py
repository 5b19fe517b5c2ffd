"""The reason, the note and the severity of each report."""

import time
from collections.abc import Collection, Mapping
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from tribe_trust.common import limits
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.keys import checked_key
from tribe_trust.common.people import Person, person_key
from tribe_trust.common.recording import one_row
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Opinion, Proposition, ReportDetail, Topic
from tribe_trust.queries.scores import PropositionLike, proposition_key
from tribe_trust.services.audit import checked_text
from tribe_trust.services.opinions import record_opinions
from tribe_trust.services.staleness import propositions_changed
from tribe_trust.services.standing import source_ids
from tribe_trust.services.topics import kept


class Detail(NamedTuple):
    reason: str = ""
    note: str = ""
    severity: float = 1


def checked_severity(severity: object) -> float:
    if isinstance(severity, bool) or not (
        isinstance(severity, int | float) and 0 < severity <= limits.SEVERITY
    ):
        raise InvalidInput(f"severity must be a number above 0, and {limits.SEVERITY} at most", "severity")
    return float(severity)


def checked_detail(reason: str, note: str, severity: object) -> Detail:
    reason = "" if reason == "" else checked_key(reason, "reason")
    return Detail(reason, checked_text(note, "note"), checked_severity(severity))


@writer
def report(
    topic: Topic | str,
    source: Person,
    proposition: PropositionLike,
    *,
    reason: str = "",
    note: str = "",
    severity: float = 1,
    by_host: bool = False,
) -> None:
    """Cast a report on a flag topic, with what moderators should know of it."""
    topic, detail = kept(topic), checked_detail(reason, note, severity)
    if not topic.rules.hides:
        raise InvalidInput(f"Reports need a flag topic, and {topic.name!r} is a {topic.kind}", "topic")
    case, reporter = proposition_key(proposition), person_key(source)
    store_details(topic, {(case, reporter): detail})
    table = {"proposition": [case], "source": [reporter], "answer": ["yes"], "time": [time.time()]}
    with one_row():
        record_opinions(topic, table, replace=True, by_host=by_host)


@writer
def store_details(topic: Topic, details: Mapping[tuple[str, str], Detail], *, replace: bool = True) -> int:
    """By the keys of a proposition and a source. Returns how many changed."""
    topic = kept(topic)
    keys, people = (sorted({pair[side] for pair in details}) for side in (0, 1))
    sources = dict(zip(people, source_ids(people), strict=True))
    cases = dict(zip(keys, bulk.ids_for(Proposition, keys, {"topic": topic.pk}), strict=True))
    wanted = {(cases[key], sources[source]): detail for (key, source), detail in details.items()}
    pair = ("proposition", "source")
    rows = bulk.lookup(ReportDetail, bulk.as_columns(pair, wanted), [*pair, *Detail._fields])
    stored = {row[:2]: Detail(*row[2:]) for row in rows}
    changed = {
        ids: detail
        for ids, detail in sorted(wanted.items())
        if detail != stored.get(ids, Detail()) and (replace or ids not in stored)
    }
    columns = bulk.as_columns((*pair, *Detail._fields), ((*ids, *each) for ids, each in changed.items()))
    bulk.insert(ReportDetail, columns, unique=pair, update=True)
    regraded = {
        ids[0] for ids, each in changed.items() if each.severity != stored.get(ids, Detail()).severity
    }
    propositions_changed(topic, regraded)
    return len(changed)


@writer
def drop_withdrawn_details(topic: Topic, propositions: Collection[str]) -> None:
    said = Opinion.objects.stated().filter(proposition=OuterRef("proposition"), source=OuterRef("source"))
    details = ReportDetail.objects.using(alias()).filter(~Exists(said), proposition__topic=topic)
    for keys in bulk.chunks(list(propositions)):
        details.filter(proposition__key__in=keys).delete()
