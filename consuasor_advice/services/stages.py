"""Ranks offers, and records what becomes of each by its token."""

import secrets
import time as clock
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from django.db.models import Model

from consuasor_advice import tokens
from consuasor_advice.guests import GUEST_PREFIX, is_anonymous
from consuasor_advice.models import Domain, Erasure, Experience, Goal, Plan
from consuasor_advice.models.facts import OFFER_FIELDS, STAGES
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
from consuasor_advice.queries.ontologies import keyed
from consuasor_advice.queries.ranking import RankedOffer, keyed_offers, ranked
from consuasor_advice.queries.recorded import NAMED_IN, PART_KEYS
from consuasor_advice.services.domains import ensure_domain
from consuasor_advice.services.guests import as_merged
from consuasor_advice.services.storing import OFFER, by_keys, is_term, store, unregistered
from consuasor_advice.sets import NOTHING, is_short, terms_of, yes_and_no
from consuasor_advice.tokens import Log, Ticket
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
    tickets = [Ticket(secrets.token_hex(12), offer, now, log) for offer, log, _ in found]
    if tickets[:show]:
        writer(_record)(domain, tickets[:show])
    issued = tokens.issue(domain, tickets)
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
    domain, given = ensure_domain(domain), read_offer(adviser, advisee, goal, plan)
    with one_row():
        named = by_keys(domain, bulk.as_columns(OFFER_FIELDS, [given]))
    offer = Offer._make(named[field][0] for field in OFFER_FIELDS)
    log = Log(prior=read_number(prior, "prior"), value=read_number(value, "value"))
    ticket = Ticket(secrets.token_hex(12), offer, round(clock.time(), 6), log)
    _record(domain, [ticket])
    return tokens.issue(domain, [ticket])[0]


@writer
def record_shown(shown: Iterable[str], *, advisee: "Visitor | None" = None) -> Recorded:
    """Say that the offers with these tokens were shown. With `advisee`, they must all be that person's."""
    if isinstance(shown, str):
        raise InvalidInput("give a list of tokens", "tokens")
    by_domain = defaultdict(list)
    for domain, ticket in _redeemed(list(shown), advisee):
        by_domain[domain].append(ticket)
    done = (_record(domain, _by_keys(domain, tickets)) for domain, tickets in by_domain.items())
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
    [(domain, ticket)] = _redeemed([token], advisee)
    [ticket] = _by_keys(domain, [ticket])
    ticket = ticket._replace(log=ticket.log._replace(earned=read_number(value, "value")))
    goal, plan = ticket.offer.goal, ticket.offer.plan
    stages = (
        _stage(domain, committed, "committed", plan),
        _stage(domain, executed, "executed", plan),
        _stage(domain, outcome, "outcome", goal),
    )
    expected = zip(STAGES, stages, (plan, plan, goal), strict=True)
    others = {field: text for field, text, usual in expected if text not in ("", NOTHING, usual)}
    with one_row():
        if advisee is None:
            by_keys(domain, {field: [text] for field, text in others.items()})
        else:
            _refuse_unregistered(domain, others)
        return _record(domain, [ticket], stages, overwrite=advisee is None)


def token_for(experience: Experience) -> str:
    """The token of a recorded experience, such as one that was imported."""
    return tokens.issue(experience.domain, [tokens.ticket_of(experience)])[0]


def _redeemed(given: list[str], advisee: object) -> list[tuple[Domain, Ticket]]:
    """A guest who cannot be recognised may use any guest's token, as holding it is all the proof there is."""
    found = tokens.redeem(given)
    tickets = as_merged([ticket for _, ticket in found])
    owners = {ticket.offer.advisee for ticket in tickets}
    if is_anonymous(advisee):
        strangers = {owner for owner in owners if not owner.startswith(GUEST_PREFIX)}
    else:
        strangers = set() if advisee is None else owners - {party_key(advisee, "advisee")}
    if strangers:
        raise tokens.unknown_token()
    return [(domain, ticket) for (domain, _), ticket in zip(found, tickets, strict=True)]


def _by_keys(domain: Domain, tickets: list[Ticket]) -> list[Ticket]:
    """The domain may have got its ontologies since the tokens were issued."""
    goals = keyed(domain.goals, {ticket.offer.goal for ticket in tickets})
    plans = keyed(domain.actions, {ticket.offer.plan for ticket in tickets})
    return [
        Ticket(key, Offer(adviser, advisee, goals.get(goal, goal), plans.get(plan, plan)), time, log)
        for key, (adviser, advisee, goal, plan), time, log in tickets
    ]


def _stage(domain: Domain, value: object, field: str, expected: str) -> str:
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
    domain: Domain, tickets: list[Ticket], stages: Stages = UNKNOWN, *, overwrite: bool = True
) -> Recorded:
    """Call it in a transaction."""
    tickets = [ticket for ticket in tickets if ticket.key != tokens.NO_ADVICE]
    recorded = _recorded(domain, tickets)
    people = (key for ticket in tickets if ticket.key not in recorded for key in ticket.offer[:2])
    erased = erased_at(Erasure, people)
    # What is recorded overrules the token: its time may have been corrected, or its adviser erased.
    rows = [
        (key, *Offer("", "", "", ""), *stages, None, *log)
        if key in recorded
        else (key, *offer, *stages, time, *log)
        for key, offer, time, log in tickets
        if key in recorded or all(erased.get(person, -1) < time for person in offer[:2])
    ]
    columns = bulk.as_columns(("id", *OFFER_FIELDS, *STAGES, "time", *Log._fields), rows)
    return store(domain, columns, overwrite=overwrite)


def _recorded(domain: Domain, tickets: list[Ticket]) -> set[str]:
    """The keys of those that are stored already, which are then locked."""
    stored = Experience.objects.using(alias()).filter(domain=domain, key__in=[each.key for each in tickets])
    locked = stored.select_for_update(of=["self"], no_key=True).order_by("key")
    offers = {key: Offer(*parts) for key, *parts in locked.values_list("key", *PART_KEYS[OFFER])}
    for ticket in tickets:
        if (offer := offers.get(ticket.key, ticket.offer))[1:] != ticket.offer[1:]:
            _refuse_other_advice(domain, offer, ticket)
    return set(offers)


def _refuse_other_advice(domain: Domain, stored: Offer, ticket: Ticket) -> None:
    """An import may have given the id to other advice. A label that has since become a key is no other."""
    ours, theirs = keyed_offers(domain, [stored, ticket.offer])
    if ours[1:] != theirs[1:]:
        raise tokens.unknown_token()
