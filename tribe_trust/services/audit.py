"""Records who changed a verdict or a source's standing, when and why."""

import uuid
from typing import Any

from django.db.models import Min, QuerySet
from django.utils import timezone

from tribe_trust.common import limits
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.keys import UNSTORABLE
from tribe_trust.common.people import Person, person_key
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import AuditEntry

# A verdict's filled fields, or the one thing about a source that changed. No verdict is {}.
Snapshot = dict[str, Any]
# A subject's id, the action, and the subject before and after it.
Logged = tuple[int, str, Snapshot, Snapshot]


def checked_text(text: str, field: str) -> str:
    if not isinstance(text, str) or len(text) > limits.REASON_LENGTH or UNSTORABLE.search(text):
        raise InvalidInput(f"{field} must be text of at most {limits.REASON_LENGTH} characters", field)
    return text


class Audit:
    """One moderator's action, which may touch many rows."""

    def __init__(
        self, by: "Person | None", reason: str, reverses: uuid.UUID | None = None, group_id: int | None = None
    ) -> None:
        self.batch = uuid.uuid4()
        self.actor = "" if by is None else person_key(by, "by")
        self.reason = checked_text(reason, "reason")
        self.reverses = reverses
        self.group_id = group_id
        self.created = timezone.now()
        self.logged = False

    def log(self, subject: str, changes: list[Logged], topic_id: int | None = None) -> None:
        if not changes:
            return
        columns = bulk.as_columns((subject, "action", "before", "after"), changes)
        columns["leads"] = [not self.logged] + [False] * (len(changes) - 1)
        shared = {name: getattr(self, name) for name in ("batch", "actor", "reason", "created", "reverses")}
        bulk.insert(
            AuditEntry, columns, {**shared, "topic": topic_id, "group": self.group_id, "undone": False}
        )
        self.logged = True

    def entry(self) -> AuditEntry | None:
        """The one that leads, or None if nothing changed."""
        found = AuditEntry.objects.using(alias()).filter(batch=self.batch, leads=True)
        return found.get() if self.logged else None


def pass_lead(leaving: QuerySet[AuditEntry]) -> None:
    """Before these entries are deleted: the rest of their actions must stay in the log."""
    entries = AuditEntry.objects.using(alias())
    staying = entries.filter(batch__in=leaving.filter(leads=True).values("batch")).exclude(pk__in=leaving)
    entries.filter(pk__in=staying.values("batch").annotate(first=Min("pk")).values("first")).update(
        leads=True
    )
