"""What has been concluded."""

import hashlib
import json
import time
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponseBase
from django.utils.cache import get_conditional_response, patch_vary_headers
from rest_framework import serializers
from rest_framework.response import Response

from tribe_trust import queries
from tribe_trust.api import permissions
from tribe_trust.api.privacy import with_disclosure
from tribe_trust.api.v1.opinions import stated
from tribe_trust.api.v1.shared import PropositionsQuery, StatementOut, TopicView
from tribe_trust.common.api.fields import Choice, Flag, In, Key, Many, Number, Out, Time, Whole, iso_time
from tribe_trust.common.api.operations import operation
from tribe_trust.common.clock import as_seconds
from tribe_trust.conf import settings
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Status, Topic

TAG = "Results"
PUBLIC_SECONDS = 10
NUMBERS = ("probability", "uncertainty", "score", "low", "high", "opinions")
ORDERS = ("proposition", "score", "low", "probability", "uncertainty", "opinions")
FILTERS = {
    "answer": "answer",
    "min_score": "score__gte",
    "max_score": "score__lte",
    "min_probability": "probability__gte",
    "max_uncertainty": "uncertainty__lte",
    "min_opinions": "opinions__gte",
}
UNKNOWN = {"status": Status.INSUFFICIENT.value, **dict.fromkeys(("answer", *NUMBERS, "as_of", "age_seconds"))}


class MineQuery(In):
    mine = Flag(default=False, help_text="Adds `my_opinion` to each result. It needs a signed-in caller.")


class ResultsQuery(MineQuery, PropositionsQuery):
    status = Many(Choice(Status.values), max_length=len(Status), required=False, help_text="Any of these.")
    answer = Key(required=False)
    min_score = Number(required=False)
    max_score = Number(required=False)
    min_probability = Number(required=False)
    max_uncertainty = Number(required=False)
    min_opinions = Whole(required=False, min_value=0, max_value=2**31 - 1)
    order = Choice(
        [sign + name for name in ORDERS for sign in ("", "-")],
        default="proposition",
        help_text="A minus sign puts the highest first. `-low` ranks by trusted score.",
    )


class ResultOut(Out):
    proposition = Key()
    status = Choice(Status.values)
    answer = Key(allow_null=True, help_text="Null on a tie.")
    probability = Number(allow_null=True, help_text="Of that answer. Null on a scale.")
    uncertainty = Number(allow_null=True)
    score = Number(allow_null=True, help_text="The rating, or on a yes/no topic the probability of yes.")
    low = Number(allow_null=True, help_text="With `high`, the range in which the score plausibly lies.")
    high = Number(allow_null=True)
    opinions = serializers.IntegerField(allow_null=True)
    as_of = Time(allow_null=True)
    age_seconds = Number(allow_null=True)
    stale = Flag(help_text="A newer vote, a verdict or a refit is still to be counted.")
    withheld = Flag(help_text="Too few have voted to keep their votes secret, so the figures are null.")
    my_opinion = StatementOut(required=False, allow_null=True, help_text="Only with `mine=true`.")

    def to_representation(self, instance: dict[str, Any]) -> dict[str, Any]:
        return instance


def disclosed(result: Any) -> dict[str, Any]:
    """A withheld result looks the same with no voters as with a few, so it hides even that someone voted."""
    if not result.shown:
        return {"proposition": result.key, **UNKNOWN, "stale": False, "withheld": True}
    seconds = as_seconds(result.revised_at)
    return {
        "proposition": result.key,
        "status": result.status,
        "answer": result.answer or None,
        **{name: getattr(result, name) for name in NUMBERS},
        "as_of": iso_time(seconds),
        "age_seconds": max(0, round(time.time() - seconds, 3)),
        "stale": result.stale,
        "withheld": False,
    }


class ResultView(TopicView):
    shows_scores = True

    @property
    def least_voters(self) -> int:
        return 0 if self.can(permissions.VIEW_OPINIONS) else settings().MIN_VOTERS

    def results(self, topic: Topic, keys: list[str] | None) -> QuerySet[Any]:
        found = queries.with_staleness(queries.results(topic, keys))
        return with_disclosure(found, self.least_voters)

    def result(self, topic: Topic, proposition: str) -> dict[str, Any]:
        for found in self.allowed(self.results(topic, [proposition]), "key", topic):
            return disclosed(found)
        self.proposition(topic, proposition)
        return {"proposition": proposition, **UNKNOWN, "stale": True, "withheld": False}

    def with_mine(self, topic: Topic, results: list[dict[str, Any]]) -> list[dict[str, Any]]:
        mine = stated(topic, {"proposition": [each["proposition"] for each in results], "source": self.me})
        said = {each["proposition"]: each for each in StatementOut(mine, many=True).data}
        return [each | {"my_opinion": said.get(each["proposition"])} for each in results]

    def revalidated(self, response: Response, results: list[dict[str, Any]]) -> HttpResponseBase:
        """The tag is made from what the caller is shown, so it says nothing of what is withheld.

        It is weak, as it leaves out the age. A stranger gets here only on a public topic.
        """
        shown = [response.data.get("next"), *(each | {"age_seconds": None} for each in results)]
        response["ETag"] = f'W/"{hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:32]}"'
        response["Cache-Control"] = "private, no-cache" if self.user else f"public, max-age={PUBLIC_SECONDS}"
        patch_vary_headers(response, ["Authorization", "Cookie"])
        return get_conditional_response(self.request, response["ETag"], response=response) or response


class Results(ResultView):
    @operation(name="list_results", tag=TAG, query=ResultsQuery, reply=ResultOut, paged=True, public=True)
    def get(self, topic: str, query: dict[str, Any]) -> HttpResponseBase:
        """List results.

        Filtering or ordering by a figure leaves out the results that are withheld.
        """
        found = self.topic(topic)
        rows = self.allowed(self.results(found, query.get("proposition")), "key", found)
        figures = {lookup: query[name] for name, lookup in FILTERS.items() if name in query}
        name = query["order"].lstrip("-")
        sign = query["order"].removesuffix(name)
        if name != "proposition":
            _check_order(found, name)
            figures[f"{name}__isnull"] = False
        # Otherwise a search over filters, or a row's place in the list, would give away what is withheld.
        if figures:
            rows = rows.filter(**figures, shown=True)
        if statuses := query.get("status"):
            wanted = Q(status__in=statuses)
            rows = rows.filter(
                wanted | Q(shown=False) if Status.INSUFFICIENT in statuses else wanted & Q(shown=True)
            )
        order = ["key"] if name == "proposition" else [name, "pk"]
        listed = self.page(rows.order_by(*(sign + field for field in order)))
        results = [disclosed(each) for each in listed]
        if query["mine"]:
            results = self.with_mine(found, results)
        return self.revalidated(self.get_paginated_response(results), results)


class OneResult(ResultView):
    @operation(name="get_result", tag=TAG, query=MineQuery, reply=ResultOut, public=True)
    def get(self, topic: str, proposition: str, query: dict[str, Any]) -> HttpResponseBase:
        """Get one proposition's result."""
        found = self.topic(topic)
        results = [self.result(found, proposition)]
        if query["mine"]:
            results = self.with_mine(found, results)
        return self.revalidated(Response(results[0]), results)


def _check_order(topic: Topic, name: str) -> None:
    if name in ("score", "low", "probability") and name not in topic.rules.columns:
        raise InvalidInput(f"this topic's results have no {name}", "order")
