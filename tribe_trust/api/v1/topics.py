"""Topics, and opening their propositions."""

from typing import Any

from rest_framework import serializers

from tribe_trust import services
from tribe_trust.api.v1.shared import TopicView
from tribe_trust.binding import fixed_settings
from tribe_trust.common import limits, permissions
from tribe_trust.common.api.fields import Choice, Flag, In, Key, Many, Number, Out
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import PageQuery
from tribe_trust.exceptions import Conflict
from tribe_trust.models import Topic

TAG = "Topics"
KINDS = "`choice`, `rating`, `vote` or `flag`."


class TopicOut(Out):
    name = Key()
    kind = Key(help_text=KINDS)
    answers = serializers.ListField(child=Key(), help_text="Empty on a scale.")
    scale = serializers.ListField(child=Number(), allow_null=True, help_text="The lowest and highest rating.")
    method = Choice(Topic.Method.values)
    public = Flag(help_text="Anyone may read the results.")
    secret = Flag(
        help_text="Members see a result, or a change in it, only once several people are behind it."
    )
    wrongly_hidden = Number(
        allow_null=True, help_text="For flags: the accepted share of wrongly hidden items."
    )
    reviewed = Flag(help_text="For ratings: moderators are asked for verdicts.")
    bound = serializers.SerializerMethodField(help_text="Its opinions come from the site's own table.")

    def get_bound(self, topic: Topic) -> bool:
        return bool(topic.bound_to)


class TopicChangeIn(In):
    kind = Key(required=False, help_text=KINDS)
    answers = Many(Key(), max_length=limits.ANSWERS, required=False)
    scale = Many(Number(), min_length=2, max_length=2, required=False)
    method = Choice(Topic.Method.values, required=False)
    public = Flag(required=False)
    secret = Flag(required=False)
    wrongly_hidden = Number(required=False, allow_null=True)
    reviewed = Flag(required=False)
    example: dict[str, Any] = {"public": True}


class TopicIn(TopicChangeIn):
    name = Key()
    example = {"name": "spam", "answers": ["yes", "no"]}


class PropositionsIn(In):
    propositions = Many(Key())


class Topics(TopicView):
    @operation(name="list_topics", tag=TAG, query=PageQuery, reply=TopicOut, paged=True)
    def get(self, query: dict[str, Any]) -> list[Any]:
        """List the topics."""
        return self.page(Topic.objects.order_by("name"))

    @operation(name="create_topic", tag=TAG, body=TopicIn, reply=TopicOut, needs=permissions.ADD_TOPIC)
    def post(self, body: dict[str, Any]) -> Topic:
        """Create a topic.

        Give `answers` for a choice, `scale` for ratings, or neither to take the answers from what back
        ends record. If the name is taken, nothing changes and the reply is a 409.
        """
        return services.create_topic(**body)


class OneTopic(TopicView):
    @operation(name="get_topic", tag=TAG, reply=TopicOut, public=True)
    def get(self, topic: str) -> Topic:
        """Get a topic."""
        return self.topic(topic)

    @operation(
        name="change_topic", tag=TAG, body=TopicChangeIn, reply=TopicOut, needs=permissions.CHANGE_TOPIC
    )
    def patch(self, topic: str, body: dict[str, Any]) -> Topic:
        """Change a topic.

        A kind, answers or a scale that the recorded opinions do not fit are refused, and so is a
        setting that the topic's binding declares.
        """
        found = self.topic(topic)
        if fixed := sorted(body.keys() & fixed_settings(found)):
            raise Conflict(f"Topic {topic!r} takes these from its binding: {', '.join(fixed)}")
        return services.configure_topic(found, **body)


class Propositions(TopicView):
    @operation(name="open_propositions", tag=TAG, body=PropositionsIn, needs=permissions.WRITE_FOR_OTHERS)
    def post(self, topic: str, body: dict[str, Any]) -> None:
        """Open propositions for members to vote on."""
        found = self.topic(topic)
        if found.bound_to:
            raise Conflict(f"Topic {topic!r} takes its propositions from its binding")
        services.add_propositions(found, body["propositions"])
