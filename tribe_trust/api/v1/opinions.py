"""A member's own opinions, and everyone's for those with permission."""

from typing import Any

from django.db.models import QuerySet
from rest_framework.exceptions import PermissionDenied

from tribe_trust import services
from tribe_trust.api.v1.shared import (
    PropositionsQuery,
    StatementOut,
    TopicView,
    ValueIn,
    as_statements,
)
from tribe_trust.common import permissions
from tribe_trust.common.api.fields import USER_KEY, Answer, In, Key, RecordedOut, Rows
from tribe_trust.common.api.operations import operation
from tribe_trust.common.db.transactions import alias
from tribe_trust.exceptions import InvalidInput, NotFound
from tribe_trust.models import Opinion, Topic
from tribe_trust.services.topics import check_writable

TAG = "Opinions"


class VoteIn(In):
    answer = Answer(help_text="One of the topic's answers, or a rating on its scale.")
    example = {"answer": "yes"}


class OpinionIn(ValueIn):
    source: Any = Key(help_text=USER_KEY)
    proposition = Key()


class OpinionsIn(In):
    opinions = Rows(OpinionIn())
    example = {"opinions": [{"source": "user:7", "proposition": "42", "answer": "yes"}]}


class OpinionsQuery(PropositionsQuery):
    source: Any = Key(required=False, help_text="Only this source's.")


class OpinionOut(StatementOut):
    source: Any = Key()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {"source": instance.source.key, **super().to_representation(instance)}


def stated(topic: Topic, query: dict[str, Any]) -> QuerySet[Opinion]:
    """The topic's opinions that stand, narrowed by any `proposition` and `source` in the query."""
    found = Opinion.objects.stated().select_related("proposition")
    if "proposition" in query:
        found = found.filter(proposition__key__in=query["proposition"])
    if "source" in query:
        found = found.filter(source__key=query["source"])
    if query.keys() & {"proposition", "source"}:
        return found.filter(proposition__topic=topic)
    # With a join, SQLite would sort all of the topic's opinions for each page.
    return found.filter(proposition__in=topic.propositions.all())


class MyOpinions(TopicView):
    @operation(name="list_my_opinions", tag=TAG, query=PropositionsQuery, reply=StatementOut, paged=True)
    def get(self, topic: str, query: dict[str, Any]) -> list[Any]:
        """List my opinions."""
        return self.page(stated(self.topic(topic), query | {"source": self.me}).order_by("-id"))


class MyOpinion(TopicView):
    @operation(name="get_my_opinion", tag=TAG, reply=StatementOut)
    def get(self, topic: str, proposition: str) -> Opinion:
        """Get my opinion on a proposition."""
        return self._mine(self.topic(topic), proposition)

    @operation(name="cast_opinion", tag=TAG, body=VoteIn, reply=StatementOut)
    def put(self, topic: str, proposition: str, body: dict[str, Any]) -> Opinion:
        """Cast or change my opinion.

        It counts as one vote, now. The proposition must be open, and saying the same again changes nothing.
        """
        found, answer = self._votable(topic, proposition), body["answer"]
        # The service lets trusted writers bring new answers to an open topic.
        if found.open_answers and str(answer) not in found.answers:
            raise InvalidInput(f"{answer!r:.60} is not one of: {', '.join(found.answers):.200}", "answer")
        services.cast(found, self.me, proposition, str(answer) if found.open_answers else answer)
        return self._mine(found, proposition)

    @operation(name="withdraw_opinion", tag=TAG)
    def delete(self, topic: str, proposition: str) -> None:
        """Withdraw my opinion.

        One that a verdict has judged stays on my record.
        """
        services.withdraw(self._votable(topic, proposition), self.me, proposition)

    def _votable(self, name: str, proposition: str) -> Topic:
        topic = self.topic(name)
        check_writable(topic, "opinions")
        row = topic.propositions.filter(pk=self.proposition(topic, proposition).pk)
        votable = self.allowed(row, "key", topic, "vote")
        if votable is not row and not votable.exists():
            raise PermissionDenied("You may not vote on this proposition.")
        return topic

    def _mine(self, topic: Topic, proposition: str) -> Opinion:
        for opinion in stated(topic, {"proposition": [proposition], "source": self.me}).using(alias()):
            return opinion
        raise NotFound(f"You have no opinion on {proposition!r}")


class Opinions(TopicView):
    @operation(
        name="list_opinions",
        tag=TAG,
        query=OpinionsQuery,
        reply=OpinionOut,
        paged=True,
        needs=permissions.VIEW_OPINIONS,
    )
    def get(self, topic: str, query: dict[str, Any]) -> list[Any]:
        """List who said what."""
        found = self.topic(topic)
        rows = self.allowed(stated(found, query), "proposition__key", found).select_related("source")
        return self.page(rows.order_by("proposition_id", "source_id"))

    @operation(
        name="record_opinions",
        tag=TAG,
        body=OpinionsIn,
        reply=RecordedOut,
        needs=permissions.WRITE_FOR_OTHERS,
    )
    def post(self, topic: str, body: dict[str, Any]) -> services.Recorded:
        """Record opinions for any sources, all or none.

        Sources and propositions are created as they are named. A row with no value withdraws an opinion.
        With times, each source's latest row counts; without, each row replaces what is stored.
        """
        table, untimed = as_statements(body["opinions"])
        return services.record_opinions(self.topic(topic), table, replace=untimed)
