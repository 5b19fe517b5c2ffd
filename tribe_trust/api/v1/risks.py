"""Which accounts are likely to be fake, and how far that can be believed."""

from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from tribe_trust import queries
from tribe_trust.api.v1.shared import TopicView
from tribe_trust.api.v1.sources import TAG, SourceOut, SourcesQuery, listed_by
from tribe_trust.common.api.fields import Choice, Flag, Number, Out, Text
from tribe_trust.common.api.operations import operation
from tribe_trust.common.permissions import VIEW_RISK
from tribe_trust.exceptions import NotFound
from tribe_trust.queries.risk_reports import NEEDS


class RiskQuery(SourcesQuery):
    min_risk = Number(required=False)
    max_risk = Number(required=False)
    marked = Flag(
        required=False, allow_null=True, help_text="False leaves out the accounts that have a mark."
    )
    order = Choice(["-risk", "risk"], default="-risk")


class RiskOut(SourceOut):
    risk = Number(help_text="The chance that the account is fake. Never show it to members.")


class Risks(TopicView):
    shows_scores = True

    @operation(name="list_risks", tag=TAG, query=RiskQuery, reply=RiskOut, paged=True, needs=VIEW_RISK)
    def get(self, topic: str, query: dict[str, Any]) -> list[Any]:
        """List voters and authors by the risk that they are fake."""
        rows = queries.risks(self.topic(topic), query.get("source"))
        if query.get("marked") is not None:
            rows = rows.exclude(source__marked="") if query["marked"] else rows.filter(source__marked="")
        return self.page(listed_by("risk", rows, query, "risk"))


class SignOut(Out):
    family = Text()
    name = Text()
    detail = Text(allow_blank=True, help_text="A trait's name, with its category if it has one.")
    description = Text()
    importance = Number(help_text="The standard deviation of the log odds that it adds.")


class RiskReportOut(Out):
    fake = serializers.IntegerField(help_text="The accounts on this topic that were marked fake.")
    genuine = serializers.IntegerField(help_text="Those that were marked genuine, cleared or vouched for.")
    misordered = Number(
        allow_null=True, help_text="The share of pairs of one of each that risk puts in the wrong order."
    )
    skill = Number(allow_null=True, help_text="The share of a constant's Brier score that risk saves.")
    influence = Number(help_text="From 0, while risk lowers no weight, to 1.")
    needs = Text(allow_blank=True, help_text=f"What would raise the influence: {', '.join(NEEDS)}.")
    advice = Text(allow_blank=True, help_text="The same in words.")
    signs = SignOut(many=True, help_text="The most important first.")


class RiskReport(TopicView):
    shows_scores = True

    @operation(name="get_risk_report", tag=TAG, reply=RiskReportOut, needs=VIEW_RISK)
    def get(self, topic: str) -> dict[str, Any]:
        """Report how well risk predicts moderators' decisions, by which signs, and whether it acts yet."""
        if report := queries.risk_report(self.topic(topic)):
            return asdict(report)
        raise NotFound(f"Topic {topic!r} has no risk: it has not been refitted yet, or its method gives none")
