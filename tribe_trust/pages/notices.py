"""A notice in words, for the pages, the emails and the API alike."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.urls import NoReverseMatch, reverse
from django.utils import formats, timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from tribe_trust.binding import host_objects
from tribe_trust.models import Notice, Proposition, Result, Source

Kind = Notice.Kind
EXCERPT_LENGTH = 200


@dataclass(frozen=True, kw_only=True)
class Told:
    """`item` is the start of what the member wrote. `appeal_url` is empty on a site without the pages."""

    id: int
    kind: str
    title: str
    topic: str | None
    proposition: str | None
    item: str
    why: str
    automatic: bool
    decided_by: str
    message: str
    until: datetime | None
    appealable: bool
    appeal_url: str
    created: datetime


def in_words(notices: Sequence[Notice]) -> list[Told]:
    """It takes two queries, and one for each topic that the notices' items are on."""
    items = excerpts(each.proposition for each in notices if each.proposition)
    hidden = set(Result.objects.filter(pk__in=list(items), hidden=True).values_list("pk", flat=True))
    members = Source.objects.filter(pk__in={each.source_id or 0 for each in notices})
    banned = set(members.filter(banned=True).values_list("pk", flat=True))
    found = []
    for notice in notices:
        appealable = (notice.kind == Kind.HIDDEN and notice.proposition_id in hidden) or (
            notice.kind == Kind.BANNED and notice.source_id in banned
        )
        found.append(
            Told(
                id=notice.pk,
                kind=notice.kind,
                title=str(notice),
                topic=notice.topic.name if notice.topic else None,
                proposition=notice.proposition.key if notice.proposition else None,
                item=items.get(notice.proposition_id or 0, ""),
                why=_why(notice),
                automatic=notice.automatic,
                decided_by=_("The system decided this.")
                if notice.automatic
                else _("A moderator decided this."),
                message=notice.message,
                until=notice.until,
                appealable=appealable,
                appeal_url=_appeal_url(notice) if appealable else "",
                created=notice.created,
            )
        )
    return found


def excerpts(propositions: Iterable[Proposition]) -> dict[int, str]:
    """By id, for propositions whose topics are loaded. An object that is gone has its key."""
    by_topic = defaultdict(list)
    for each in propositions:
        by_topic[each.topic.name].append(each)
    found = {}
    for topic, rows in by_topic.items():
        hosts = host_objects(topic, [each.key for each in rows])
        for each in rows:
            label = hosts[each.key].label if each.key in hosts else ""
            found[each.pk] = Truncator(label).chars(EXCERPT_LENGTH) or each.key
    return found


def _why(notice: Notice) -> str:
    if notice.kind == Kind.HIDDEN:
        cause = (
            _("Reliable members have reported it, so it is hidden until a moderator has looked at it.")
            if notice.automatic
            else _("It was found to break this site's rules.")
        )
        if not notice.reported_as:
            return cause
        return f"{cause} " + _("It was reported as: %(reason)s.") % {"reason": _(notice.reported_as)}
    if notice.kind == Kind.BANNED:
        return f"{_ban(notice.until)} " + _("The way it was used was found to break this site's rules.")
    if notice.kind == Kind.ACCEPTED:
        return (
            _("It is shown again.") if notice.proposition else _("You are no longer held back on this topic.")
        )
    if notice.kind == Kind.DECLINED:
        return _("The decision stands.")
    return {
        Kind.SHOWN.value: _("The reasons for hiding it no longer hold."),
        Kind.UNBANNED.value: _("Your ban has ended."),
        Kind.REOPENED.value: _("The decision on it was taken back."),
    }[notice.kind]


def _ban(until: datetime | None) -> str:
    if until is None:
        return _("Your account is banned from voting and reporting, with no end date.")
    when = formats.date_format(
        timezone.localtime(until) if timezone.is_aware(until) else until, "DATETIME_FORMAT"
    )
    return _("Until %(time)s, your account is banned from voting and reporting.") % {"time": when}


def _appeal_url(notice: Notice) -> str:
    if notice.topic and notice.proposition:
        return page_url("appeal-item", notice.topic.name, notice.proposition.key)
    return page_url("standing")


def page_url(name: str, *args: str) -> str:
    """Empty where the site has not included the pages."""
    try:
        return reverse(f"trust_pages:{name}", args=args)
    except NoReverseMatch:
        return ""
