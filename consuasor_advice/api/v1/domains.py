"""Advice domains."""

from typing import Any

from consuasor_advice import limits, queries, services
from consuasor_advice.api import permissions
from consuasor_advice.api.v1.shared import AdviceView
from consuasor_advice.models import Domain
from consuasor_advice.queries.domains import domains
from tribe_trust.common.api.fields import Choice, In, Key, Number, Out
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import PageQuery

TAG = "Domains"


class DomainIn(In):
    actions = Key(required=False, allow_null=True, help_text="An ontology's name, or null for bare keys.")
    goals = Key(required=False, allow_null=True, help_text="An ontology's name, or null for bare keys.")
    method = Choice(Domain.Method.values, required=False)
    expiry_days = Number(
        required=False,
        allow_null=True,
        min_value=0,
        max_value=limits.DAYS,
        help_text="After this long, silence counts as failure. 0 is never; null is the site's default.",
    )
    mode = Choice(
        Domain.Mode.values,
        required=False,
        help_text="`shadow` learns, and keeps the site's order. `interleave` mixes both orders.",
    )
    rank_by = Choice(Domain.RankBy.values, required=False, help_text="`value` ranks by expected value.")
    holdout = Number(
        required=False, min_value=0, max_value=1, help_text="The share of people who keep the site's order."
    )
    exploration = Number(
        required=False, min_value=0, max_value=1, help_text="The share of lists that are shuffled."
    )
    example = {"expiry_days": None}


class DomainOut(Out):
    name = Key()
    actions = Key(allow_null=True)
    goals = Key(allow_null=True)
    method = Choice(Domain.Method.values)
    expiry_days = Number(allow_null=True)
    mode = Choice(Domain.Mode.values)
    rank_by = Choice(Domain.RankBy.values)
    holdout = Number()
    exploration = Number()


class Domains(AdviceView):
    @operation(
        name="list_domains",
        tag=TAG,
        query=PageQuery,
        reply=DomainOut,
        paged=True,
        needs=permissions.VIEW_DOMAINS,
    )
    def get(self, query: dict[str, Any]) -> list[Any]:
        """List the domains."""
        return self.page(domains().order_by("name"))


class OneDomain(AdviceView):
    @operation(name="get_domain", tag=TAG, reply=DomainOut, needs=permissions.VIEW_DOMAINS)
    def get(self, domain: str) -> Domain:
        """Get a domain."""
        return queries.get_domain(domain)

    @operation(name="save_domain", tag=TAG, body=DomainIn, reply=DomainOut, needs=permissions.CHANGE_DOMAIN)
    def put(self, domain: str, body: dict[str, Any]) -> Domain:
        """Create a domain, or change the settings that are given.

        Creating one also needs `consuasor_advice.add_domain`.
        """
        if not domains().filter(name=domain).exists():
            self.require(permissions.ADD_DOMAIN)
        return services.save_domain(domain, **body)
