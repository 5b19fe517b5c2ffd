"""Scoring one piece of advice, and reranking many."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rest_framework import serializers

from consuasor_advice import limits, queries, services
from consuasor_advice.api import permissions
from consuasor_advice.api.v1.shared import AdviceView, FactorsOut, OfferOut, Prior, Stage, Value
from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.models import Domain
from consuasor_advice.models.facts import Arm
from consuasor_advice.queries.ranking import RankedOffer
from consuasor_advice.queries.scoring import ExplainedScore
from tribe_trust.common.api.fields import USER_KEY, Choice, In, Key, Many, Number, Out, Text, Time, Whole
from tribe_trust.common.api.operations import operation

TAG = "Scores"


class AskerIn(In):
    advisee = Key(required=False, help_text=f"By default the caller. {USER_KEY}")
    method = Choice(Domain.Method.values, required=False, help_text="By default the domain's.")


class ScoreQuery(AskerIn):
    adviser = Key()
    goal = Key()
    plan = Key()
    prior = Prior()


class OfferIn(In):
    plan = Key()
    adviser = Key(required=False)
    goal = Key(required=False)
    prior = Prior()
    value = Value()


class RerankIn(AskerIn):
    offers = Many(OfferIn(), max_length=limits.OFFERS, help_text="In the site's own order.")
    adviser = Key(required=False, help_text="For the offers that name none.")
    goal = Key(required=False, help_text="For the offers that name none.")
    example = {"adviser": "coach", "goal": "fit", "offers": [{"plan": "run"}]}


class EvidenceOut(OfferOut):
    """A past experience, and how much it weighed on one factor."""

    factor = Choice(["compliance", "honour", "causality"])
    weight = Number()
    committed = Stage()
    executed = Stage()
    outcome = Stage()
    time = Time()


class ScoreOut(OfferOut, FactorsOut):
    outcomes = serializers.DictField(child=Number(), help_text="The probability of each outcome.")
    evidence = EvidenceOut(many=True)
    unknown = serializers.ListField(
        child=Choice(OFFER_FIELDS), help_text="The parts of the advice that the domain has no record of."
    )
    unreported = serializers.ListField(
        child=Choice(["honour", "causality"]), help_text="The factors that count as 1, for lack of reports."
    )


class RankedOfferOut(OfferOut, FactorsOut):
    index = Whole(help_text="Its place among the offers given, counting from 0.")
    prior = Prior()
    value = Value()
    expected_value = Value("Only for trusted back ends, in a domain that ranks by value.")
    arm = Choice(Arm.values, help_text="`holdout`, `shadow` and `fallback` keep the site's order.")
    token = Text(required=False, help_text="Only for trusted back ends.")


class RankingOut(Out):
    offers = RankedOfferOut(many=True)


class ScoringView(AdviceView):
    shows_scores = True

    def for_caller(self, asked: dict[str, Any], permission: str) -> dict[str, Any]:
        """The arguments, with the caller as the advisee by default.

        Naming another advisee or a method needs the permission. Another person's scores reveal their
        habits, and the published method is costly, since it reads the whole history.
        """
        asked = {"advisee": self.me, **asked}
        if (asked["advisee"] != self.me or "method" in asked) and not self.is_backend:
            self.require(permission)
        return asked


class Score(ScoringView):
    @operation(name="score_advice", tag=TAG, query=ScoreQuery, reply=ScoreOut, rate="costly")
    def get(self, domain: str, query: dict[str, Any]) -> ExplainedScore:
        """Score one piece of advice, with its explanation.

        Citing other people's experiences needs `consuasor_advice.view_experience`. Naming another advisee
        or a method needs that or `consuasor_advice.advise_for_others`.
        """
        asked = self.for_caller(query, permissions.VIEW_EXPERIENCES)
        sees_all = self.can(permissions.VIEW_EXPERIENCES)
        return queries.score_advice(domain, **asked, own_evidence=not sees_all)


class Rerank(ScoringView):
    @operation(name="rerank", tag=TAG, body=RerankIn, reply=RankingOut, rate="costly")
    def post(self, domain: str, body: dict[str, Any]) -> dict[str, Sequence[RankedOffer]]:
        """Order offers, best first. No experience is recorded, and the domain must exist.

        With `consuasor_advice.advise_for_others`, you may name any advisee or method, give values, and get
        a token for each offer, to hand to its advisee. Members get none, as they could otherwise make up
        advice and blame any adviser for it.
        """
        asked = self.for_caller(body, permissions.ADVISE_FOR_OTHERS)
        if self.is_backend:
            return {"offers": services.rerank(queries.get_domain(domain), **asked)}
        if any(offer.get("value") is not None for offer in body["offers"]):
            # Where a value of their own is ranked would tell a member the site's values.
            self.require(permissions.ADVISE_FOR_OTHERS)
        return {"offers": [replace(each, expected_value=None) for each in queries.rank(domain, **asked)]}
