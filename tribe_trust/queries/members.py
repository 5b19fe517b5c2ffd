"""What a member may know of their own standing. It tells nothing of others' votes, or of any threshold."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from tribe_trust.common.db.transactions import alias
from tribe_trust.common.people import Person, person_key
from tribe_trust.models import Appeal, AuditEntry, CaseAppeal, Notice, Opinion, Source, Topic
from tribe_trust.queries.people import author_key
from tribe_trust.queries.scores import PropositionLike, banned_on, cleared_on, get_topic, proposition_key
from tribe_trust.queries.weighing import recent, weigh
from tribe_trust.reasons import APPEALABLE, MEMBER_REASONS, TOLD_AS

APPEALED_VOTES = 500
WAITING_DAYS = 30


@dataclass(frozen=True, kw_only=True)
class OwnVote:
    """`reason` is a stable code, and `about` a sentence. Both are empty if it counts in full."""

    proposition: str
    counts_in_full: bool
    reason: str
    about: str
    appealable: bool


def own_votes(
    topic: Topic | str, source: Person, propositions: Iterable[PropositionLike] | None = None
) -> list[OwnVote]:
    """Whether each of a member's votes counts in full, latest first."""
    topic = get_topic(topic)
    said = Opinion.objects.stated().filter(source__key=person_key(source), proposition__topic=topic)
    if propositions is not None:
        said = said.filter(proposition__key__in=map(proposition_key, propositions))
    rows = list(said.order_by("-timestamp", "-id").values_list("source", "proposition", "proposition__key"))
    weighed = weigh(topic, rows[0][0], [row[1] for row in rows]) if rows else {}
    told = [(key, TOLD_AS.get(weighed[pk].reason, "")) for _source, pk, key in rows if pk in weighed]
    # An appeal can at best clear them, so the cleared have only a ban left to appeal against.
    doubted = any(reason in APPEALABLE for _key, reason in told)
    cleared = doubted and cleared_on(topic).filter(pk=rows[0][0]).exists()
    return [_told(key, reason, cleared=cleared) for key, reason in told]


def _told(proposition: str, reason: str, *, cleared: bool) -> OwnVote:
    return OwnVote(
        proposition=proposition,
        counts_in_full=not reason,
        reason=reason,
        about=reason and _(MEMBER_REASONS[reason]),
        appealable=reason == "banned" or (reason in APPEALABLE and not cleared),
    )


class Grounds(NamedTuple):
    """What there is to appeal, as sentences. If it is not `complete`, older votes may give more."""

    reasons: list[str]
    banned: bool = False
    complete: bool = True


def grounds(topic: Topic, key: str, *, quick: bool = False) -> Grounds:
    """A ban here, or why their last APPEALED_VOTES were held back. If `quick`, it weighs only a few."""
    if banned_on(topic).filter(key=key).exists():
        return Grounds([_(MEMBER_REASONS["banned"])], banned=True)
    source_id = Source.objects.filter(key=key).values_list("pk", flat=True).first()
    if source_id is None or cleared_on(topic).filter(pk=source_id).exists():
        return Grounds([])
    if quick:
        ids, crowded, has_older = recent(topic, source_id)
        complete = not (crowded or has_older)
    else:
        said = Opinion.objects.stated().filter(source=source_id, proposition__topic=topic)
        ids, complete = (
            list(said.order_by("-timestamp").values_list("proposition", flat=True)[:APPEALED_VOTES]),
            True,
        )
    told = dict.fromkeys(TOLD_AS.get(each.reason, "") for each in weigh(topic, source_id, ids).values())
    return Grounds([_(MEMBER_REASONS[each]) for each in told if each in APPEALABLE], complete=complete)


def next_appeal(last: Appeal | CaseAppeal | None) -> datetime | None:
    """When another can be made, if this one was declined too recently."""
    if last is None or last.status != Appeal.Status.DECLINED:
        return None
    again = last.created + timedelta(days=WAITING_DAYS)
    return again if timezone.now() < again else None


def notices(source: Person) -> QuerySet[Notice]:
    """What a member has been told, latest first."""
    found = Notice.objects.filter(source__key=author_key(source))
    return found.select_related("topic", "proposition__topic").order_by("-id")


def appeals(source: Person) -> QuerySet[Any]:
    """A member's latest `Appeal` on each topic. `reply` is the moderator's reason, or None while it waits."""
    decisions = AuditEntry.objects.filter(
        source=OuterRef("source"),
        topic=OuterRef("topic"),
        action__in=[AuditEntry.Action.ACCEPT, AuditEntry.Action.DECLINE],
        created__gte=OuterRef("created"),
        undone=False,
    )
    found = Appeal.objects.filter(source__key=person_key(source)).select_related("topic")
    return found.annotate(reply=Subquery(decisions.order_by("-id").values("reason")[:1]))


def appeal_on(topic: Topic, source: Person) -> Any:
    """The one of `appeals` that bears on this topic, or None.

    A ban is one decision, so an appeal that waits, or was declined under it, bears on each topic
    where it holds.
    """
    made, here, declined = appeals(source).using(alias()), Q(topic=topic), Q(status=Appeal.Status.DECLINED)
    if not banned_on(topic).using(alias()).filter(key=person_key(source)).exists():
        return made.filter(here).first()
    later_bans = AuditEntry.objects.filter(
        source=OuterRef("source"), action=AuditEntry.Action.BAN, created__gt=OuterRef("created")
    )
    against_ban = Q(status=Appeal.Status.OPEN) | (declined & ~Exists(later_bans))
    return made.filter(against_ban).order_by("created").last() or made.filter(here & ~declined).first()
