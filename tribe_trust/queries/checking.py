"""Picks the account that a moderator should check next, and finds those that belong with it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from random import Random
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from tribe_trust.common.db.transactions import alias
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.models import Clearance, Fit, Group, Opinion, Source, SourceScore, Topic
from tribe_trust.queries.conduct import RECENT_OPINIONS
from tribe_trust.queries.evidence import unexpired_identifiers
from tribe_trust.queries.sampling import UPCOMING, draw, is_random_turn
from tribe_trust.queries.versions import version_of
from tribe_trust.storage.counts import CountOf

# The most accounts that are shown, and so decided, with another.
LARGEST_CLUSTER = 100
RECENT_IDENTIFIERS = 200


@dataclass(frozen=True)
class Pick:
    """`seen` is the id of the last log entry about the account, or 0."""

    score: SourceScore
    seen: int
    at_random: bool
    upcoming: list[SourceScore]

    @property
    def id(self) -> int:
        return self.score.source_id


@dataclass(kw_only=True)
class Linked:
    """An account with which another shares these types of identifier, or a group. `seen` is as in `Pick`."""

    source: Source
    seen: int
    undecided: bool
    shares: list[str] = field(default_factory=list)
    grouped: bool = False


def undecided(topic: Any, source: str = "source") -> Q:
    """No moderator has judged the account that the field `source` names. A score lags behind that."""
    path = "" if source == "pk" else f"{source}__"
    cleared = Clearance.objects.filter(source=OuterRef(source), topic=topic)
    standing = {f"{path}banned": False, f"{path}vouched": False, f"{path}marked": ""}
    return Q(~Exists(cleared), **standing) & ~Q(**{f"{path}key": ANONYMOUS})


def next_to_check(
    topic: Topic, rng: Random, skipped: Collection[int] = (), first: int | None = None
) -> Pick | None:
    """Usually the account that is most worth checking, and some of the time any that is undecided.

    `skipped` and `first` are ids of sources. That one comes before all others, if it is undecided.
    """
    waiting: QuerySet[SourceScore] = (
        SourceScore.objects.using(alias())
        .filter(undecided(topic), voted=True, worth_checking__isnull=False)
        .exclude(source__in=skipped)
        .select_related("source")
        .defer("state")
        .annotate(seen=version_of("source", "source"))
    )
    ranked = list(waiting.filter(topic=topic).order_by("-worth_checking")[: UPCOMING + 1])
    if not ranked:
        return None
    asked = waiting.filter(topic=topic, source=first).first() if first else None
    at_random = not asked and is_random_turn(rng)
    drawn = draw(topic, waiting, "source_id", *_id_range(topic), rng) if at_random else None
    chosen: Any = asked or drawn or ranked[0]
    upcoming = [each for each in ranked if each != chosen][:UPCOMING]
    return Pick(chosen, chosen.seen, drawn is not None, upcoming)


def _id_range(topic: Topic) -> tuple[int, int]:
    """As the last refit noted it, since no index has a topic's sources in order."""
    summary = Fit.objects.using(alias()).filter(topic=topic).values_list("summary", flat=True).first()
    ends = (summary or {}).get("source_range") or [0]
    return ends[0], ends[-1]


def cluster_of(topic: Topic, source: Source, groups: Collection[Group]) -> list[Linked]:
    """Those who share a rare identifier with it, and then the rest of these groups, up to LARGEST_CLUSTER."""
    shared = _shared_identifiers(source)
    memberships = Group.members.through.objects.using(alias()).filter(group__in=groups).exclude(source=source)
    grouped = list(memberships.values_list("source", flat=True)[:LARGEST_CLUSTER])
    ids = list(dict.fromkeys([*shared, *grouped]))[:LARGEST_CLUSTER]
    sources = Source.objects.using(alias()).annotate(
        seen=version_of("source"), undecided=undecided(topic, "pk")
    )
    found = sources.in_bulk(ids)
    return [
        Linked(
            source=found[each],
            seen=found[each].seen,
            undecided=found[each].undecided,
            shares=sorted(shared.get(each, ())),
            grouped=each in grouped,
        )
        for each in ids
        if each in found
    ]


def _shared_identifiers(source: Source) -> dict[int, set[str]]:
    """Their types, by the other account's id. The holders of a common one are never read in full."""
    from tribe_trust.core.accounts.links import RARE  # NumPy must not load with the site

    common, identifiers = int(2 * RARE), unexpired_identifiers()
    recent = identifiers.filter(source=source).order_by("-seen").values("pk")[:RECENT_IDENTIFIERS]
    holders = CountOf(identifiers.filter(digest=OuterRef("digest")).values("pk")[:common])
    counted = identifiers.filter(pk__in=recent).annotate(holders=holders).values_list("digest", "holders")
    others = identifiers.filter(digest__in=[digest for digest, size in counted if 1 < size < common])
    shared: dict[int, set[str]] = {}
    for other, digest in others.exclude(source=source).order_by("source_id").values_list("source", "digest"):
        shared.setdefault(other, set()).add(digest.rpartition(":")[0] or _("identifier"))
    return shared


def recent_opinions(topic: Topic, source: Source, count: int) -> list[Opinion]:
    """Latest first, with their propositions' results."""
    recent = Opinion.objects.stated().filter(source=source).order_by("-timestamp")[:RECENT_OPINIONS]
    # The topic is checked here, as a database may otherwise start with all of its propositions.
    ids = [pk for pk, on in recent.values_list("pk", "proposition__topic") if on == topic.pk][:count]
    return list(
        Opinion.objects.filter(pk__in=ids).select_related("proposition__result").order_by("-timestamp")
    )
