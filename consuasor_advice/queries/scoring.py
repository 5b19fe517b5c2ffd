"""Scores advice, and explains a score."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists, Subquery

from consuasor_advice import limits
from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.models import Advisee, Adviser, Domain, Experience, Goal, Plan
from consuasor_advice.offers import Key, Offer, Terms, Visitor, read_number, read_offer
from consuasor_advice.queries.domains import get_domain
from consuasor_advice.queries.known_sets import checked_offer
from consuasor_advice.queries.learned import (
    WORTH_A_REFIT,
    Learned,
    adaptive_for,
    learned_in,
    personal_effects,
    refreshed,
)
from consuasor_advice.queries.recorded import NAMED_IN, PARTS, as_table, history
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.db import bulk
from tribe_trust.exceptions import InvalidInput
from tribe_trust.queries import discounted_sources

NUMBERS = ("trust", "low", "high", "compliance", "honour", "causality")
# How many of the latest experiences of the advisee, the plan, the adviser and the domain may be cited.
CANDIDATES = 250


@dataclass(frozen=True, kw_only=True)
class Score:
    """`low` and `high` bound `trust` with 90% confidence. The published method gives no interval."""

    adviser: str
    advisee: str
    goal: str
    plan: str
    trust: float
    low: float
    high: float
    compliance: float
    honour: float
    causality: float


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A past experience, and how much it weighed on one factor. A stage that is not known is empty."""

    factor: str
    weight: float
    experience: int
    adviser: str
    advisee: str
    goal: str
    plan: str
    committed: str
    executed: str
    outcome: str
    time: datetime | None


@dataclass(frozen=True, kw_only=True)
class ExplainedScore(Score):
    """`outcomes` maps each goal, and `-` for nothing, to its probability, likeliest first.

    `unknown` names the parts of the advice that the domain has no record of, as when a key is mistyped.
    `unreported` names the factors whose stage the site has never reported, which count as 1.
    """

    unknown: list[str]
    unreported: list[str]
    outcomes: dict[str, float]
    evidence: list[Evidence]


def score_advice(
    domain: Domain | str,
    *,
    adviser: Key,
    advisee: Visitor,
    goal: Terms,
    plan: Terms,
    prior: float | None = None,
    method: str | None = None,
    own_evidence: bool = True,
) -> ExplainedScore:
    """One piece of advice, explained. Without `own_evidence`, it cites other people's experiences too."""
    domain = get_domain(domain)
    offer = checked_offer(domain, read_offer(adviser, advisee, goal, plan))
    learned = learned_in(refreshed(domain, WORTH_A_REFIT))
    scores = scored(domain, learned, [offer], method, explain=True, prior=[read_number(prior, "prior")])
    numbers: dict[str, Any] = {name: float(scores[name][0]) for name in NUMBERS}
    return ExplainedScore(
        **offer._asdict(),
        **numbers,
        unknown=_unknown(domain, offer),
        unreported=scores.get("unreported", []),
        outcomes=scores["outcomes"][0],
        evidence=_evidence(domain, learned, offer, own_evidence),
    )


def scored(
    domain: Domain,
    learned: Learned,
    offers: list[Offer],
    method: str | None,
    *,
    explain: bool,
    **numbers: Sequence[float | None],
) -> dict[str, Any]:
    """The core's table of scores. `numbers` are any of the offers' `prior`, `place` and `value`."""
    from consuasor_advice.core.adaptive import explaining
    from consuasor_advice.core.adaptive.parameters import FACTORS
    from consuasor_advice.core.experiences import offers_of

    method = method or domain.method
    if method not in Domain.Method.values:
        raise InvalidInput(f"method must be one of {', '.join(Domain.Method.values)}", "method")
    model, asked = learned.model, offers_of(offers, **numbers)
    if method == Domain.Method.CONSUASOR:
        scores = _published(domain, offers, explain)
    else:
        adaptive = adaptive_for(domain)
        scores = model.score(
            asked, personal_effects(domain, asked.advisees), adaptive.actions, adaptive.goals
        )
        if explain:
            scores["outcomes"] = explaining.outcomes(model, asked, scores, adaptive.goals)
            scores["unreported"] = [FACTORS[factor] for factor in model.unreported]
    return model.values.rank(asked, scores) if domain.rank_by == Domain.RankBy.VALUE else scores


def _unknown(domain: Domain, offer: Offer) -> list[str]:
    """The parts of the offer that the domain has no record of, in one query."""
    stored = {
        part: Exists(model._default_manager.filter(domain=domain, key=getattr(offer, part)))
        for model, (part, *_) in NAMED_IN.items()
    }
    known = Domain.objects.filter(pk=domain.pk).values_list(*stored.values()).first() or ()
    return [part for part, is_known in zip(stored, known, strict=False) if not is_known]


def _published(domain: Domain, offers: list[Offer], explain: bool) -> dict[str, Any]:
    from consuasor_advice.core import score
    from consuasor_advice.core.published import refuse_too_many_sets

    for model, field in ((Plan, "plan"), (Goal, "goal")):
        # This refuses before the whole history is read. Sets that were only registered do not count.
        if model.objects.filter(domain=domain)[limits.PUBLISHED_SETS :].exists():
            used = Experience.objects.filter(domain=domain).values(field).distinct()
            refuse_too_many_sets(used[: limits.PUBLISHED_SETS + 1].count())
    past, table = history(domain), bulk.as_columns(OFFER_FIELDS, offers)
    return score(
        past.experiences,
        table,
        actions=past.actions,
        goals=past.goals,
        method="consuasor",
        explain=explain,
        strict=False,
    )


def _candidates(domain: Domain, offer: Offer, own: bool) -> dict[str, list[Any]]:
    """The experiences that may be cited as evidence. With `own`, only the advisee's."""

    def id_of(model: type[Advisee | Plan | Adviser], key: str) -> Subquery:
        return Subquery(model.objects.filter(domain=domain, key=key).values("id")[:1])

    groups: dict[str, object] = {"advisee_id": id_of(Advisee, offer.advisee)}
    if not own:
        groups |= {
            "executed_id": id_of(Plan, offer.plan),
            "adviser_id": id_of(Adviser, offer.adviser),
            "domain_id": domain.pk,
        }
    ids: set[int] = set()
    for field, value in groups.items():
        # This is a range, since for an equality PostgreSQL would walk back through every newer row by id.
        rows = Experience.objects.filter((f"{field}__gte", value), (f"{field}__lte", value), id__gt=0)
        ids.update(rows.order_by(f"-{field}", "-id").values_list("id", flat=True)[:CANDIDATES])
    return as_table(domain, Experience.objects.filter(id__in=ids))


def _evidence(domain: Domain, learned: Learned, offer: Offer, own: bool) -> list[Evidence]:
    from consuasor_advice.core.adaptive.explaining import evidence
    from consuasor_advice.core.experiences import offers_of, read_experiences

    table = _candidates(domain, offer, own)
    past = read_experiences(table, literal=True)
    adaptive = adaptive_for(domain, discounted_sources(past.advisees))
    [cited] = evidence(adaptive, learned.model, past, offers_of([offer]), time.time())
    return [
        Evidence(
            factor=each["factor"],
            weight=each["weight"],
            experience=table["id"][each["row"]],
            time=as_datetime(table["time"][each["row"]]),
            **{part: table[part][each["row"]] or "" for part in PARTS},
        )
        for each in cited
    ]
