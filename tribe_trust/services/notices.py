"""Tells members what was decided, in the transaction of the decision."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from tribe_trust import signals
from tribe_trust.common import jobs
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.conf import settings
from tribe_trust.jobs import MAIL
from tribe_trust.models import AuditEntry, CaseAppeal, Notice, Proposition, Source, Topic, Verdict
from tribe_trust.queries.cases import commonest_reasons
from tribe_trust.services import events
from tribe_trust.services.audit import Audit

Action, Kind = AuditEntry.Action, Notice.Kind

OF_STANDING: dict[str, str] = {
    Action.BAN: Kind.BANNED,
    Action.TIME_BAN: Kind.BANNED,
    Action.UNBAN: Kind.UNBANNED,
    Action.ACCEPT: Kind.ACCEPTED,
    Action.DECLINE: Kind.DECLINED,
    Action.REOPEN: Kind.REOPENED,
}
# A first verdict that arrives this long after it was given, or with no time, is history and not news.
NEWS_SECONDS = 24 * 3600


def send(notices: Sequence[Notice]) -> None:
    Notice.objects.bulk_create(notices, batch_size=1000)
    if not (notices := [each for each in notices if each.source_id]):
        return
    if signals.is_heard("notice_created"):
        keys = dict(bulk.lookup(Source, {"id": list({each.source_id for each in notices})}, ["id", "key"]))
        told = [(keys[each.source_id], {"notice": each.pk}) for each in notices]
        events.record("notice_created", None, "source", told)
    if settings().NOTICE_EMAILS:
        jobs.mark(MAIL, [each.pk for each in notices])


def standing_changed(audit: Audit, message: str) -> None:
    """For the bans and the appeals in a logged action. `message` is what the banned are told."""
    logged = AuditEntry.objects.using(alias()).filter(batch=audit.batch, action__in=list(OF_STANDING))
    rows = logged.order_by("id").values_list(
        "source", "topic", "action", "source__banned", "source__banned_until"
    )
    notices = {}
    for source_id, topic_id, action, banned, until in rows:
        kind = OF_STANDING[action]
        notice = Notice(source_id=source_id, topic_id=topic_id, kind=kind, automatic=not audit.actor)
        if kind == Kind.BANNED:
            if not banned:
                continue
            notice.message, notice.until = message, as_datetime(until) if until else None
        elif kind in (Kind.ACCEPTED, Kind.DECLINED):
            # The reason for undoing is for the log alone.
            notice.automatic, notice.message = False, "" if audit.reverses else audit.reason
        notices[source_id, topic_id, kind] = notice
    send(list(notices.values()))


def cases_changed(topic: Topic, cases: Mapping[int, tuple[bool, bool]]) -> None:
    """Each case is now hidden or not, and settled or not. An author who knows that is not told again."""
    for ids in bulk.chunks(list(cases)):
        written = Proposition.objects.using(alias()).filter(pk__in=ids)
        if authors := dict(written.values_list("id", "author")):
            send(_case_notices(topic, authors, cases))


def _case_notices(
    topic: Topic, authors: dict[int, Any], cases: Mapping[int, tuple[bool, bool]]
) -> list[Notice]:
    earlier = Notice.objects.using(alias()).filter(proposition__in=list(authors)).order_by("id")
    last = {each.proposition_id: each for each in earlier}
    appeals = CaseAppeal.objects.using(alias()).filter(status=CaseAppeal.Status.OPEN)
    won = _grant(appeals.filter(proposition__in=[each for each in authors if not cases[each][0]]))
    history, reasons = _history(list(authors)), commonest_reasons(topic, list(authors))
    notices = []
    for case, author in authors.items():
        (hidden, settled), told = cases[case], last.get(case)
        told_hidden = told is not None and told.kind in (Kind.HIDDEN, Kind.DECLINED)
        notice = Notice(source_id=author, topic=topic, proposition_id=case, automatic=not settled)
        if hidden:
            known = told is not None and told_hidden and told.automatic == notice.automatic
            if known or (settled and case in history):
                continue
            notice.kind, notice.reported_as = Kind.HIDDEN, reasons.get(case, "")
        elif case in won or told_hidden:
            notice.kind = Kind.ACCEPTED if case in won else Kind.SHOWN
        else:
            continue
        notices.append(notice)
    return notices


def _grant(appeals: QuerySet[CaseAppeal]) -> set[int]:
    """An item that is shown again leaves nothing to appeal. Returns the cases."""
    cases = set(appeals.values_list("proposition", flat=True))
    if cases:
        appeals.update(status=CaseAppeal.Status.RESTORED, decided=timezone.now())
    return cases


def _history(cases: list[int]) -> set[int]:
    """Those whose verdict is from the site's past, and has not just been corrected or brought back."""
    lately = time.time() - NEWS_SECONDS
    touched = AuditEntry.objects.filter(proposition=OuterRef("pk"), created__gte=as_datetime(lately))
    touched = touched.exclude(before={}, reverses=None)
    old = Verdict.objects.using(alias()).filter(~Exists(touched), pk__in=cases, timestamp__lt=lately)
    return set(old.values_list("pk", flat=True))
