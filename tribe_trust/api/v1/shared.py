"""The view and the shapes that the endpoints under a topic have in common."""

from typing import Any

from django.db.models import QuerySet

from tribe_trust import queries
from tribe_trust.api.access import Action, M, allowed
from tribe_trust.common import limits
from tribe_trust.common.api.base import ApiView
from tribe_trust.common.api.fields import Answer, In, Key, Number, Out, Text, Time, iso_time
from tribe_trust.common.api.paging import PageQuery, some_keys
from tribe_trust.common.permissions import VIEW_OPINIONS
from tribe_trust.exceptions import InvalidRows, NotFound, Problem
from tribe_trust.fields import PAIRED
from tribe_trust.models import Proposition, Topic
from tribe_trust.models.facts import Statement
from tribe_trust.queries.scores import least_voters

YES_NO = "On a yes/no topic, instead of `answer`."


class TopicView(ApiView):
    def topic(self, name: str) -> Topic:
        """A stranger cannot tell a private topic from one that does not exist."""
        try:
            topic = queries.get_topic(name)
        except NotFound:
            self.require()
            raise
        if not topic.public:
            self.require()
        return topic

    def least_voters(self, topic: Topic) -> int:
        """How many voters a result needs before this caller sees it: 0 if nothing is withheld from them."""
        return 0 if self.can(VIEW_OPINIONS) else least_voters(topic)

    def is_behind(self) -> bool:
        return queries.is_refitting(self.kwargs["topic"])

    def allowed(self, rows: QuerySet[M], key: str, topic: Topic, action: Action = "view") -> QuerySet[M]:
        return allowed(rows, key, self.user, topic, action)

    def proposition(self, topic: Topic, key: str) -> Proposition:
        """A proposition that the caller may not see looks like one that does not exist."""
        for found in self.allowed(topic.propositions.filter(key=key), "key", topic):
            return found
        raise NotFound(f"Topic {topic.name!r} has no proposition {key!r}")


class PropositionsQuery(PageQuery):
    proposition = some_keys()


class ValueIn(In):
    answer = Answer(required=False, allow_null=True, help_text="One of the topic's answers, or a rating.")
    positive = Number(required=False, allow_null=True, help_text=f"Evidence for, with `negative`. {YES_NO}")
    negative = Number(required=False, allow_null=True)
    belief = Number(required=False, allow_null=True, help_text=f"From 0 to 1, with `disbelief`. {YES_NO}")
    disbelief = Number(required=False, allow_null=True)
    time = Time(required=False, allow_null=True)


class ReasonIn(In):
    reason = Text(
        default="", allow_blank=True, max_length=limits.REASON_LENGTH, help_text="For the audit log."
    )


class StatementOut(Out):
    proposition = Key()
    answer = Answer(allow_null=True)
    positive = Number(required=False)
    negative = Number(required=False)
    belief = Number(required=False)
    disbelief = Number(required=False)
    time = Time(allow_null=True)

    def to_representation(self, instance: Statement) -> dict[str, Any]:
        time = None if instance.timestamp < 0 else iso_time(instance.timestamp)
        key = instance.proposition.key  # type: ignore[attr-defined]
        return {"proposition": key, "answer": None, **instance.value, "time": time}


def as_statements(table: dict[str, list[Any]]) -> tuple[dict[str, list[Any]], bool]:
    """The table with every value column, and whether its rows come without times."""
    size = len(table["proposition"])
    pairs = PAIRED if table.keys() & set(PAIRED) else ()
    times = table.get("time", [None])
    untimed = all(time is None for time in times)
    if not untimed and None in times:
        problem = Problem(times.index(None) + 1, "time", "give a time on every row, or on none")
        raise InvalidRows([problem])
    return {name: [None] * size for name in ("answer", *pairs)} | table, untimed
