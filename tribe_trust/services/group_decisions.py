"""A moderator's decision on a whole group. It is kept in the group's history."""

from collections.abc import Iterable

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import Person, person_key
from tribe_trust.exceptions import InvalidInput, NotFound
from tribe_trust.models import AuditEntry, Group, Source
from tribe_trust.queries.groups import undecided_members
from tribe_trust.services.audit import Audit
from tribe_trust.services.standing import changing_standing, set_banned, set_cleared, set_fake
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
) -> AuditEntry | None:
    """Ban its members, mark them fake, or dismiss the group, which clears them on its topic.

    It leaves out those in `spare`, and those who have been judged already. None if nobody is left.
    """
    if decision not in DECISIONS:
        raise InvalidInput(f"decision must be one of {', '.join(DECISIONS)}", "decision")
    if isinstance(spare, str):
        raise InvalidInput("spare must be a collection of sources, not one text", "spare")
    topic, spared = kept(group.topic), set(map(person_key, spare))
    if not bulk.lookup(Group, {"id": [group.pk]}, ["id"], lock="keep"):
        raise NotFound("That group no longer exists")
    members: Iterable[Source] = undecided_members(group).using(alias()).order_by("id")
    audit, ids = Audit(by, reason, group_id=group.pk), [each.pk for each in members if each.key not in spared]
    with changing_standing(ids, audit):
        if decision == "dismiss":
            set_cleared(topic.pk, ids, True, audit)
        elif decision == "ban":
            set_banned(ids, audit)
        else:
            set_fake(ids, audit)
    return audit.entry()
