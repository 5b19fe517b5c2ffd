"""Which accounts are likely to be fake."""

from typing import Any

from django.db.models import F

from tribe_trust import queries
from tribe_trust.api.v1.shared import TopicView
from tribe_trust.api.v1.sources import STANDING, TAG, SourceOut, SourcesQuery
from tribe_trust.common.api.fields import Choice, Flag, Number
from tribe_trust.common.api.operations import operation
from tribe_trust.common.permissions import VIEW_RISK

BOUNDS = {"min_risk": "risk__gte", "max_risk": "risk__lte"}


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
        rows = rows.filter(**{lookup: query[name] for name, lookup in BOUNDS.items() if name in query})
        if query.get("marked") is not None:
            rows = rows.exclude(source__marked="") if query["marked"] else rows.filter(source__marked="")
        listed = rows.values("id", "risk", **{name: F(f"source__{name}") for name in STANDING})
        return self.page(listed.order_by(query["order"], query["order"].replace("risk", "id")))
