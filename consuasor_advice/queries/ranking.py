"""Puts offers in order: the method's, the site's own, a mix of both, or for exploration a random one."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

from consuasor_advice.models import Domain
from consuasor_advice.models.facts import Arm
from consuasor_advice.offers import Key, Offer, Offers, Terms, Visitor, read_offers
from consuasor_advice.queries.domains import get_domain
from consuasor_advice.queries.known_sets import keyed_offers
from consuasor_advice.queries.learned import WORTH_A_REFIT, learned_in, refreshed
from consuasor_advice.queries.scoring import NUMBERS, Score, scored
from consuasor_advice.tokens import Log

# A generator of its own, so that a site which seeds the global one does not make every worker explore alike.
chance = random.SystemRandom()


@dataclass(frozen=True, kw_only=True)
class RankedOffer(Score):
    """`index` is the offer's place, from 0, among those given. `arm` says which order the list is in.

    `expected_value` is None unless the domain ranks by value.
    """

    index: int
    prior: float | None
    value: float | None
    expected_value: float | None
    arm: str


class Ranked(NamedTuple):
    """`fields` are those of a RankedOffer."""

    offer: Offer
    log: Log
    fields: dict[str, Any]


def rank(
    domain: Domain | str,
    offers: Offers,
    *,
    advisee: "Visitor | None" = None,
    goal: Terms | None = None,
    adviser: Key | None = None,
    method: str | None = None,
) -> list[RankedOffer]:
    """`services.rerank` without the tokens. A term that the ontology lacks counts as a bare key."""
    found = ranked(get_domain(domain), offers, {"advisee": advisee, "goal": goal, "adviser": adviser}, method)
    return [RankedOffer(**each.fields) for each in found]


def ranked(domain: Domain, offers: Offers, shared: Mapping[str, object], method: str | None) -> list[Ranked]:
    read, numbers = read_offers(offers, shared)
    if not read:
        return []
    read, count = keyed_offers(domain, read), len(read)
    learned = learned_in(refreshed(domain, WORTH_A_REFIT))
    scores = scored(domain, learned, read, method, explain=False, place=range(1, count + 1), **numbers)
    arm = _arm(domain, read[0].advisee, learned.falls_back)
    ranks = scores["rank"].tolist()
    best_first = sorted(range(count), key=ranks.__getitem__)
    merits = scores.get("expected_value", scores["trust"]).tolist()
    columns = {name: scores[name].tolist() for name in NUMBERS} | numbers
    columns["expected_value"] = merits if "expected_value" in scores else [None] * count

    found = []
    for position, (index, team) in enumerate(_order(arm, best_first).items(), 1):
        offer, place, rank = read[index], index + 1, ranks[index]
        fields = {name: cells[index] for name, cells in columns.items()}
        log = Log(
            prior=fields["prior"],
            place=place,
            rank=rank,
            position=position,
            chance=_propensity(domain, arm, count, position == rank, position == place),
            arm=arm,
            team=team,
            value=fields["value"],
        )
        if arm == Arm.SHADOW:
            log = log._replace(merit=merits[index], forgone=merits[best_first[position - 1]])
        fields.update(offer._asdict(), index=index, arm=arm)
        found.append(Ranked(offer, log, fields))
    return found


def _order(arm: str, best: list[int]) -> dict[int, str | None]:
    """The offers in the order to show them, each with its team if the list is interleaved."""
    from consuasor_advice.core.interleaving import team_draft

    if arm == Arm.INTERLEAVED:
        return team_draft(best, chance)
    if arm == Arm.EXPLORED:
        return dict.fromkeys(chance.sample(best, len(best)))
    return dict.fromkeys(best if arm == Arm.RERANKED else range(len(best)))


def _propensity(domain: Domain, arm: str, count: int, as_reranked: bool, as_given: bool) -> float | None:
    """The chance of an offer's position, if a holdout or exploration left it to chance."""
    if not (domain.holdout or domain.exploration) or domain.mode != Domain.Mode.ON or arm == Arm.FALLBACK:
        return None
    treated = (1 - domain.exploration) * as_reranked + domain.exploration / count
    return max(domain.holdout * as_given + (1 - domain.holdout) * treated, 1e-12)


def _arm(domain: Domain, advisee: str, falls_back: bool) -> str:
    if domain.mode == Domain.Mode.SHADOW:
        return Arm.SHADOW.value
    if falls_back:
        return Arm.FALLBACK.value
    # A person stays on one side, and nobody without the domain's secret can choose a key for either.
    draw = blake2b(advisee.encode(), key=domain.secret.encode(), digest_size=8).digest()
    if int.from_bytes(draw) < domain.holdout * 2**64:
        return Arm.HOLDOUT.value
    if chance.random() < domain.exploration:
        return Arm.EXPLORED.value
    return (Arm.INTERLEAVED if domain.mode == Domain.Mode.INTERLEAVE else Arm.RERANKED).value
