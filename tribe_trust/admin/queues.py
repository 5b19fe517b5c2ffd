"""What the queues of propositions and of accounts share."""

from dataclasses import dataclass
from random import Random

from django.http import Http404, HttpRequest

from tribe_trust.admin.acting import last_action
from tribe_trust.common.people import person_key
from tribe_trust.models import AuditEntry

MOST_SKIPPED = 200
LONGEST_ID = 18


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

    def skipping(self, pk: int) -> str:
        """The value of `skip` that passes over this one too."""
        return ".".join(map(str, [*self.skipped, pk]))


def ids_in(texts: list[str]) -> list[int]:
    return [int(text) for text in texts if text.isdecimal() and len(text) <= LONGEST_ID]


def posted_id(request: HttpRequest, name: str) -> int:
    for pk in ids_in([request.POST.get(name, "")]):
        return pk
    raise Http404
