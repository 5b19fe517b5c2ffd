"""A finding in words, who in it is still to be judged, and its history."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from tribe_trust.common.charts import count, percent
from tribe_trust.models import AuditEntry, Clearance, Group, Source
from tribe_trust.storage.counts import CountOf

LONGEST_HISTORY = 100
UNJUDGED = Q(banned=False, vouched=False, marked="")


@dataclass(frozen=True, kw_only=True)
class Happening:
    """What a refit saw, with the group's size, or what a moderator did, to so many accounts."""

    what: str
    label: str
    size: int
    time: datetime
    entry: AuditEntry | None = None


def undecided_members(group: Group) -> QuerySet[Source]:
    return group.members.filter(UNJUDGED).exclude(clearances__topic=group.topic_id)


def with_open(groups: QuerySet[Group]) -> QuerySet[Any]:
    """Adds `open`: it has not ended, and some member is still to be judged."""
    cleared = Clearance.objects.filter(source=OuterRef("pk"), topic=OuterRef(OuterRef("topic")))
    undecided = Source.objects.filter(UNJUDGED, ~Exists(cleared), groups=OuterRef("pk"))
    return groups.annotate(open=Q(Exists(undecided), ended_at=None))


def shown_evidence(group: Group, *, revealing: bool) -> dict[str, float]:
    """Without `revealing`, it leaves out what would tell a reader of the results how the members voted."""
    hidden = () if revealing else group.wording.revealing
    return {name: value for name, value in group.evidence.items() if name not in hidden}


def evidence_sentences(group: Group, *, revealing: bool) -> list[str]:
    wording, shown = group.wording, shown_evidence(group, revealing=revealing)
    known = [
        _(sentence) % {"value": (percent if name in wording.shares else count)(shown[name])}
        for name, sentence in wording.evidence.items()
        if name in shown
    ]
    return known + [f"{name}: {value:g}" for name, value in shown.items() if name not in wording.evidence]


def group_history(group: Group) -> list[Happening]:
    """Latest first, and LONGEST_HISTORY at most."""
    seen = [
        Happening(what=each.what, label=each.get_what_display(), size=each.size, time=each.created)
        for each in group.events.order_by("-id")[:LONGEST_HISTORY]
    ]
    alike = AuditEntry.objects.filter(batch=OuterRef("batch"), action=OuterRef("action"))
    leading = group.audit_entries.filter(leads=True).annotate(size=CountOf(alike.values("source").distinct()))
    decided = [
        Happening(
            what=each.action,
            label=each.get_action_display(),
            size=each.size,
            time=each.created,
            entry=each,
        )
        for each in leading.order_by("-id")[:LONGEST_HISTORY]
    ]
    return sorted([*seen, *decided], key=lambda each: each.time, reverse=True)[:LONGEST_HISTORY]
