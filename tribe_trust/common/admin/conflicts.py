"""The one rule that keeps moderators from undoing each other.

A form carries the state that its page showed. Its action locks what it is about, and compares. If anything
has changed, the action does nothing and says who did what.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.contrib.admin.models import LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.db.models import Model
from django.utils.translation import gettext as _

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.exceptions import Conflict

LONGEST_ID = 18


@dataclass(frozen=True)
class State:
    """`latest` is the id of the last log entry that bears on it, or 0. As text, it goes into a form."""

    latest: int
    details: object

    def __str__(self) -> str:
        return f"{self.latest}.{hashlib.sha256(repr(self.details).encode()).hexdigest()[:16]}"


class Deed(NamedTuple):
    """Who did what to which subject, in words, and the log entry that says so."""

    who: str
    what: str
    subject: str
    entry: Any


class Overtaken(Conflict):
    """`deed` is None if the change is in no log, as when a group has grown or a row is gone."""

    def __init__(self, deed: Deed | None, unlogged: str) -> None:
        text = _("Nothing was changed, because %(who)s acted on “%(subject)s” in the meantime: %(what)s.")
        super().__init__(text % deed._asdict() if deed else unlogged)
        self.deed = deed


class Subjects(ABC):
    """What an action is about."""

    @abstractmethod
    def state(self) -> State:
        """A page asks before it reads what it shows, so that a change in between is not taken as seen."""

    @abstractmethod
    def lock(self) -> None:
        """Holds off every other change until the transaction ends."""

    @abstractmethod
    def deed_after(self, entry_id: int) -> Deed | None:
        """The last that was logged."""

    def unlogged_change(self) -> str:
        return _("Nothing was changed, because what you saw has changed in the meantime. Please look again.")

    def hold(self, seen: State | str) -> None:
        """Call it inside `refusable`, before acting. A form that carries no state has seen no log entry."""
        self.lock()
        now = self.state()
        if str(seen) == str(now) or not (seen or now.latest):
            return
        latest = ids_in(str(seen).split(".")[:1]) or [0]
        raise Overtaken(self.deed_after(latest[0]), self.unlogged_change())


@dataclass(frozen=True)
class Stored(Subjects):
    """Rows that are edited or deleted. Their values count, since code can change them with no log entry."""

    model: type[Model]
    ids: Sequence[int]

    def state(self) -> State:
        rows = self.model._base_manager.using(alias()).order_by("pk")
        return self.state_of(
            row for chunk in bulk.chunks(sorted(self.ids)) for row in rows.filter(pk__in=chunk)
        )

    def state_of(self, rows: Iterable[Model]) -> State:
        """For a page that has read them already."""
        fields = [each.attname for each in self.model._meta.concrete_fields]
        values = [[getattr(row, name) for name in fields] for row in rows]
        return State(self._entries().values_list("pk", flat=True).first() or 0, values)

    def lock(self) -> None:
        bulk.lookup(self.model, {"id": sorted(self.ids)}, ["id"], lock="change")

    def deed_after(self, entry_id: int) -> Deed | None:
        if not (entry := self._entries().filter(pk__gt=entry_id).first()):
            return None
        what = (
            entry.get_change_message().rstrip(".") if entry.is_change() else entry.get_action_flag_display()
        )
        return Deed(str(entry.user), what, entry.object_repr, entry)

    def _entries(self) -> Any:
        """They only say who it was, so for a long list its start will do."""
        keys = [str(each) for each in sorted(self.ids)[: bulk.IN_LIST_ROWS]]
        about = {"content_type": get_content_type_for_model(self.model), "object_id__in": keys}
        return LogEntry.objects.filter(**about).order_by("-pk")


def ids_in(texts: list[str]) -> list[int]:
    return [int(text) for text in texts if text.isdecimal() and len(text) <= LONGEST_ID]
