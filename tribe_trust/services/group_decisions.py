"""A moderator's decision on a whole group. It is kept in the group's history."""

from collections.abc import Iterable
from datetime import datetime

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import Person, person_key
from tribe_trust.exceptions import InvalidInput, NotFound
from tribe_trust.models import AuditEntry, Group
from tribe_trust.queries.groups import undecided_members
from tribe_trust.services.audit import Audit, checked_text
from tribe_trust.services.standing import changing_standing, checked_end, set_banned, set_cleared, set_fake
from tribe_trust.services.topics import kept

DECISIONS = ("ban", "mark_fake", "dismiss")


@writer
def decide_group(
    group: Group,
    decision: str,
    *,
    spare: Iterable[Person] = (),
    by: "Person | None" = None,
    reason: str = "",
    message: str = "",
    until: datetime | None = None,
) -> AuditEntry | None:
    """Ban its members, mark them fake, or dismiss the group, which clears them on its topic.

    Those in `spare` are cleared on its topic instead, so that they do not come back as a group of their own.
    It leaves out those who have been judged already. None if nobody is left.
    The banned read `message`. A ban ends by itself at `until`, but that of a fake has no end.
    """
    if decision not in DECISIONS:
        raise InvalidInput(f"decision must be one of {', '.join(DECISIONS)}", "decision")
    if isinstance(spare, str):
        raise InvalidInput("spare must be a collection of sources, not one text", "spare")
    if until is not None and decision != "ban":
        raise InvalidInput("until is only for a ban", "until")
    if checked_text(message, "message") and decision == "dismiss":
        raise InvalidInput("message is only for those who are banned or marked fake", "message")
    end = checked_end(until)
    topic, spared = kept(group.topic), set(map(person_key, spare))
    if not bulk.lookup(Group, {"id": [group.pk]}, ["id"], lock="keep"):
        raise NotFound("That group no longer exists")
    audit = Audit(by, reason, group_id=group.pk)
    with changing_standing(list(group.members.using(alias()).values_list("id", flat=True)), audit, message):
        # Read under their locks, so that of two decisions at once the second finds nobody left.
        members = dict(undecided_members(group).using(alias()).order_by("id").values_list("id", "key"))
        accused = {pk for pk, key in members.items() if key not in spared and decision != "dismiss"}
        if decision == "mark_fake":
            set_fake(sorted(accused), audit)
        else:
            set_banned(sorted(accused), audit, end)
        set_cleared(topic.pk, sorted(members.keys() - accused), True, audit)
    return audit.entry()
