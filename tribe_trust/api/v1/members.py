"""What the member pages show: my standing, my notices, and how scores are calculated."""

from typing import Any

from rest_framework import serializers

from tribe_trust import queries
from tribe_trust.api.v1.appeals import AppealOut
from tribe_trust.api.v1.sources import TierProgressOut
from tribe_trust.common.api.base import ApiView
from tribe_trust.common.api.fields import Choice, Flag, Key, Out, Text, Time
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import PageQuery
from tribe_trust.models import Notice
from tribe_trust.pages.notices import Told, in_words
from tribe_trust.pages.scoring import sections
from tribe_trust.queries.standing import Standing

TAG = "Appeals"


class TopicStandingOut(Out):
    topic = Key(source="topic.name")
    banned = Flag(help_text="False where an appeal has cleared me.")
    tier_name = Text(source="progress.tier.label")
    progress = TierProgressOut()
    appeal = AppealOut(allow_null=True)


class MyStandingOut(Out):
    banned = Flag()
    banned_until = Time(allow_null=True)
    topics = TopicStandingOut(many=True)


class NoticeOut(Out):
    id = serializers.IntegerField()
    kind = Choice(Notice.Kind.values)
    title = Text()
    topic = Key(allow_null=True)
    proposition = Key(allow_null=True)
    item = Text(allow_blank=True, help_text="The start of what it is about.")
    why = Text()
    automatic = Flag(help_text="The system decided, and no person.")
    message = Text(allow_blank=True, help_text="What the moderator wrote for me.")
    until = Time(allow_null=True, help_text="When a ban ends.")
    appealable = Flag(help_text="It is still in force, so I can appeal at `my-appeal/`.")
    created = Time()


class SectionOut(Out):
    title = Text()
    text = Text()


class ScoringOut(Out):
    sections = SectionOut(many=True)


class MyStanding(ApiView):
    @operation(name="get_my_standing", tag=TAG, reply=MyStandingOut)
    def get(self) -> Standing:
        """Get my ban, if any, and my tier and appeal on each topic."""
        return queries.standing(self.me)


class MyNotices(ApiView):
    @operation(name="list_my_notices", tag=TAG, query=PageQuery, reply=NoticeOut, paged=True)
    def get(self, query: dict[str, Any]) -> list[Told]:
        """List what was decided about me and my items, latest first."""
        return in_words(self.page(queries.notices(self.me)))


class Scoring(ApiView):
    @operation(name="get_scoring", tag=TAG, reply=ScoringOut, public=True)
    def get(self) -> dict[str, Any]:
        """Get an account of how scores are calculated, to show to anyone."""
        return {"sections": sections()}
