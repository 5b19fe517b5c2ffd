"""Scores and ranks advice."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from consuasor_advice.models import Advisee, Adviser, Domain, Experience, Plan
from consuasor_advice.models.facts import OFFER_FIELDS
from consuasor_advice.offers import Offer, Table, read_offer, read_offers
from consuasor_advice.queries.domains import get_domain
from consuasor_advice.queries.learned import Learned, consistently
from consuasor_advice.queries.ontologies import require_terms
from consuasor_advice.queries.recorded import LESSON_COLUMNS, PARTS, history, lessons
from consuasor_advice.records import Lesson
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.db import bulk
from tribe_trust.exceptions import InvalidInput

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
class RankedOffer(Score):
    """`index` is the offer's place, from 0, among those given."""

    index: int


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
    """`outcomes` maps each goal, and `-` for nothing, to its probability, likeliest first."""

    outcomes: dict[str, float]
    evidence: list[Evidence]


def rank(
    domain: Domain | str,
    offers: Table | Iterable[Any],
    *,
    advisee: object = None,
    goal: object = None,
    adviser: object = None,
    method: str | None = None,
) -> list[RankedOffer]:
    """`services.rerank` without the tokens. A term that the ontology lacks counts as a bare key."""
    domain = get_domain(domain)
    read = read_offers(offers, {"advisee": advisee, "goal": goal, "adviser": adviser})
    if not read:
        return []
    scored = consistently(domain, lambda learned: _scored(domain, learned, read, method))
    order = sorted(range(len(read)), key=scored["rank"].__getitem__)
    return [RankedOffer(**read[index]._asdict(), **_numbers(scored, index), index=index) for index in order]


def score_advice(
    domain: Domain | str,
    *,
    adviser: object,
    advisee: object,
    goal: object,
    plan: object,
    method: str | None = None,
    own_evidence: bool = False,
) -> ExplainedScore:
    """One piece of advice, explained. `own_evidence` cites only the advisee's own experiences."""
    domain, offer = get_domain(domain), read_offer(adviser, advisee, goal, plan)
    require_terms(domain.goals, goal=offer.goal)
    require_terms(domain.actions, plan=offer.plan)

    def explain(learned: Learned) -> ExplainedScore:
        scored = _scored(domain, learned, [offer], method, explain=True)
        likeliest = sorted(scored["outcomes"][0].items(), key=lambda each: -each[1])
        return ExplainedScore(
            **offer._asdict(),
            **_numbers(scored, 0),
            outcomes={outcome: float(share) for outcome, share in likeliest},
            evidence=_evidence(learned, offer, _candidates(domain, offer, own_evidence)),
        )

    return consistently(domain, explain)


def _scored(
    domain: Domain, learned: Learned, offers: list[Offer], method: str | None, *, explain: bool = False
) -> dict[str, Any]:
    from consuasor_advice.core import score

    table, method = bulk.as_columns(OFFER_FIELDS, offers), method or domain.method
    if method == Domain.Method.ADAPTIVE:
        return learned.model.score(table, learned.read, now=time.time(), explain=explain)
    if method not in Domain.Method.values:
        raise InvalidInput(f"method must be one of {', '.join(Domain.Method.values)}", "method")
    past = history(domain)
    return score(
        past.experiences,
        table,
        actions=past.actions,
        goals=past.goals,
        method=method,
        explain=explain,
        strict=False,
    )


def _numbers(scored: dict[str, Any], index: int) -> dict[str, Any]:
    return {name: float(scored[name][index]) for name in NUMBERS}


def _candidates(domain: Domain, offer: Offer, own: bool) -> list[Lesson]:
    latest = Experience.objects.order_by("-id")
    groups = [
        latest.filter(**{field: model.objects.filter(domain=domain, key=key).values("id")[:1]})
        for field, model, key in (
            ("advisee", Advisee, offer.advisee),
            ("executed", Plan, offer.plan),
            ("adviser", Adviser, offer.adviser),
        )
    ]
    chosen = groups[:1] if own else [*groups, latest.latest_in(domain)]
    ids = {pk for rows in chosen for pk in rows.values_list("id", flat=True)[:CANDIDATES]}
    return lessons(Experience.objects.filter(id__in=ids).order_by("id"))


def _evidence(learned: Learned, offer: Offer, past: list[Lesson]) -> list[Evidence]:
    table = bulk.as_columns(LESSON_COLUMNS, past)
    [cited] = learned.model.evidence(table, bulk.as_columns(OFFER_FIELDS, [offer]), now=time.time())
    return [
        Evidence(
            factor=each["factor"],
            weight=float(each["weight"]),
            experience=lesson.id,
            time=as_datetime(lesson.time),
            **{part: getattr(lesson, part) for part in PARTS},
        )
        for each in cited
        for lesson in [past[each["row"]]]
    ]
