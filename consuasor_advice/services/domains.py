"""Domains, and the plans and goals that they know."""

from collections.abc import Iterable
from typing import Any

from consuasor_advice import limits
from consuasor_advice.conf import is_days
from consuasor_advice.jobs import EXPIRE, REBUILD
from consuasor_advice.models import Domain, Goal, Plan
from consuasor_advice.offers import set_key
from consuasor_advice.queries.domains import domains, get_domain, get_ontology
from consuasor_advice.queries.ontologies import unknown_terms
from consuasor_advice.services.cells import hold
from tribe_trust.common import jobs
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, lock, writer
from tribe_trust.common.keys import checked_key
from tribe_trust.exceptions import InvalidInput, NotFound

SETTABLE = ("actions", "goals", "method", "expiry_days")


def checked_name(name: object) -> str:
    text = checked_key(name, "name")
    if "/" in text or text in (".", ".."):
        raise InvalidInput("name is part of URLs, so it must not contain a slash or be just dots", "name")
    return text


@writer
def save_domain(name: Domain | str, **settings: Any) -> Domain:
    """Create a domain, or change the settings that are given. Experiences are always kept.

    They are `actions` and `goals` (an ontology, its name, or None for bare keys), `method`, and
    `expiry_days` (0 for never, None for the site's default).
    """
    name = checked_name(name)
    changes = {field: _checked(field, value) for field, value in settings.items()}
    lock("advice-domains", [0])
    domain = domains(alias()).filter(name=name).first() or Domain(name=name)
    changed = {field for field, value in changes.items() if getattr(domain, field) != value}
    is_new = domain.pk is None
    for field in changed:
        setattr(domain, field, changes[field])
    if is_new or changed:
        domain.save()
    if is_new or changed & {"actions", "goals"}:
        jobs.mark(REBUILD, [domain.pk])
    if "expiry_days" in changed:
        jobs.mark(EXPIRE, [domain.pk])
    return domain


def ensure_domain(domain: Domain | str) -> Domain:
    """A name that is new gets a domain of bare keys."""
    try:
        return get_domain(domain, using=alias())
    except NotFound:
        if isinstance(domain, Domain):
            raise
        return save_domain(domain)


@writer
def delete_domain(domain: Domain | str) -> None:
    """With all its experiences, advisers and promises. Its ontologies stay."""
    domain = get_domain(domain, using=alias())
    hold(domain.pk, alone=True)
    domain.delete()


@writer
def register(domain: Domain | str, *, plans: Iterable[object] = (), goals: Iterable[object] = ()) -> None:
    """Make plans and goals known before any experience names them, so that members may report them."""
    domain = ensure_domain(domain)
    for model, ontology, field, given in (
        (Plan, domain.actions, "plans", plans),
        (Goal, domain.goals, "goals", goals),
    ):
        if isinstance(given, str):
            raise InvalidInput(f"{field} must be a list", field)
        keys = sorted({set_key(each, field) for each in given})
        for term in unknown_terms(ontology, keys).values():
            raise InvalidInput(f"{field}: unknown term '{term}'", field)
        bulk.ids_for(model, keys, {"domain": domain.pk})


def _checked(field: str, value: Any) -> Any:
    if field not in SETTABLE:
        raise InvalidInput(f"{field} is not one of a domain's settings: {', '.join(SETTABLE)}", field)
    if field == "method" and value not in Domain.Method.values:
        raise InvalidInput(f"method must be one of {', '.join(Domain.Method.values)}", field)
    if field == "expiry_days" and value is not None and not is_days(value):
        raise InvalidInput(f"expiry_days must be a number from 0 to {limits.DAYS}", field)
    if field in ("actions", "goals") and value is not None:
        return get_ontology(value, using=alias())
    return value
