"""Bans, vouching and marks, which hold on every topic, and clearing, which holds on one.

A source is given as a user, a key or a `Source`.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from tribe_trust.common import jobs, limits
from tribe_trust.common.clock import as_seconds
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.people import Person, person_key
from tribe_trust.exceptions import InvalidInput
from tribe_trust.jobs import REFIT
from tribe_trust.models import AuditEntry, Clearance, Marked, Proposition, Source, Topic
from tribe_trust.services import effects, notices
from tribe_trust.services.appeal_status import follow_standing
from tribe_trust.services.audit import Audit, checked_text
from tribe_trust.services.staleness import Said
from tribe_trust.services.topics import kept

ACTIONS: dict[tuple[str, object], str] = {
    ("banned", True): AuditEntry.Action.BAN,
    ("banned", False): AuditEntry.Action.UNBAN,
    ("vouched", True): AuditEntry.Action.VOUCH,
    ("vouched", False): AuditEntry.Action.UNVOUCH,
    ("cleared", True): AuditEntry.Action.CLEAR,
    ("cleared", False): AuditEntry.Action.UNCLEAR,
    ("marked", Marked.FAKE.value): AuditEntry.Action.MARK_FAKE,
    ("marked", Marked.GENUINE.value): AuditEntry.Action.MARK_GENUINE,
    ("marked", ""): AuditEntry.Action.UNMARK,
}
MARKINGS = [action for (field, _), action in ACTIONS.items() if field == "marked"]

NEW_SOURCE = {"vouched": False, "banned": False}


@writer
def ban(
    *sources: Person,
    by: "Person | None" = None,
    reason: str = "",
    message: str = "",
    until: datetime | None = None,
) -> AuditEntry | None:
    """Make these sources count for nothing, also where they were cleared. None if that changes nothing.

    They read `message`, and never `reason`. The ban ends by itself at `until`, unless they are marked fake.
    """
    audit, end, ids = Audit(by, reason), checked_end(until), ids_of(sources)
    with changing_standing(ids, audit, checked_text(message, "message")):
        set_banned(ids, audit, end)
    return audit.entry()


def checked_end(until: datetime | None) -> float | None:
    """A ban's end, in seconds."""
    if until is None:
        return None
    if not (isinstance(until, datetime) and time.time() < as_seconds(until) <= limits.TIME):
        raise InvalidInput("until must be a time in the future", "until")
    return as_seconds(until)


def unban(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """It takes back a mark of fake too."""
    return _moderate(sources, "banned", False, by, reason)


def vouch(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """Declare these sources honest. Returns None if that changes nothing."""
    return _moderate(sources, "vouched", True, by, reason)


def unvouch(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    return _moderate(sources, "vouched", False, by, reason)


def clear(
    topic: Topic | str, *sources: Person, by: "Person | None" = None, reason: str = ""
) -> AuditEntry | None:
    """Lift all suspicion of these sources, and any ban, on this topic alone."""
    return _clear(topic, sources, True, by, reason)


def unclear(
    topic: Topic | str, *sources: Person, by: "Person | None" = None, reason: str = ""
) -> AuditEntry | None:
    return _clear(topic, sources, False, by, reason)


def source_ids(keys: Sequence[str]) -> list[int]:
    """Creates the sources that are missing."""
    return bulk.ids_for(Source, keys, None, NEW_SOURCE)


def ids_of(sources: Iterable[Person]) -> list[int]:
    return source_ids(sorted(set(map(person_key, sources))))


@writer
def _moderate(
    sources: Iterable[Person], flag: str, value: bool, by: "Person | None", reason: str
) -> AuditEntry | None:
    audit, ids = Audit(by, reason), ids_of(sources)
    with changing_standing(ids, audit):
        set_standing(ids, flag, value, audit)
    return audit.entry()


@writer
def _clear(
    topic: Topic | str, sources: Iterable[Person], value: bool, by: "Person | None", reason: str
) -> AuditEntry | None:
    topic, audit, ids = kept(topic), Audit(by, reason), ids_of(sources)
    with changing_standing(ids, audit):
        set_cleared(topic.pk, ids, value, audit)
    return audit.entry()


@contextmanager
def changing_standing(ids: list[int], audit: Audit, message: str = "") -> Iterator[None]:
    """Holds these sources. Afterwards, it revises what the logged changes bear on, and notes the effects.

    Those concerned get a notice, with `message` if they were banned.
    """
    bulk.lookup(Source, {"id": sorted(ids)}, ["id"], lock="change")
    yield
    if audit.logged:
        follow_standing(audit)
        notices.standing_changed(audit, message)
    changes = AuditEntry.objects.using(alias()).filter(batch=audit.batch, action__in=ACTIONS.values())
    if (entry := audit.entry()) and (changed := list(changes.values_list("source", "action"))):
        said = [Said(chunk) for chunk in bulk.chunks(sorted({each for each, _ in changed}))]
        with effects.noted(entry, changes, said):
            for each in said:
                each.changed()
        # A mark teaches also where its source has only written.
        if any(action in MARKINGS for _, action in changed):
            marked = changes.filter(action__in=MARKINGS).values("source")
            written = Proposition.objects.using(alias()).filter(author__in=marked)
            jobs.mark(REFIT, set(written.values_list("topic", flat=True).distinct()))


def set_banned(ids: list[int], audit: Audit, until: float | None = None) -> None:
    """Also where they were cleared."""
    set_standing(ids, "banned", True, audit)
    set_ban_end(ids, until, audit)
    cleared = defaultdict(list)
    for source_id, topic_id in bulk.lookup(Clearance, {"source": ids}, ["source", "topic"]):
        cleared[topic_id].append(source_id)
    for topic_id, there in cleared.items():
        set_cleared(topic_id, there, False, audit)


def set_ban_end(ids: list[int], until: float | None, audit: Audit) -> None:
    """A fake's ban has no end."""
    rows = bulk.lookup(Source, {"id": sorted(ids)}, ["id", "banned_until", "marked"])
    changed = [
        (each, old) for each, old, marked in rows if old != until and not (until and marked == Marked.FAKE)
    ]
    for chunk in bulk.chunks(changed):
        Source.objects.filter(id__in=[each for each, _ in chunk]).update(banned_until=until)
    action = AuditEntry.Action.TIME_BAN
    audit.log("source", [(each, action, {"until": old}, {"until": until}) for each, old in changed])


def set_fake(ids: list[int], audit: Audit) -> None:
    """It ends all that says that they are genuine."""
    set_marked(ids, Marked.FAKE, audit)
    set_banned(ids, audit)
    set_standing(ids, "vouched", False, audit)


def set_standing(ids: list[int], flag: str, value: bool, audit: Audit) -> None:
    rows = bulk.lookup(Source, {"id": sorted(ids)}, ["id", flag, "marked"])
    changed = [source_id for source_id, current, _ in rows if bool(current) != value]
    for chunk in bulk.chunks(changed):
        Source.objects.filter(id__in=chunk).update(**{flag: value})
    _log(changed, flag, value, audit)
    if (flag, value) == ("banned", False):
        set_marked([source_id for source_id, _, marked in rows if marked == Marked.FAKE], "", audit)


def set_marked(ids: list[int], mark: str, audit: Audit) -> None:
    """With `set_standing`, it keeps every fake banned, in whatever order actions are undone."""
    mark, rows = str(mark), bulk.lookup(Source, {"id": sorted(ids)}, ["id", "marked"])
    changed = [(source_id, before) for source_id, before in rows if before != mark]
    for chunk in bulk.chunks(changed):
        Source.objects.filter(id__in=[source_id for source_id, _ in chunk]).update(marked=mark)
    action = ACTIONS["marked", mark]
    audit.log("source", [(each, action, {"marked": before}, {"marked": mark}) for each, before in changed])
    if mark == Marked.FAKE:
        set_standing(ids, "banned", True, audit)
        set_ban_end(ids, None, audit)


def set_cleared(topic_id: int, ids: list[int], value: bool, audit: Audit) -> None:
    rows = bulk.lookup(Clearance, {"source": ids, "topic": [topic_id] * len(ids)}, ["source"])
    cleared = {row[0] for row in rows}
    changed = sorted(set(ids) - cleared if value else cleared)
    if value:
        bulk.insert(Clearance, {"source": changed}, {"topic": topic_id})
    else:
        for chunk in bulk.chunks(changed):
            Clearance.objects.filter(topic=topic_id, source__in=chunk).delete()
    _log(changed, "cleared", value, audit, topic_id)


def _log(ids: list[int], flag: str, value: bool, audit: Audit, topic_id: int | None = None) -> None:
    audit.log(
        "source", [(each, ACTIONS[flag, value], {flag: not value}, {flag: value}) for each in ids], topic_id
    )
