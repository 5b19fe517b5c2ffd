"""Whether a member's own votes count in full, and their appeals."""

from operator import attrgetter
from typing import Any

from tribe_trust import queries, services
from tribe_trust.api.v1.opinions import stated
from tribe_trust.api.v1.shared import PropositionsQuery, TopicView
from tribe_trust.common import limits
from tribe_trust.common.api.fields import Choice, Flag, In, Key, Out, Text, Time
from tribe_trust.common.api.operations import operation
from tribe_trust.common.db.transactions import alias
from tribe_trust.exceptions import NotFound
from tribe_trust.models import Appeal, CaseAppeal
from tribe_trust.queries.cases import case_appeals
from tribe_trust.queries.members import appeal_on, grounds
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
    proposition = Key(
        required=False,
        help_text="A hidden item of mine. Without it, the appeal is against a ban or a reduced weight, "
        "or if there is none, against the hiding of my latest item.",
    )
    example = {"message": "My family shares one computer."}


class AppealQuery(In):
    proposition = Key(required=False, help_text="Only on this item.")


class AppealOut(Out):
    proposition = Key(source="proposition.key", required=False, help_text="Only for a hidden item.")
    status = Choice([*Appeal.Status.values, CaseAppeal.Status.RESTORED.value])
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
    @operation(name="get_my_appeal", tag=TAG, query=AppealQuery, reply=AppealOut)
    def get(self, topic: str, query: dict[str, Any]) -> Any:
        """Get my latest appeal on this topic, or on one of its items."""
        found = self.topic(topic)
        of_items = case_appeals(self.me).using(alias()).filter(proposition__topic=found)
        if "proposition" in query:
            made = list(of_items.filter(proposition__key=query["proposition"])[:1])
        else:
            made = [*of_items[:1], *filter(None, [appeal_on(found, self.me)])]
        if not made:
            raise NotFound(f"You have made no such appeal on {found.name!r}")
        return max(made, key=attrgetter("created"))

    @operation(name="appeal", tag=TAG, body=AppealIn, reply=AppealOut, rate="costly")
    def put(self, topic: str, body: dict[str, Any]) -> Any:
        """Appeal against a ban, a reduced weight, or the hiding of an item.

        While an appeal waits, this replaces its message. It is refused (409) if there is nothing to appeal,
        and for 30 days from an appeal that was declined. A ban is appealed once, on any topic.
        """
        found, item = self.topic(topic), body.get("proposition")
        hidden = queries.hidden_cases(self.me).filter(topic=found)
        if item is None and (latest := hidden.first()) and not grounds(found, self.me).reasons:
            item = latest
        if item is not None:
            return services.appeal_case(found, self.me, item, body["message"])
        services.appeal(found, self.me, body["message"])
        return appeal_on(found, self.me)
