"""What the queues of propositions and of accounts share."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from tribe_trust import services
from tribe_trust.admin.acting import last_action
from tribe_trust.admin.subjects import state_after, subjects_of
from tribe_trust.common.admin.conflicts import ids_in
from tribe_trust.common.people import person_key
from tribe_trust.exceptions import NotFound
from tribe_trust.models import AuditEntry
from tribe_trust.queries import checking, reviewing
from tribe_trust.services.reservations import reserve, reserved_by_others

MOST_SKIPPED = 200

Row = TypeVar("Row", bound=Model)
Pick = TypeVar("Pick", checking.Pick, reviewing.Pick)


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where a moderator is in a queue. Skips travel in the address, so a view-only moderator can skip too."""

    moderator: str
    last: AuditEntry | None
    skipped: list[int]

    @classmethod
    def of(cls, request: HttpRequest) -> "Place":
        skipped = ids_in(request.GET.get("skip", "").split("."))[-MOST_SKIPPED:]
        return cls(moderator=person_key(request.user), last=last_action(request), skipped=skipped)

    def rng(self) -> Random:
        """Seeded, so that reloading the page does not draw again."""
        return Random(f"{self.moderator} {self.last and self.last.pk} {self.skipped}")

    def take(
        self, queue: str, pick: Callable[[list[int]], Pick | None], *, may_act: bool
    ) -> tuple[Pick | None, bool]:
        """The next item that no colleague is looking at, or else whether colleagues have all the rest.

        `pick` is given the ids to leave out. Whoever only looks reserves nothing.
        """
        taken: list[int] = reserved_by_others(queue, self.moderator) if may_act else []
        while found := pick([*self.skipped, *taken]):
            if not may_act or reserve(queue, found.id, self.moderator):
                return found, False
            taken.append(found.id)
        return None, bool(taken and pick(self.skipped))

    def skipping(self, pk: int) -> str:
        """The value of `skip` that passes over this one too."""
        return ".".join(map(str, [*self.skipped, pk]))


def posted_row(request: HttpRequest, rows: QuerySet[Row], name: str) -> Row:
    """The one whose id is in that field of the form."""
    for row in rows.filter(pk__in=ids_in([request.POST.get(name, "")])):
        return row
    raise NotFound(_("Nothing was changed, because that item was deleted in the meantime."))


def undo_decision(request: HttpRequest, entry: AuditEntry, reason: str) -> None:
    """All of it, or none of it if anyone has acted on one of its subjects since."""
    subjects_of(entry).hold(state_after(entry))
    services.undo(entry, by=request.user, reason=reason)
