"""Whom to trust: sources' records and tiers, bans, vouching and marks."""

from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet
from rest_framework import serializers

from tribe_trust import queries
from tribe_trust.api.v1.shared import ReasonIn, TopicView
from tribe_trust.common import limits
from tribe_trust.common.api.base import ApiView
from tribe_trust.common.api.fields import Choice, Flag, Key, Many, Number, Out, Text, Time
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import PageQuery, some_keys, split_order
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.permissions import MODERATE, VIEW_OPINIONS, VIEW_TRUST
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Marked, Source, SourceScore
from tribe_trust.queries.people import held_tier, with_standing
from tribe_trust.queries.personal import blurred
from tribe_trust.services.marks import STANDING_ACTIONS

TAG = "Sources"
RECORD = ("trust", "uncertainty", "opinions", "hits", "misses")
STANDING = ("key", "vouched", "banned", "marked")
TIERS = "0 new, 1 unproven, 2 established, 3 proven."
HELD_TIER = held_tier("source", topic=OuterRef("topic"))


class TierOut(Out):
    tier = serializers.IntegerField(source="held_tier", help_text=TIERS)


class TierProgressOut(Out):
    tier = serializers.IntegerField(help_text=TIERS)
    good_days = Number(help_text="Days of good participation, writing included.")
    next_tier = serializers.IntegerField(allow_null=True, help_text="Null if there is none to earn.")
    days_to_next_tier = serializers.IntegerField(
        allow_null=True, help_text="The good days that it still takes."
    )


class RecordOut(TierOut):
    trust = Number(allow_null=True)
    uncertainty = Number(allow_null=True)
    opinions = serializers.IntegerField()
    hits = Number(help_text="Agreements with verdicts.")
    misses = Number()


class MyTrustOut(RecordOut):
    topic = Key()


class SourceOut(Out):
    source: Any = Key(source="key")
    vouched = Flag()
    banned = Flag()
    marked = Choice(
        Marked.values, allow_blank=True, help_text="What a moderator found them to be, if anything."
    )


class SourceTrustOut(SourceOut, RecordOut):
    hits = Number(
        allow_null=True, help_text="Null without `view_opinion`: beside verdicts, they betray votes."
    )
    misses = Number(allow_null=True)


class ChangedOut(Out):
    changed = Flag(help_text="False if they all had that standing already.")


class SourcesQuery(PageQuery):
    source: Any = some_keys()


class TrustQuery(SourcesQuery):
    min_trust = Number(required=False)
    max_trust = Number(required=False)
    order = Choice(["-trust", "trust"], default="-trust")


class StandingQuery(SourcesQuery):
    standing = Choice(["banned", "vouched", *Marked.values], required=False)


class StandingIn(ReasonIn):
    action = Choice(list(STANDING_ACTIONS))
    sources = Many(Key())
    message = Text(
        required=False, max_length=limits.REASON_LENGTH, help_text="For a ban: what they are told."
    )
    until = Time(required=False, help_text="For a ban: when it ends by itself.")


def listed_by(figure: str, scores: QuerySet[Any], query: dict[str, Any], *fields: str) -> QuerySet[Any, Any]:
    """These fields and each source's standing, within the query's bounds on the figure, and in its order."""
    bounds = {f"min_{figure}": f"{figure}__gte", f"max_{figure}": f"{figure}__lte"}
    within = scores.filter(**{lookup: query[name] for name, lookup in bounds.items() if name in query})
    rows = within.values("id", *fields, **{name: F(f"source__{name}") for name in STANDING})
    sign, _ = split_order(query["order"])
    return rows.order_by(sign + figure, f"{sign}id")


class MyTrust(ApiView):
    shows_scores = True

    @operation(name="list_my_trust", tag=TAG, query=PageQuery, reply=MyTrustOut, paged=True)
    def get(self, query: dict[str, Any]) -> list[Any]:
        """List my own record on each topic.

        Trust is rounded, and null until I have a few opinions there, as it reflects how others voted.
        """
        rows = SourceScore.objects.filter(source__key=self.me, voted=True).values(
            "topic__name", *RECORD, held_tier=HELD_TIER
        )
        listed = self.page(rows.order_by("topic__name"))
        return [blurred(row | {"topic": row["topic__name"]}, row["opinions"]) for row in listed]


class MyTier(TopicView):
    shows_scores = True

    @operation(name="get_my_tier", tag=TAG, reply=TierProgressOut)
    def get(self, topic: str) -> queries.TierProgress:
        """Get my tier, by which a site can gate a feature, and what the next one takes."""
        return queries.tier_progress(self.topic(topic), self.me)


class Sources(TopicView):
    shows_scores = True

    @operation(
        name="list_source_trust",
        tag=TAG,
        query=TrustQuery,
        reply=SourceTrustOut,
        paged=True,
        needs=VIEW_TRUST,
    )
    def get(self, topic: str, query: dict[str, Any]) -> list[Any]:
        """List sources by trust."""
        rows = queries.source_scores(self.topic(topic), query.get("source"))
        listed = self.page(
            listed_by("trust", rows.annotate(held_tier=HELD_TIER), query, *RECORD, "held_tier")
        )
        return listed if self.can(VIEW_OPINIONS) else [row | {"hits": None, "misses": None} for row in listed]


class Standing(ApiView):
    @operation(
        name="list_standing", tag=TAG, query=StandingQuery, reply=SourceOut, paged=True, needs=MODERATE
    )
    def get(self, query: dict[str, Any]) -> list[Any]:
        """List the sources that are banned, vouched for or marked."""
        rows: QuerySet[Source] = Source.objects.filter(Q(banned=True) | Q(vouched=True) | Q(marked__gt=""))
        if "standing" in query:
            rows = rows.filter(with_standing(query["standing"]))
        if "source" in query:
            rows = rows.filter(key__in=query["source"])
        return self.page(rows.order_by("-id"))

    @operation(name="set_standing", tag=TAG, body=StandingIn, reply=ChangedOut, needs=MODERATE)
    def post(self, body: dict[str, Any]) -> dict[str, bool]:
        """Ban, vouch for or mark sources, or take that back, on every topic.

        `mark_fake` bans them too. Marks teach which other accounts are fake, and bans do not.
        """
        terms = {name: body[name] for name in ("message", "until") if name in body}
        if terms and body["action"] != "ban":
            raise InvalidInput(f"{min(terms)} is only for a ban", min(terms))
        if "until" in terms:
            terms["until"] = as_datetime(terms["until"])
        entry = STANDING_ACTIONS[body["action"]](*body["sources"], by=self.me, reason=body["reason"], **terms)
        return {"changed": entry is not None}
