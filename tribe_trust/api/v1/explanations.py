"""Why a result is what it is."""

from collections import Counter
from datetime import datetime
from functools import lru_cache
from typing import Any

from rest_framework import serializers

from tribe_trust import queries
from tribe_trust.api.v1.results import TAG, ResultOut, ResultView
from tribe_trust.api.v1.shared import TopicView
from tribe_trust.common import permissions
from tribe_trust.common.api.fields import Answer, Key, Number, Out, Text
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import ListPagination, PageQuery
from tribe_trust.reasons import REASONS, gettext_noop

# A member could tell from these that an account is thought to be fake, or how it was found.
RISK_REASONS = ("risk", "linked")
SENTENCES = REASONS | {"pattern": gettext_noop("It resembles a pattern that is used to manipulate results.")}


class DiscountOut(Out):
    reason = Text()
    about = Text()
    opinions = serializers.IntegerField()


class ExplanationOut(Out):
    result = ResultOut()
    distribution = serializers.DictField(
        child=Number(), help_text="Each answer's probability. Empty on a scale."
    )
    discounts = DiscountOut(many=True, help_text="How many opinions counted for less, and why.")


class WeightOut(Out):
    source: Any = Key()
    answer = Answer(allow_null=True)
    source_trust = Number(help_text="The source's trust on this topic.")
    trust = Number(help_text="What is left of it for this opinion.")
    weight = Number()
    reason = Text(allow_blank=True, help_text=f"Empty, or one of: {', '.join(REASONS)}.")


@lru_cache(maxsize=1000)
def summary(topic: str, proposition: str, as_of: datetime) -> tuple[dict[str, float], Counter[str]]:
    """It reads every opinion, so it is kept until the result is next revised."""
    explained = queries.explain(topic, proposition)
    return explained.distribution, Counter(explained.opinions["reason"].tolist())


class Explanation(ResultView):
    @operation(name="explain_result", tag=TAG, reply=ExplanationOut, rate="costly")
    def get(self, topic: str, proposition: str) -> dict[str, Any]:
        """Explain a result, without naming anyone.

        Members see a discount only if enough opinions share it, and nothing of a withheld result.
        """
        found = self.topic(topic)
        least = self.least_voters(found)
        result, stored = self.result(found, proposition)
        if result["opinions"] is None:
            return {"result": result, "distribution": {}, "discounts": []}
        distribution, reasons = summary(topic, proposition, stored.revised_at)
        if least:
            # The summary is newer than what was disclosed, and would give the latest votes away.
            distribution = dict(zip(found.rules.answers, stored.disclosure.distribution, strict=False))
            if stored.stale or stored.fingerprint != stored.disclosure.fingerprint:
                reasons = Counter()
        if not self.can(permissions.VIEW_RISK):
            reasons = Counter("pattern" if each in RISK_REASONS else each for each in reasons.elements())
        return {
            "result": result,
            "distribution": distribution,
            "discounts": [
                {"reason": reason, "about": SENTENCES.get(reason, ""), "opinions": count}
                for reason, count in reasons.most_common()
                if reason and count >= least
            ],
        }


class Weights(TopicView):
    shows_scores = True
    pagination_class = ListPagination

    @operation(
        name="list_weights",
        tag=TAG,
        query=PageQuery,
        reply=WeightOut,
        paged=True,
        needs=permissions.VIEW_OPINIONS,
    )
    def get(self, topic: str, proposition: str, query: dict[str, Any]) -> list[Any]:
        """List a proposition's opinions with their weights, heaviest first."""
        found = self.topic(topic)
        table = queries.explain(found, self.proposition(found, proposition)).opinions
        listed = self.page((-table["weight"]).argsort(kind="stable").tolist())
        columns = {name: column[listed].tolist() for name, column in table.items()}
        return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
