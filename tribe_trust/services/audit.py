"""Records who changed a verdict or a source's standing, when and why."""

import uuid
from typing import Any

from django.utils import timezone

from tribe_trust.common import limits
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.keys import UNSTORABLE
from tribe_trust.common.people import Person, person_key
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import AuditEntry

# A verdict's filled fields, or a source's changed flag. No verdict is {}.
Snapshot = dict[str, Any]


class Audit:
    """One moderator's action, which may touch many rows."""

    def __init__(self, by: "Person | None", reason: str) -> None:
        if len(reason) > limits.REASON_LENGTH or UNSTORABLE.search(reason):
            raise InvalidInput(f"reason must be text of at most {limits.REASON_LENGTH} characters", "reason")
        self.batch = uuid.uuid4()
        self.actor = "" if by is None else person_key(by, "by")
        self.reason = reason
        # Before its effects, which are looked up from this time on.
        self.created = timezone.now()

    def log(self, subject: str, changes: list[tuple[int, str, Snapshot, Snapshot]]) -> None:
        bulk.insert(
            AuditEntry,
            bulk.as_columns((subject, "action", "before", "after"), changes),
            {**vars(self), "undone": False},
        )

    def entry(self) -> AuditEntry | None:
        return AuditEntry.objects.using(alias()).filter(batch=self.batch).first()
