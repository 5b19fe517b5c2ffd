"""Banning and vouching, which hold on every topic. A source is given as a user, a key or a `Source`."""

from collections.abc import Iterable, Sequence

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import writer
from tribe_trust.common.people import Person, person_key
from tribe_trust.models import AuditEntry, Source
from tribe_trust.services.audit import Audit
from tribe_trust.services.staleness import Said

ACTIONS = {
    ("banned", True): AuditEntry.Action.BAN,
    ("banned", False): AuditEntry.Action.UNBAN,
    ("vouched", True): AuditEntry.Action.VOUCH,
    ("vouched", False): AuditEntry.Action.UNVOUCH,
}


def ban(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """Make these sources count for nothing. Returns None if that changes nothing."""
    return _moderate(sources, "banned", True, by, reason)


def unban(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    return _moderate(sources, "banned", False, by, reason)


def vouch(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    """Declare these sources honest. Returns None if that changes nothing."""
    return _moderate(sources, "vouched", True, by, reason)


def unvouch(*sources: Person, by: "Person | None" = None, reason: str = "") -> AuditEntry | None:
    return _moderate(sources, "vouched", False, by, reason)


def source_ids(keys: Sequence[str]) -> list[int]:
    """Creates the sources that are missing."""
    return bulk.ids_for(Source, keys, None, {"vouched": False, "banned": False})


@writer
def _moderate(
    sources: Iterable[Person], flag: str, value: bool, by: "Person | None", reason: str
) -> AuditEntry | None:
    audit = Audit(by, reason)
    set_standing(source_ids(sorted(set(map(person_key, sources)))), flag, value, audit)
    return audit.entry()


def set_standing(ids: list[int], flag: str, value: bool, audit: Audit) -> None:
    rows = bulk.lookup(Source, {"id": sorted(ids)}, ["id", flag], lock="change")
    changed = [source_id for source_id, current in rows if bool(current) != value]
    for chunk in bulk.chunks(changed):
        Source.objects.filter(id__in=chunk).update(**{flag: value})
        Said(chunk).changed()
    audit.log("source", [(each, ACTIONS[flag, value], {flag: not value}, {flag: value}) for each in changed])
