"""For moderators and back ends: what waits, what was done, and an author's upheld cases."""

from typing import Any

from rest_framework import serializers

from tribe_trust import queries
from tribe_trust.api.v1.shared import StatementOut, TopicView
from tribe_trust.common.api.base import ApiView
from tribe_trust.common.api.fields import USER_KEY, In, Key, Number, Out
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import PageQuery
from tribe_trust.common.permissions import SETTLE, VIEW_LOG
from tribe_trust.models import Verdict
from tribe_trust.queries.moderation_report import Activity

TAG = "Verdicts"


class PeriodQuery(In):
    since = serializers.DateField(required=False, help_text="The first day. By default, 30 days are covered.")
    until = serializers.DateField(required=False, help_text="The last day. By default, today.")


class ActivityOut(Out):
    def get_fields(self) -> dict[str, Any]:
        shapes: dict[str, Any] = {name: serializers.IntegerField() for name in Activity.__annotations__}
        shapes |= {name: serializers.DateField() for name in ("since", "until")}
        return shapes | {name: Number(allow_null=True) for name in shapes if "hours" in name}


class WaitingOut(Out):
    topic = Key()
    cases = serializers.IntegerField()
    hidden_cases = serializers.IntegerField(help_text="Hidden by the system, and not yet reviewed.")
    appeals = serializers.IntegerField()
    groups = serializers.IntegerField()


class DigestOut(Out):
    topics = WaitingOut(many=True)


class AuthorQuery(PageQuery):
    author = Key(help_text=USER_KEY)


class Report(ApiView):
    @operation(name="get_moderation_report", tag=TAG, query=PeriodQuery, reply=ActivityOut, needs=VIEW_LOG)
    def get(self, query: dict[str, Any]) -> Activity:
        """Get what moderation did in a period."""
        return queries.moderation_report(**query)


class Digest(ApiView):
    @operation(name="get_digest", tag=TAG, reply=DigestOut, needs=SETTLE)
    def get(self) -> dict[str, Any]:
        """Get what is waiting for moderators."""
        return {"topics": queries.digest()}


class UpheldCases(TopicView):
    @operation(
        name="list_upheld_cases", tag=TAG, query=AuthorQuery, reply=StatementOut, paged=True, needs=SETTLE
    )
    def get(self, topic: str, query: dict[str, Any]) -> list[Any]:
        """List the verdicts that upheld a case against one author."""
        found = self.topic(topic)
        cases = self.allowed(queries.upheld_cases(query["author"], found), "key", found)
        rows = Verdict.objects.filter(proposition__in=cases.order_by()).select_related("proposition")
        return self.page(rows.order_by("proposition__key"))
