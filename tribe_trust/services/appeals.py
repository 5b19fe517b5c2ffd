"""A member asks to count in full on a topic, and a moderator decides."""

from django.utils import timezone

from tribe_trust.common.db import bulk
from tribe_trust.common.db.primary import on_primary
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import Person, person_key
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.models import Appeal, AuditEntry, CaseAppeal, Source, Topic
from tribe_trust.queries.members import appeal_on, grounds, next_appeal
from tribe_trust.queries.scores import get_topic
from tribe_trust.services.appeal_status import set_appeals
from tribe_trust.services.audit import Audit, checked_text
from tribe_trust.services.standing import changing_standing, set_cleared, set_standing
from tribe_trust.services.topics import kept


@on_primary()
def appeal(topic: Topic | str, source: Person, message: str) -> Appeal:
    """Appeal against a ban or a reduced weight. While an appeal waits, another only replaces its message.

    A ban is appealed once, on any topic where it holds.
    """
    topic, key = get_topic(topic, using=alias()), person_key(source)
    if not checked_text(message, "message").strip():
        raise InvalidInput("message must not be empty", "message")
    # Weighing takes a while, so it comes before the write.
    if not grounds(topic, key).reasons:
        raise Conflict(
            "There is nothing to appeal: no ban, and no recent vote that a moderator could restore"
        )
    return _file(topic, key, message.strip())


@writer
def _file(topic: Topic, key: str, message: str) -> Appeal:
    topic = kept(topic)
    if not (held := bulk.lookup(Source, {"key": [key]}, ["id"], lock="change")):
        raise NotFound(f"There is no source {key!r}")
    filed: Appeal | None = appeal_on(topic, key)
    check_waited(filed)
    if filed is None or filed.status != Appeal.Status.OPEN:
        filed, _ = Appeal.objects.using(alias()).get_or_create(topic=topic, source_id=held[0][0])
        filed.status, filed.created = Appeal.Status.OPEN, timezone.now()
    filed.message = message
    filed.save()
    return filed


def check_waited(last: Appeal | CaseAppeal | None) -> None:
    if again := next_appeal(last):
        raise Conflict(f"The last appeal was declined. Another can be made from {again:%Y-%m-%d}.")


def accept_appeal(
    appeal: Appeal, *, unban: bool = False, by: "Person | None" = None, reason: str = ""
) -> AuditEntry | None:
    """Clear its source on its topic. `unban` lifts their ban everywhere too. They can read `reason`."""
    return _decide(appeal, Appeal.Status.CLEARED, by, reason, unban=unban)


def decline_appeal(appeal: Appeal, *, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """The member can read `reason`."""
    return _decide(appeal, Appeal.Status.DECLINED, by, reason)


@writer
def _decide(
    appeal: Appeal, status: str, by: "Person | None", reason: str, *, unban: bool = False
) -> AuditEntry | None:
    topic, audit, ids = kept(appeal.topic), Audit(by, reason), [appeal.source_id]
    with changing_standing(ids, audit):
        now = Appeal.objects.using(alias()).filter(pk=appeal.pk).values_list("status", flat=True).first()
        if now is None:
            raise NotFound("That appeal no longer exists")
        if now == status:
            return None
        if now != Appeal.Status.OPEN:
            raise Conflict("That appeal has been decided already. To change the decision, undo it first.")
        set_appeals(topic.pk, ids, status, audit)
        if status == Appeal.Status.CLEARED:
            set_cleared(topic.pk, ids, True, audit)
        if unban:
            set_standing(ids, "banned", False, audit)
    return audit.entry()
