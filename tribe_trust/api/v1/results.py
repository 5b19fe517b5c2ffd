"""What has been concluded."""

import hashlib
import json
import time
from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponseBase
from django.utils.cache import get_conditional_response, patch_vary_headers
from rest_framework import serializers
from rest_framework.response import Response

from tribe_trust import queries
from tribe_trust.api.privacy import with_disclosure
from tribe_trust.api.v1.opinions import stated
from tribe_trust.api.v1.shared import PropositionsQuery, StatementOut, TopicView
from tribe_trust.common.api.fields import Choice, Flag, In, Key, Many, Number, Out, Time, Whole, iso_time
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import split_order
from tribe_trust.common.api.permissions import signs_in_by_usual_headers
from tribe_trust.common.clock import as_seconds
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Status, Topic
from tribe_trust.models.results import KIND_COLUMNS, KIND_NUMBERS
from tribe_trust.services.stored import own_fields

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
    "min_low": "low__gte",
}
KIND_FILTERS = {
    **{f"min_{name}": f"{name}__gte" for name in KIND_NUMBERS},
    **{f"max_{name}": f"{name}__lte" for name in KIND_NUMBERS},
    **{name: name for name in KIND_COLUMNS if name not in KIND_NUMBERS},
}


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
    min_low = Number(required=False)
    order = Choice(
        [sign + name for name in (*ORDERS, *KIND_NUMBERS) for sign in ("", "-")],
        default="proposition",
        help_text="A minus sign puts the highest first. `-low` ranks by trusted score.",
    )

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            name: Flag(required=False, allow_null=True) if name == lookup else Number(required=False)
            for name, lookup in KIND_FILTERS.items()
        }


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

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            name: (Number if name in KIND_NUMBERS else Flag)(
                required=False, allow_null=True, help_text=column.help_text
            )
            for name, column in KIND_COLUMNS.items()
        }

    def to_representation(self, instance: dict[str, Any]) -> dict[str, Any]:
        return instance


class ResultView(TopicView):
    shows_scores = True

    def results(self, topic: Topic, keys: list[str] | None) -> QuerySet[Any]:
        stored = queries.with_staleness(queries.results(topic, keys))
        found: QuerySet[Any] = with_disclosure(stored, self.least_voters(topic))
        return self.allowed(found.filter(shown=True) if self.conceals(topic) else found, "key", topic)

    def conceals(self, topic: Topic) -> bool:
        """Only a reported object is a proposition of a bound flag topic, so being withheld would tell."""
        return bool(topic.bound_to and topic.rules.hides and self.least_voters(topic))

    def disclosed(self, topic: Topic, results: Iterable[Any]) -> list[dict[str, Any]]:
        """A withheld result looks the same with no voters as with a few: it hides even that someone voted."""
        own, secret, listed = _own_columns(topic), self.least_voters(topic), []
        for result in results:
            if not result.shown:
                listed.append(_without_figures(topic, result.key, withheld=True))
                continue
            figures = result.disclosure if secret else result
            seconds = as_seconds(figures.revised_at)
            listed.append(
                {
                    "proposition": result.key,
                    "status": figures.status,
                    "answer": figures.answer or None,
                    **{name: getattr(figures, name) for name in (*NUMBERS, *own)},
                    "as_of": iso_time(seconds),
                    "age_seconds": max(0, round(time.time() - seconds, 3)),
                    "stale": result.stale,
                    "withheld": False,
                }
            )
        return listed

    def result(self, topic: Topic, proposition: str) -> tuple[dict[str, Any], Any]:
        """The result as the caller may read it, and the stored one or None."""
        for found in self.results(topic, [proposition]):
            return self.disclosed(topic, [found])[0], found
        if self.conceals(topic):
            return _without_figures(topic, proposition, withheld=True), None
        self.proposition(topic, proposition)
        return _without_figures(topic, proposition, withheld=False), None

    def with_mine(self, topic: Topic, results: list[dict[str, Any]]) -> list[dict[str, Any]]:
        mine = stated(topic, {"proposition": [each["proposition"] for each in results], "source": self.me})
        said = {each["proposition"]: each for each in StatementOut(mine, many=True).data}
        return [each | {"my_opinion": said.get(each["proposition"])} for each in results]

    def revalidated(self, response: Response, results: list[dict[str, Any]]) -> HttpResponseBase:
        """The tag is made from what the caller is shown, so it says nothing of what is withheld.

        It is weak, as it leaves out the age. A stranger gets here only on a public topic.
        """
        # A cache keeps the headers that a 304 leaves out, so a change in Scores-Stale needs a whole reply.
        shown = [
            response.data.get("next"),
            self.is_stale,
            *(each | {"age_seconds": None} for each in results),
        ]
        response["ETag"] = f'W/"{hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:32]}"'
        shared = self.user is None and signs_in_by_usual_headers()
        response["Cache-Control"] = f"public, max-age={PUBLIC_SECONDS}" if shared else "private, no-cache"
        patch_vary_headers(response, ["Authorization", "Cookie"])
        return get_conditional_response(self.request, response["ETag"], response=response) or response


class Results(ResultView):
    @operation(name="list_results", tag=TAG, query=ResultsQuery, reply=ResultOut, paged=True, public=True)
    def get(self, topic: str, query: dict[str, Any]) -> HttpResponseBase:
        """List results.

        Filtering or ordering by a figure leaves out the results that are withheld.
        """
        found = self.topic(topic)
        # Members filter and order by the figures that are disclosed to them, and not by the live ones.
        path = "disclosure__" if self.least_voters(found) else ""
        rows = _filtered(self.results(found, query.get("proposition")), found, query, path)
        sign, name = split_order(query["order"])
        order = ["key"] if name == "proposition" else [path + name, f"{path}pk"]
        results = self.disclosed(found, self.page(rows.order_by(*(sign + field for field in order))))
        if query["mine"]:
            results = self.with_mine(found, results)
        return self.revalidated(self.get_paginated_response(results), results)


class OneResult(ResultView):
    @operation(name="get_result", tag=TAG, query=MineQuery, reply=ResultOut, public=True)
    def get(self, topic: str, proposition: str, query: dict[str, Any]) -> HttpResponseBase:
        """Get one proposition's result."""
        found = self.topic(topic)
        results = [self.result(found, proposition)[0]]
        if query["mine"]:
            results = self.with_mine(found, results)
        return self.revalidated(Response(results[0]), results)


def _filtered(rows: QuerySet[Any], topic: Topic, query: dict[str, Any], path: str) -> QuerySet[Any]:
    """The results that pass the query's filters, and that have the figure by which it orders."""
    given = {name: value for name, value in query.items() if value is not None}
    for name in sorted(given.keys() & KIND_FILTERS.keys()):
        _check_column(topic, KIND_FILTERS[name].partition("__")[0], name)
    figures = {lookup: given[name] for name, lookup in (FILTERS | KIND_FILTERS).items() if name in given}
    _, ordered_by = split_order(query["order"])
    if ordered_by != "proposition":
        _check_column(topic, ordered_by, "order")
        figures[f"{ordered_by}__isnull"] = False
    if figures:
        lookups = {path + lookup: value for lookup, value in (figures | {"topic": topic}).items()}
        # Without `shown`, a search over filters, or a row's place, would give away what is withheld.
        rows = rows.filter(**lookups, shown=True)
    if statuses := query.get("status"):
        wanted = Q((f"{path}status__in", statuses))
        if Status.INSUFFICIENT in statuses:
            # That is the status which a withheld result is given.
            return rows.filter(wanted | Q(shown=False))
        return rows.filter(wanted, shown=True)
    return rows


def _own_columns(topic: Topic) -> list[str]:
    return [name for name in own_fields(topic) if name in KIND_COLUMNS]


def _without_figures(topic: Topic, proposition: str, *, withheld: bool) -> dict[str, Any]:
    """A result that is withheld, or else one that is still to be worked out."""
    blank = ("answer", *NUMBERS, *_own_columns(topic), "as_of", "age_seconds")
    return {
        "proposition": proposition,
        "status": Status.INSUFFICIENT.value,
        **dict.fromkeys(blank),
        "stale": not withheld,
        "withheld": withheld,
    }


def _check_column(topic: Topic, name: str, parameter: str) -> None:
    if name not in ("uncertainty", "opinions", *topic.rules.columns, *own_fields(topic)):
        raise InvalidInput(f"this topic's results have no {name}", parameter)
