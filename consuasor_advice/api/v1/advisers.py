"""Advisers' records, promises and drift."""

from typing import Any

from rest_framework import serializers

from consuasor_advice import limits, queries, services
from consuasor_advice.api import permissions
from consuasor_advice.api.v1.shared import AdviceView, FactorsOut
from consuasor_advice.queries import advisers
from tribe_trust.common.api.fields import Choice, In, Key, Many, Number, Out, Time, Whole
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import ListPagination, PageQuery, some_keys

TAG = "Advisers"
VIEW = permissions.VIEW_ADVISERS
NO_NEWS = "Null with too few reports."


def distribution(**options: Any) -> serializers.DictField:
    return serializers.DictField(child=Number(), help_text="The probability of each outcome.", **options)


class AdvisersQuery(PageQuery):
    adviser = some_keys()


class ComparisonQuery(In):
    adviser = Many(Key(), max_length=limits.ADVISERS_COMPARED, help_text="Repeat it for each adviser.")


class LinkIn(In):
    source: Any = Key(
        allow_null=True, help_text="The key of the trust API's source that this adviser is, or null."
    )
    example = {"source": None}


class PromiseIn(In):
    goal = Key()
    outcomes = distribution(allow_null=True)
    example = {"goal": "fit", "outcomes": None}


class FunnelOut(Out):
    """How many pieces of advice reached each stage, are still waiting, or expired in silence."""

    advised = Whole()
    committed = Whole()
    executed = Whole()
    achieved = Whole()
    waiting = Whole()
    expired = Whole()


class AdviserOut(FactorsOut):
    adviser = Key()
    source: Any = Key(allow_null=True)
    compliance = Number(allow_null=True, help_text=f"The share of their advice that is accepted. {NO_NEWS}")
    honour = Number(allow_null=True, help_text=f"The share of that which is carried out. {NO_NEWS}")
    causality = Number(allow_null=True, help_text=f"Its mean success if it is carried out. {NO_NEWS}")
    funnel = FunnelOut()
    trend = Choice(["better", "worse", "steady"], help_text="How their success changed in the last year.")
    since = Time(allow_null=True, help_text="About when it changed.")
    before = Number(allow_null=True, help_text="Their success until then.")


class WindowOut(Out):
    """Thirty days of an adviser's advice."""

    start = Time()
    funnel = FunnelOut()
    outcomes = distribution()
    distance = Number(allow_null=True, help_text="From the last window that had outcomes: 0 to 1.")
    noise = Number(allow_null=True, help_text="A distance up to twice this may be luck.")


class PromiseOut(Out):
    goal = Key()
    promised = distribution()
    observed = distribution()
    count = Whole(help_text="How many outcomes were observed.")
    kept = Number(allow_null=True, help_text="1 minus the distance between promised and observed.")


class ComparisonOut(Out):
    advisers = serializers.ListField(child=Key())
    outcomes = serializers.ListField(child=distribution())
    distances = serializers.ListField(child=serializers.ListField(child=Number(allow_null=True)))


class Funnel(AdviceView):
    shows_scores = True

    @operation(name="get_funnel", tag=TAG, reply=FunnelOut, needs=VIEW)
    def get(self, domain: str) -> advisers.Funnel:
        """Count the domain's advice at each stage."""
        return queries.funnel(domain)


class Advisers(AdviceView):
    shows_scores = True
    pagination_class = ListPagination

    @operation(name="list_advisers", tag=TAG, query=AdvisersQuery, reply=AdviserOut, paged=True, needs=VIEW)
    def get(self, domain: str, query: dict[str, Any]) -> list[Any]:
        """The leaderboard, by the lower bound of trust."""
        return self.page(queries.leaderboard(domain, query.get("adviser")))


class OneAdviser(AdviceView):
    shows_scores = True

    @operation(name="get_adviser", tag=TAG, reply=AdviserOut, needs=VIEW)
    def get(self, domain: str, adviser: str) -> advisers.AdviserRecord:
        """Get an adviser's record."""
        return queries.leaderboard(domain, [queries.get_adviser(domain, adviser)])[0]

    @operation(name="link_adviser", tag=TAG, body=LinkIn, needs=permissions.CHANGE_ADVISER)
    def put(self, domain: str, adviser: str, body: dict[str, Any]) -> None:
        """Link an adviser to a source, or remove the link."""
        services.link_adviser(queries.get_domain(domain), adviser, body["source"])


class Drift(AdviceView):
    shows_scores = True
    pagination_class = ListPagination

    @operation(name="get_drift", tag=TAG, query=PageQuery, reply=WindowOut, paged=True, needs=VIEW)
    def get(self, domain: str, adviser: str, query: dict[str, Any]) -> list[Any]:
        """See how an adviser's outcomes moved in their latest 24 windows, oldest first."""
        return self.page(queries.drift(domain, adviser))


class Promises(AdviceView):
    shows_scores = True
    pagination_class = ListPagination

    @operation(name="list_promises", tag=TAG, query=PageQuery, reply=PromiseOut, paged=True, needs=VIEW)
    def get(self, domain: str, adviser: str, query: dict[str, Any]) -> list[Any]:
        """List an adviser's promises, and how well each was kept."""
        return self.page(queries.promises(domain, adviser))

    @operation(name="set_promise", tag=TAG, body=PromiseIn, needs=permissions.CHANGE_PROMISE)
    def post(self, domain: str, adviser: str, body: dict[str, Any]) -> None:
        """State what an adviser promises for a goal.

        What is left to make up 1 is the probability of nothing. Null outcomes withdraw the promise.
        """
        services.set_promise(queries.get_domain(domain), adviser, **body)


class Comparison(AdviceView):
    shows_scores = True

    @operation(name="compare_advisers", tag=TAG, query=ComparisonQuery, reply=ComparisonOut, needs=VIEW)
    def get(self, domain: str, query: dict[str, Any]) -> advisers.Comparison:
        """Get the earth mover's distance between each pair of advisers' outcomes."""
        return queries.compare(domain, query["adviser"])
