"""What moderators act on, for the rule in `common.admin.conflicts`.

Every change to a verdict or to a source's standing is logged under its lock, so the last log entry about a
row is its version.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from tribe_trust.admin import links, wording
from tribe_trust.common.admin.base import person_names
from tribe_trust.common.admin.conflicts import Deed, Overtaken, State, Subjects, ids_in
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, lock, write
from tribe_trust.common.people import person_key
from tribe_trust.models import AuditEntry, Group, Proposition, Source
from tribe_trust.queries.versions import version_of
from tribe_trust.services.topics import keep_topics
from tribe_trust.services.verdicts import lock_verdicts


def state_of(versions: Mapping[int, int]) -> State:
    """Of the rows with these ids and versions."""
    return State(max(versions.values(), default=0), sorted(versions.items()))


def posted_versions(request: HttpRequest, ids: Iterable[int]) -> dict[int, int]:
    """Where a moderator picks among a page's rows, each row carries its own version."""
    return {pk: max(ids_in([request.POST.get(f"seen-{pk}", "")]), default=0) for pk in ids}


@dataclass(frozen=True)
class Logged(Subjects):
    rows: QuerySet[Any]

    # The log's field that names such a row.
    field: ClassVar[str]

    def state(self) -> State:
        return state_of(dict(self.rows.order_by().values_list("pk", version_of(self.field))))

    def deed_after(self, entry_id: int) -> Deed | None:
        entries = AuditEntry.objects.filter(id__gt=entry_id, **{f"{self.field}__in": self.rows.values("pk")})
        if not (last := entries.order_by("id").last()):
            return None
        # An action's first entry says most: a mark comes before the ban that it brings.
        return _deed(entries.filter(batch=last.batch).earliest("id"))


def _deed(entry: AuditEntry) -> Deed:
    who = person_names([entry.actor])[entry.actor] or _("the site")
    what = wording.action(entry)
    if entry.reverses:
        what = _("%(what)s, as an undo") % {"what": what}
    return Deed(who, what, links.subject_name(entry), entry)


class Accounts(Logged):
    field = "source"

    def lock(self) -> None:
        bulk.lookup(Source, {"id": sorted(self.rows.values_list("pk", flat=True))}, ["id"], lock="change")


class Verdicts(Logged):
    field = "proposition"

    def lock(self) -> None:
        topics = self.rows.order_by("topic__name").values_list("topic__name", "topic").distinct()
        for _name, topic_id in sorted(topics):
            keep_topics([topic_id])
            lock_verdicts(topic_id)


class Members(Accounts):
    """A group's. No refit adds one while they are held."""

    def __init__(self, group: Group) -> None:
        super().__init__(group.members.all())
        self.topic_id = group.topic_id

    def lock(self) -> None:
        keep_topics([self.topic_id])
        lock("groups", [self.topic_id])
        super().lock()

    def unlogged_change(self) -> str:
        return _("The group's members have changed, so nothing was done. Please look again.")


class UploadedVerdicts:
    """Which propositions a file is about is known only once it is read, so they are compared afterwards."""

    def latest(self) -> int:
        return AuditEntry.objects.order_by("id").values_list("id", flat=True).last() or 0

    @contextmanager
    def holding(self, request: HttpRequest, seen: int) -> Iterator[None]:
        with write():
            began = timezone.now()
            yield
            since = AuditEntry.objects.using(alias()).filter(id__gt=seen)
            own = Q(actor=person_key(request.user), created__gte=began)
            replaced = since.filter(~own, proposition__in=since.filter(own).values("proposition"))
            if entry := replaced.order_by("id").last():
                raise Overtaken(_deed(entry), "")


def subjects_of(entry: AuditEntry) -> Logged:
    """All that the entry's action touched."""
    batch = AuditEntry.objects.filter(batch=entry.batch)
    if entry.source_id:
        return Accounts(Source.objects.filter(pk__in=batch.values("source")))
    return Verdicts(Proposition.objects.filter(pk__in=batch.values("proposition")))


def state_after(entry: AuditEntry) -> State:
    """As the entry's action left its subjects."""
    batch = AuditEntry.objects.filter(batch=entry.batch).order_by("id")
    return state_of(dict(batch.values_list("source" if entry.source_id else "proposition", "id")))
