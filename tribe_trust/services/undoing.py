"""Reverses a moderator's action. Scores are derived, so its effect on trust goes with it."""

from typing import Any

from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import Person
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.models import AuditEntry, Topic
from tribe_trust.services.audit import Audit
from tribe_trust.services.standing import set_standing
from tribe_trust.services.topics import check_fits, kept
from tribe_trust.services.verdicts import set_verdicts, stored_verdicts


@writer
def undo(entry: AuditEntry, *, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """Reverse the whole action that this entry is part of, except where it has been overruled since."""
    audit = Audit(by, reason)
    batch = AuditEntry.objects.using(alias()).filter(batch=entry.batch)
    fields = ("proposition__topic__name", "proposition", "source", "before", "after", "undone")
    entries: list[Any] = list(batch.select_for_update(of=["self"]).values(*fields))
    if not entries:
        raise NotFound("That audit entry no longer exists")
    if all(each["undone"] for each in entries):
        return None
    if entries[0]["proposition"]:
        _restore_verdicts(kept(entries[0]["proposition__topic__name"]), entries, audit)
    else:
        ((flag, value),) = entries[0]["before"].items()
        set_standing([each["source"] for each in entries], flag, value, audit)
    if (reversal := audit.entry()) is None:
        raise Conflict("That action has been overruled since, so there is nothing left to undo")
    batch.update(undone=True)
    return reversal


def _restore_verdicts(topic: Topic, entries: list[Any], audit: Audit) -> None:
    stored = stored_verdicts(topic.pk, [each["proposition"] for each in entries])
    wanted = {
        each["proposition"]: each["before"]
        for each in entries
        if stored[each["proposition"]] == each["after"]
    }
    set_verdicts(topic, stored, wanted, audit)
    try:
        check_fits(topic, only_verdicts=True)
    except InvalidInput:
        raise Conflict("The earlier verdict no longer fits the topic's answers or scale") from None
