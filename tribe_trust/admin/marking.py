"""Marks and their undoing, from a page which a colleague may have overtaken.

Call these inside `refusable`, whose transaction keeps their locks.
"""

from collections.abc import Mapping

from django.db.models import Max
from django.utils.translation import gettext as _

from tribe_trust import services
from tribe_trust.common.admin.base import person_names
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.people import Person
from tribe_trust.exceptions import Conflict
from tribe_trust.models import AuditEntry, Marked, Source


def give_marks(seen: Mapping[int, int], mark: str, *, by: Person, reason: str) -> AuditEntry | None:
    """`seen` has, by each source's id, that of the last log entry about it which the page knew of, or 0."""
    keys = _hold_unchanged(seen)
    return (services.mark_fake if mark == Marked.FAKE else services.mark_genuine)(*keys, by=by, reason=reason)


def undo_marks(entry: AuditEntry, *, by: Person, reason: str) -> None:
    """All of the action, or none of it if anyone has acted on one of its accounts since."""
    # Entries are held before sources, as `undo` holds them.
    batch = AuditEntry.objects.using(alias()).filter(batch=entry.batch).select_for_update(of=["self"])
    _hold_unchanged(dict(batch.order_by("id").values_list("source", "id")))
    services.undo(entry, by=by, reason=reason)


def _hold_unchanged(seen: Mapping[int, int]) -> list[str]:
    """Locks the sources until the transaction ends, and gives their keys."""
    keys = dict(bulk.lookup(Source, {"id": sorted(seen)}, ["id", "key"], lock="change"))
    if len(keys) < len(seen):
        raise Conflict(_("One of these accounts was erased in the meantime, so nothing was changed."))
    entries = AuditEntry.objects.using(alias())
    for source_id, last in entries.filter(source__in=list(seen)).values_list("source").annotate(Max("id")):
        if last > seen[source_id]:
            # A mark comes before the ban that it brings.
            action = entries.filter(source=source_id, batch=entries.get(pk=last).batch).earliest("id")
            raise Conflict(_overtaken(action, keys[source_id]))
    return list(keys.values())


def _overtaken(entry: AuditEntry, key: str) -> str:
    names = person_names([key, entry.actor])
    text = _("Nothing was changed, because %(who)s acted on “%(name)s” in the meantime: %(what)s.")
    who = names[entry.actor] or _("the site")
    return text % {"who": who, "name": names[key], "what": entry.get_action_display()}
