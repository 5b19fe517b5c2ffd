"""Keeps an appeal's status true to its member's standing, however that was changed."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, Q

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.models import Appeal, AuditEntry
from tribe_trust.services.audit import Audit

Action, Status = AuditEntry.Action, Appeal.Status

DECISIONS: dict[str, str] = {
    Status.CLEARED: Action.ACCEPT,
    Status.DECLINED: Action.DECLINE,
    Status.OPEN: Action.REOPEN,
}


def set_appeals(topic_id: int, source_ids: list[int], status: str, audit: Audit) -> None:
    for chunk in bulk.chunks(source_ids):
        found = Appeal.objects.using(alias()).filter(topic=topic_id, source__in=chunk).exclude(status=status)
        changes = [
            (source_id, _action(old, status), {"appeal": old}, {"appeal": str(status)})
            for source_id, old in found.values_list("source", "status")
        ]
        found.update(status=status)
        audit.log("source", changes, topic_id)


def _action(old: str, new: str) -> str:
    return str(DECISIONS[new] if old in DECISIONS and new in DECISIONS else Action.UPDATE_APPEAL)


def follow_standing(audit: Audit) -> None:
    """As part of the logged action, so that undoing it brings the appeal back as it was."""
    logged = AuditEntry.objects.using(alias()).filter(batch=audit.batch)
    own = logged.filter(source=OuterRef("source"))
    cleared, uncleared = (
        Exists(own.filter(action=action, topic=OuterRef("topic")))
        for action in (Action.CLEAR, Action.UNCLEAR)
    )
    freed = Exists(own.filter(action__in=[Action.UNBAN, Action.VOUCH, Action.MARK_GENUINE]))
    due = {
        Status.MOOT: Q(status=Status.OPEN) & (Q(cleared) | Q(freed, source__banned=False)),
        Status.ENDED: Q(uncleared, status=Status.CLEARED),
        Status.CLEARED: Q(cleared, status=Status.ENDED),
    }
    appeals = Appeal.objects.using(alias()).filter(source__in=logged.values("source"))
    if not appeals.exists():
        return
    for status, condition in due.items():
        by_topic = defaultdict(list)
        for topic_id, source_id in appeals.filter(condition).values_list("topic", "source"):
            by_topic[topic_id].append(source_id)
        for topic_id, source_ids in by_topic.items():
            set_appeals(topic_id, source_ids, status, audit)
