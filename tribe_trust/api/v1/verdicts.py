"""What moderators and outcomes have established."""

from typing import Any

from django.db.models import QuerySet

from tribe_trust import services
from tribe_trust.api.v1.shared import (
    PropositionsQuery,
    ReasonIn,
    StatementOut,
    TopicView,
    ValueIn,
    as_statements,
)
from tribe_trust.common.api.fields import Key, RecordedOut, Rows
from tribe_trust.common.api.operations import operation
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.permissions import SETTLE
from tribe_trust.exceptions import NotFound
from tribe_trust.models import Topic, Verdict

TAG = "Verdicts"


class VerdictIn(ValueIn, ReasonIn):
    example = {"answer": "yes", "reason": "Checked by hand"}


class VerdictRowIn(ValueIn):
    proposition = Key()


class VerdictsIn(ReasonIn):
    verdicts = Rows(VerdictRowIn())
    example = {"verdicts": [{"proposition": "42", "answer": "yes"}]}


def verdicts(topic: Topic, keys: list[str] | None) -> QuerySet[Verdict]:
    found = Verdict.objects.filter(proposition__topic=topic).select_related("proposition")
    return found if keys is None else found.filter(proposition__key__in=keys)


class Verdicts(TopicView):
    @operation(name="list_verdicts", tag=TAG, query=PropositionsQuery, reply=StatementOut, paged=True)
    def get(self, topic: str, query: dict[str, Any]) -> list[Any]:
        """List the verdicts."""
        found = self.topic(topic)
        rows = self.allowed(verdicts(found, query.get("proposition")), "proposition__key", found)
        return self.page(rows.order_by("proposition__key"))

    @operation(name="record_verdicts", tag=TAG, body=VerdictsIn, reply=RecordedOut, needs=SETTLE)
    def post(self, topic: str, body: dict[str, Any]) -> services.Recorded:
        """Record many verdicts, all or none.

        With times, a row older than the stored verdict changes nothing; without, each row replaces it.
        """
        table, untimed = as_statements(body["verdicts"])
        return services.record_verdicts(
            self.topic(topic), table, by=self.me, reason=body["reason"], replace=untimed
        )


class OneVerdict(TopicView):
    @operation(name="settle", tag=TAG, body=VerdictIn, reply=StatementOut, needs=SETTLE)
    def put(self, topic: str, proposition: str, body: dict[str, Any]) -> Verdict:
        """Settle a proposition.

        The verdict overrules the opinions, and their sources' trust is learned from it.
        """
        found = self.topic(topic)
        services.settle(found, proposition, by=self.me, **body)
        for verdict in verdicts(found, [proposition]).using(alias()):
            return verdict
        raise NotFound("The verdict has been taken back already")

    @operation(name="unsettle", tag=TAG, query=ReasonIn, needs=SETTLE)
    def delete(self, topic: str, proposition: str, query: dict[str, Any]) -> None:
        """Take a verdict back."""
        services.unsettle(self.topic(topic), proposition, by=self.me, reason=query["reason"])
