"""An author asks to have a hidden item shown again, and a moderator decides."""

from django.utils import timezone

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import Person
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.models import AuditEntry, CaseAppeal, Notice, Proposition, Topic
from tribe_trust.queries.cases import hidden_cases
from tribe_trust.queries.scores import PropositionLike, proposition_key
from tribe_trust.services import notices
from tribe_trust.services.appeals import check_waited
from tribe_trust.services.audit import checked_text
from tribe_trust.services.topics import kept
from tribe_trust.services.verdicts import lock_verdicts, settle

Status = CaseAppeal.Status


@writer
def appeal_case(topic: Topic | str, author: Person, proposition: PropositionLike, message: str) -> CaseAppeal:
    """While an appeal waits, another only replaces its message."""
    topic, key = kept(topic), proposition_key(proposition)
    if not checked_text(message, "message").strip():
        raise InvalidInput("message must not be empty", "message")
    mine = hidden_cases(author).using(alias()).filter(topic=topic, key=key)
    held = bulk.lookup(Proposition, {"id": [each.pk for each in mine]}, ["id", "author"], lock="change")
    # One reply for all that is not hidden, so that nobody learns from it what has been reported.
    if not (held and mine.exists()):
        raise Conflict("There is nothing to appeal: that is not a hidden item of yours")
    case, source = held[0]
    filed = CaseAppeal.objects.using(alias()).filter(proposition=case).order_by("id").last()
    check_waited(filed)
    if filed is None or filed.status != Status.OPEN:
        filed = CaseAppeal(proposition_id=case)
    filed.source_id, filed.message = source, message.strip()
    filed.save()
    return filed


@writer
def decide_case_appeal(
    appeal: CaseAppeal, *, restore: bool, by: "Person | None" = None, reply: str = ""
) -> AuditEntry | None:
    """Dismiss the case and show the item, or uphold it. The author reads `reply`.

    Returns the log's entry, or None if the verdict was that already.
    """
    topic, status = kept(appeal.proposition.topic), Status.RESTORED if restore else Status.DECLINED
    # In the order in which a verdict takes them.
    lock_verdicts(topic.pk)
    bulk.lookup(Proposition, {"id": [appeal.proposition_id]}, ["id"], lock="change")
    stored = CaseAppeal.objects.using(alias()).filter(pk=appeal.pk)
    if (now := stored.values_list("status", flat=True).first()) is None:
        raise NotFound("That appeal no longer exists")
    if now != Status.OPEN:
        raise Conflict("That appeal has been decided already. To change the outcome, change the verdict.")
    stored.update(status=status, decided=timezone.now(), reply=checked_text(reply, "reply"))
    # Before the verdict, which then has nothing new to tell.
    kind = Notice.Kind.ACCEPTED if restore else Notice.Kind.DECLINED
    about = {"source_id": appeal.source_id, "topic": topic, "proposition_id": appeal.proposition_id}
    notices.send([Notice(kind=kind, message=reply, **about)])
    return settle(topic, appeal.proposition, "no" if restore else "yes", by=by, reason=reply)
