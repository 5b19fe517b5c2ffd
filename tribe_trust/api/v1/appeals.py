"""Whether a member's own votes count in full, and their appeals."""

from typing import Any

from tribe_trust import queries, services
from tribe_trust.api.v1.opinions import stated
from tribe_trust.api.v1.shared import PropositionsQuery, TopicView
from tribe_trust.common import limits
from tribe_trust.common.api.fields import Choice, Flag, In, Key, Out, Text, Time
from tribe_trust.common.api.operations import operation
from tribe_trust.common.db.transactions import alias
from tribe_trust.exceptions import NotFound
from tribe_trust.models import Appeal, Topic
from tribe_trust.reasons import MEMBER_REASONS

TAG = "Appeals"


class OwnVoteOut(Out):
    proposition = Key()
    counts_in_full = Flag()
    reason = Text(allow_blank=True, help_text=f"Empty, or one of: {', '.join(MEMBER_REASONS)}.")
    about = Text(allow_blank=True, help_text="The reason, as a sentence to show.")
    appealable = Flag()


class AppealIn(In):
    message = Text(max_length=limits.REASON_LENGTH, help_text="For the moderators.")
    example = {"message": "My family shares one computer."}


class AppealOut(Out):
    status = Choice(Appeal.Status.values)
    message = Text()
    reply = Text(allow_null=True, allow_blank=True, help_text="The moderator's reason, once it is decided.")
    created = Time()


class MyWeights(TopicView):
    @operation(
        name="list_my_weights", tag=TAG, query=PropositionsQuery, reply=OwnVoteOut, paged=True, rate="costly"
    )
    def get(self, topic: str, query: dict[str, Any]) -> list[queries.OwnVote]:
        """List whether each of my opinions counts in full, and why not."""
        found = self.topic(topic)
        listed = self.page(stated(found, query | {"source": self.me}).order_by("-id"))
        return queries.own_votes(found, self.me, [each.proposition for each in listed])


class MyAppeal(TopicView):
    @operation(name="get_my_appeal", tag=TAG, reply=AppealOut)
    def get(self, topic: str) -> Any:
        """Get my latest appeal on this topic."""
        return self._mine(self.topic(topic))

    @operation(name="appeal", tag=TAG, body=AppealIn, reply=AppealOut, rate="costly")
    def put(self, topic: str, body: dict[str, Any]) -> Any:
        """Appeal against a ban or a reduced weight.

        While an appeal waits, this replaces its message. It is refused (409) if there is nothing to appeal,
        and for 30 days from an appeal that was declined.
        """
        found = self.topic(topic)
        services.appeal(found, self.me, body["message"])
        return self._mine(found)

    def _mine(self, topic: Topic) -> Any:
        for found in queries.appeals(self.me).using(alias()).filter(topic=topic):
            return found
        raise NotFound(f"You have made no appeal on {topic.name!r}")
