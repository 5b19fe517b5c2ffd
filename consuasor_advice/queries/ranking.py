"""Puts offers in order: the method's, the site's own, or for exploration a random one."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

from consuasor_advice.models import Domain
from consuasor_advice.models.facts import Arm
from consuasor_advice.offers import Key, Offer, Offers, Terms, read_offers
from consuasor_advice.queries.domains import get_domain
from consuasor_advice.queries.learned import WORTH_A_REFIT, learned_in, refreshed
from consuasor_advice.queries.scoring import NUMBERS, Score, scored
from consuasor_advice.queries.vocabularies import vocabulary
from consuasor_advice.sets import canonical
from consuasor_advice.tokens import Log

# A generator of its own, so that a site which seeds the global one does not make every worker explore alike.
chance = random.SystemRandom()
FIELDS = (*Offer._fields, *NUMBERS, "index", "prior", "arm")


@dataclass(frozen=True, kw_only=True)
class RankedOffer(Score):
    """`index` is the offer's place, from 0, among those given. `arm` says which order the list is in."""

    index: int
    prior: float | None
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
    advisee: Key | None = None,
    goal: Terms | None = None,
    adviser: Key | None = None,
    method: str | None = None,
) -> list[RankedOffer]:
    """`services.rerank` without the tokens. A term that the ontology lacks counts as a bare key."""
    found = ranked(get_domain(domain), offers, {"advisee": advisee, "goal": goal, "adviser": adviser}, method)
    return [RankedOffer(**each.fields) for each in found]


def ranked(domain: Domain, offers: Offers, shared: Mapping[str, object], method: str | None) -> list[Ranked]:
    read, priors = read_offers(offers, shared)
    if not read:
        return []
    read, learned, count = _by_keys(domain, read), learned_in(refreshed(domain, WORTH_A_REFIT)), len(read)
    scores = scored(domain, learned, read, priors, range(1, count + 1), method)
    arm, ranks = _arm(domain, read[0].advisee, learned.falls_back), scores["rank"].tolist()
    order = list(range(count))
    if arm == Arm.RERANKED:
        order.sort(key=ranks.__getitem__)
    elif arm == Arm.EXPLORED:
        chance.shuffle(order)
    by_chance = arm not in (Arm.SHADOW, Arm.FALLBACK) and (domain.holdout or domain.exploration)
    numbers, found = list(zip(*(scores[name].tolist() for name in NUMBERS), strict=True)), []
    for position, index in enumerate(order, 1):
        treated = (1 - domain.exploration) * (position == ranks[index]) + domain.exploration / count
        likelihood = domain.holdout * (position == index + 1) + (1 - domain.holdout) * treated
        log = Log(
            priors[index],
            index + 1,
            ranks[index],
            position,
            max(likelihood, 1e-12) if by_chance else None,
            arm,
        )
        fields = dict(zip(FIELDS, (*read[index], *numbers[index], index, priors[index], arm), strict=True))
        found.append(Ranked(read[index], log, fields))
    return found


def _arm(domain: Domain, advisee: str, falls_back: bool) -> str:
    if domain.mode == Domain.Mode.SHADOW:
        return Arm.SHADOW.value
    if falls_back:
        return Arm.FALLBACK.value
    # A person stays on one side, and nobody without the domain's secret can choose a key for either.
    draw = blake2b(advisee.encode(), key=domain.secret.encode(), digest_size=8).digest()
    if int.from_bytes(draw) < domain.holdout * 2**64:
        return Arm.HOLDOUT.value
    return (Arm.EXPLORED if chance.random() < domain.exploration else Arm.RERANKED).value


def _by_keys(domain: Domain, offers: list[Offer]) -> list[Offer]:
    actions, goals, found = vocabulary(domain.actions), vocabulary(domain.goals), []
    for offer in offers:
        sets = goals.keyed(offer.goal), actions.keyed(offer.plan)
        found.append(offer if sets == offer[2:] else Offer(*offer[:2], *map(canonical, sets)))
    return found
