"""A moderator's finding that an account is fake or genuine. Unlike a ban, it teaches about other accounts."""

from collections.abc import Callable, Iterable

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.common.people import Person, person_key
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import AuditEntry, Marked
from tribe_trust.services.audit import Audit
from tribe_trust.services.standing import (
    ban,
    changing_standing,
    ids_of,
    set_fake,
    set_marked,
    set_standing,
    unban,
    unvouch,
    vouch,
)

Action = AuditEntry.Action


def mark_fake(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """They are not real people acting for themselves. It bans them too. None if that changes nothing."""
    return _mark(sources, Marked.FAKE, by, reason)


def mark_genuine(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """They are real people. It lifts suspicion on every topic, but no ban for their conduct."""
    return _mark(sources, Marked.GENUINE, by, reason)


def unmark(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """Take back either mark, and a ban that came with it."""
    return _mark(sources, "", by, reason)


@writer
def _mark(sources: Iterable[Person], mark: str, by: "Person | None", reason: str) -> AuditEntry | None:
    if mark and ANONYMOUS in map(person_key, sources):
        raise InvalidInput(f"{ANONYMOUS!r} stands for many visitors, so it cannot be marked", "source")
    audit, ids = Audit(by, reason), ids_of(sources)
    with changing_standing(ids, audit):
        if mark == Marked.FAKE:
            set_fake(ids, audit)
        else:
            freed = _banned_by_their_mark(ids)
            set_marked(ids, mark, audit)
            set_standing(freed, "banned", False, audit)
    return audit.entry()


def _banned_by_their_mark(ids: list[int]) -> list[int]:
    """The fakes among these whose last ban was part of marking them, and not a decision of its own."""
    last_ban, markings = {}, set()
    for chunk in bulk.chunks(ids):
        entries = AuditEntry.objects.using(alias()).filter(
            source__in=chunk, source__marked=Marked.FAKE, action__in=[Action.BAN, Action.MARK_FAKE]
        )
        for source_id, action, batch in entries.order_by("id").values_list("source", "action", "batch"):
            if action == Action.BAN:
                last_ban[source_id] = batch
            else:
                markings.add((source_id, batch))
    return [source_id for source_id, batch in last_ban.items() if (source_id, batch) in markings]


# All that a moderator can do to sources on every topic at once, by its name in the log, the admin and REST.
STANDING_ACTIONS: dict[str, Callable[..., AuditEntry | None]] = {
    each.__name__: each for each in (ban, unban, vouch, unvouch, mark_fake, mark_genuine, unmark)
}
