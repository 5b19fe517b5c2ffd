"""Ranks offers, and records what becomes of each by its token."""

import secrets
import time as clock
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from django.db.models import Model

from consuasor_advice import tokens
from consuasor_advice.columns import OFFER_FIELDS, STAGES
from consuasor_advice.guests import GUEST_PREFIX, is_anonymous
from consuasor_advice.models import Domain, Erasure, Experience, Goal, Plan
from consuasor_advice.offers import (
    Key,
    Offer,
    Offers,
    Terms,
    Visitor,
    party_key,
    read_number,
    read_offer,
    set_key,
)
from consuasor_advice.queries.known_sets import by_keys, checked_offer, is_term, keyed_offers, unregistered
from consuasor_advice.queries.ontologies import keyed
from consuasor_advice.queries.ranking import RankedOffer, ranked
from consuasor_advice.queries.recorded import NAMED_IN, PART_KEYS
from consuasor_advice.services.domains import ensure_domain
from consuasor_advice.services.guests import as_merged
from consuasor_advice.services.storing import OFFER, store
from consuasor_advice.sets import NOTHING, is_short, terms_of, yes_and_no
from consuasor_advice.tokens import Log, Payload
from tribe_trust.common.db import bulk
from tribe_trust.common.db.erased import erased_at
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.recording import Recorded, one_row
from tribe_trust.exceptions import InvalidInput

Stages = tuple[str, str, str]
UNKNOWN: Stages = ("", "", "")


@dataclass(frozen=True, kw_only=True)
class TokenedOffer(RankedOffer):
    token: str


def rerank(
    domain: Domain | str,
    offers: Offers,
    *,
    advisee: "Visitor | None" = None,
    goal: Terms | None = None,
    adviser: Key | None = None,
    method: str | None = None,
    show: int = 0,
) -> list[TokenedOffer]:
    """The offers, best first, each with a token. When nothing is known, they keep their order.

    Give a table, a list of mappings or a list of plans; `advisee`, `goal` and `adviser` fill in
    what the offers leave out. An offer's `prior` is your own score for it; without one, the order of
    the list stands in. Its `value` is what it earns if it succeeds. An offer counts as advice only once
    it is shown: the first `show` are recorded as such now, and any other by `record_shown` or its
    first stage.
    """
    if not isinstance(show, int) or show < 0:
        raise InvalidInput("show must be a whole number, 0 or more", "show")
    domain = ensure_domain(domain)
    found = ranked(domain, offers, {"advisee": advisee, "goal": goal, "adviser": adviser}, method)
    # One time for the whole list, by which a backtest knows what was shown together.
    now = round(clock.time(), 6)
    payloads = [Payload(secrets.token_hex(12), offer, now, log) for offer, log, _ in found]
    if payloads[:show]:
        writer(_record)(domain, payloads[:show])
    issued = tokens.issue(domain, payloads)
    return [TokenedOffer(**each.fields, token=token) for each, token in zip(found, issued, strict=True)]


@writer
def advise(
    domain: Domain | str,
    *,
    adviser: Key,
    advisee: Visitor,
    goal: Terms,
    plan: Terms,
    prior: float | None = None,
    value: float | None = None,
) -> str:
    """Record that one piece of advice was given now, and return its token."""
    domain = ensure_domain(domain)
    offer = checked_offer(domain, read_offer(adviser, advisee, goal, plan))
    log = Log(prior=read_number(prior, "prior"), value=read_number(value, "value"))
    payload = Payload(secrets.token_hex(12), offer, round(clock.time(), 6), log)
    _record(domain, [payload])
    return tokens.issue(domain, [payload])[0]


@writer
def record_shown(shown: Iterable[str], *, advisee: "Visitor | None" = None) -> Recorded:
    """Say that the offers with these tokens were shown. With `advisee`, they must all be that person's."""
    if isinstance(shown, str):
        raise InvalidInput("give a list of tokens", "tokens")
    by_domain = defaultdict(list)
    for domain, payload in _redeemed(list(shown), advisee):
        by_domain[domain].append(payload)
    done = (_record(domain, _by_keys(domain, payloads)) for domain, payloads in by_domain.items())
    return sum(done, Recorded())


@writer
def record_stages(
    token: str,
    *,
    committed: bool | Terms | None = None,
    executed: bool | Terms | None = None,
    outcome: bool | Terms | None = None,
    value: float | None = None,
    advisee: "Visitor | None" = None,
) -> Recorded:
    """Record what became of an offer, in any order and as often as you like. The latest word counts.

    A stage is True (as advised, or the goal reached), False (nothing), or the plan or goal that
    came instead. `value` is what the advice has earned in all, as of this report.

    Pass `advisee` when they report it themselves: the token must then be theirs, and
    they can neither change a known stage nor name a plan or goal that the domain does not know.
    """
    [(domain, payload)] = _redeemed([token], advisee)
    [payload] = _by_keys(domain, [payload])
    payload = payload._replace(log=payload.log._replace(earned=read_number(value, "value")))
    goal, plan = payload.offer.goal, payload.offer.plan
    stages = (
        _stage(domain, committed, "committed", plan),
        _stage(domain, executed, "executed", plan),
        _stage(domain, outcome, "outcome", goal),
    )
    # The plans and the goal that came instead of those advised.
    expected = zip(STAGES, stages, (plan, plan, goal), strict=True)
    others = {field: text for field, text, usual in expected if text not in ("", NOTHING, usual)}
    with one_row():
        if advisee is None:
            by_keys(domain, {field: [text] for field, text in others.items()})
        else:
            _refuse_unregistered(domain, others)
        return _record(domain, [payload], stages, overwrite=advisee is None)


def token_for(experience: Experience) -> str:
    """The token of a recorded experience, such as one that was imported."""
    return tokens.issue(experience.domain, [tokens.payload_of(experience)])[0]


def _redeemed(given: list[str], advisee: object) -> list[tuple[Domain, Payload]]:
    """A guest who cannot be recognised may use any guest's token, as holding it is all the proof there is."""
    found = tokens.redeem(given)
    payloads = as_merged([payload for _, payload in found])
    owners = {payload.offer.advisee for payload in payloads}
    if is_anonymous(advisee):
        strangers = {owner for owner in owners if not owner.startswith(GUEST_PREFIX)}
    else:
        strangers = set() if advisee is None else owners - {party_key(advisee, "advisee")}
    if strangers:
        raise tokens.unknown_token()
    return [(domain, payload) for (domain, _), payload in zip(found, payloads, strict=True)]


def _by_keys(domain: Domain, payloads: list[Payload]) -> list[Payload]:
    """The domain may have got its ontologies since the tokens were issued."""
    offers = keyed_offers(domain, [payload.offer for payload in payloads])
    return [payload._replace(offer=offer) for payload, offer in zip(payloads, offers, strict=True)]


def _stage(domain: Domain, value: object, field: str, expected: str) -> str:
    """The plan or goal that a report names. Yes is the `expected` one, and no report is empty text."""
    if isinstance(value, bool):
        return expected if value else NOTHING
    if value is None or (isinstance(value, str) and not value):
        return ""
    text = set_key(value, field)
    # A host object or a list of terms is never a word, and nor is a lone 0 or n among numbers or letters.
    is_key = isinstance(value, Model | list | tuple | set | frozenset)
    is_key |= len(text) == 1 and any(map(is_short, terms_of(expected)))
    words = {} if is_key else yes_and_no([text], [expected], partial(is_term, domain, field))
    if text in words:
        return expected if words[text] else NOTHING
    if text in (expected, NOTHING):
        return text
    return keyed(domain.goals if field == "outcome" else domain.actions, [text]).get(text, text)


def _refuse_unregistered(domain: Domain, stages: dict[str, str]) -> None:
    for field, text in stages.items():
        model = Plan if field in NAMED_IN[Plan] else Goal
        if unregistered(model, domain, {text}):
            raise InvalidInput(f"{field}: {text!r} is not a {model._meta.model_name} of this domain", field)


def _record(
    domain: Domain, payloads: list[Payload], stages: Stages = UNKNOWN, *, overwrite: bool = True
) -> Recorded:
    """Call it in a transaction."""
    payloads = [payload for payload in payloads if payload.key != tokens.NO_ADVICE]
    recorded = _recorded(domain, payloads)
    fresh = [payload.offer for payload in payloads if payload.key not in recorded]
    erased = erased_at(Erasure, (key for offer in fresh for key in (offer.adviser, offer.advisee)))
    rows: list[tuple[object, ...]] = []
    for key, offer, time, log in payloads:
        if key in recorded:
            # What is recorded overrules the token: its time may have been corrected, or its adviser erased.
            rows.append((key, *Offer("", "", "", ""), *stages, None, *log))
        elif all(erased.get(person, -1) < time for person in (offer.adviser, offer.advisee)):
            rows.append((key, *offer, *stages, time, *log))
    columns = bulk.as_columns(("id", *OFFER_FIELDS, *STAGES, "time", *Log._fields), rows)
    return store(domain, columns, overwrite=overwrite)


def _recorded(domain: Domain, payloads: list[Payload]) -> set[str]:
    """The keys of those that are stored already, which are then locked."""
    stored = Experience.objects.using(alias()).filter(domain=domain, key__in=[each.key for each in payloads])
    locked = stored.select_for_update(of=["self"], no_key=True).order_by("key")
    offers = {key: Offer(*parts) for key, *parts in locked.values_list("key", *PART_KEYS[OFFER])}
    for payload in payloads:
        if payload.key in offers and not _is_same_advice(domain, offers[payload.key], payload.offer):
            raise tokens.unknown_token()
    return set(offers)


def _is_same_advice(domain: Domain, stored: Offer, signed: Offer) -> bool:
    """An import may have given a token's id to other advice.

    The adviser may differ, as they may have been erased, and a label may have become a key.
    """
    ours, theirs = keyed_offers(domain, [stored, signed])
    return ours == theirs._replace(adviser=ours.adviser)
