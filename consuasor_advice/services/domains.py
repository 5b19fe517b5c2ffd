"""Domains, and the plans and goals that they know."""

from collections.abc import Iterable
from typing import Any, TypedDict, Unpack

from consuasor_advice import limits
from consuasor_advice.conf import is_days
from consuasor_advice.jobs import refit_now
from consuasor_advice.models import Domain, Goal, Ontology, Plan, Trial
from consuasor_advice.offers import Terms, set_key
from consuasor_advice.queries.domains import domains, get_domain, get_ontology
from consuasor_advice.queries.ontologies import required, unknown_terms
from consuasor_advice.services.labels import replace_labels
from consuasor_advice.services.trials import lock_settings, start_trial
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.keys import checked_key
from tribe_trust.exceptions import InvalidInput, NotFound


class DomainSettings(TypedDict, total=False):
    # An ontology, its name, or None for bare keys.
    actions: Ontology | str | None
    goals: Ontology | str | None
    method: str
    # 0 is never, and None is the site's default.
    expiry_days: float | None
    mode: str
    rank_by: str
    holdout: float
    exploration: float


SETTABLE = tuple(DomainSettings.__annotations__)
CHOICES = {"method": Domain.Method.values, "mode": Domain.Mode.values, "rank_by": Domain.RankBy.values}


def checked_name(name: object) -> str:
    text = checked_key(name, "name")
    if "/" in text or text in (".", ".."):
        raise InvalidInput("name is part of URLs, so it must not contain a slash or be just dots", "name")
    return text


@writer
def save_domain(name: Domain | str, **settings: Unpack[DomainSettings]) -> Domain:
    """Create a domain, or change the settings that are given. Experiences are always kept.

    A change of `method`, `mode`, `rank_by` or `holdout` starts a new trial, and keeps the last as a past one.
    """
    lock_settings()
    domain, changed = unsaved_domain(name, **settings)
    is_new = domain.pk is None
    if is_new or changed:
        domain.save()
    if changed.intersection(Trial.SETTINGS):
        start_trial(domain)
    if changed & {"actions", "goals"}:
        replace_labels(domain)
    if changed and not is_new:
        refit_now([domain.pk])
    return domain


def unsaved_domain(name: Domain | str, **settings: Unpack[DomainSettings]) -> tuple[Domain, set[str]]:
    """The domain as `save_domain` would leave it, and the settings that would change."""
    name = checked_name(name)
    changes = {field: checked_setting(field, value) for field, value in settings.items()}
    domain = domains(alias()).filter(name=name).first() or Domain(name=name)
    changed = {field for field, value in changes.items() if getattr(domain, field) != value}
    for field in changed:
        setattr(domain, field, changes[field])
    return domain, changed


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
    domain.delete()


@writer
def register(domain: Domain | str, *, plans: Iterable[Terms] = (), goals: Iterable[Terms] = ()) -> None:
    """Make plans and goals known before any experience names them, so that members may report them."""
    domain = ensure_domain(domain)
    for model, ontology, field, given in (
        (Plan, domain.actions, "plans", plans),
        (Goal, domain.goals, "goals", goals),
    ):
        if isinstance(given, str):
            raise InvalidInput(f"{field} must be a list", field)
        keys = {set_key(each, field) for each in given}
        named = {text: required(ontology, text, field) for text in unknown_terms(ontology, keys)}
        bulk.ids_for(model, sorted({named.get(key, key) for key in keys}), {"domain": domain.pk})


def checked_setting(field: str, value: Any) -> Any:
    if field not in SETTABLE:
        raise InvalidInput(f"{field} is not one of a domain's settings: {', '.join(SETTABLE)}", field)
    if field in CHOICES and value not in CHOICES[field]:
        raise InvalidInput(f"{field} must be one of {', '.join(CHOICES[field])}", field)
    if field in ("holdout", "exploration") and not (type(value) in (int, float) and 0 <= value <= 1):
        raise InvalidInput(f"{field} must be a share from 0 to 1", field)
    if field == "expiry_days" and value is not None and not is_days(value):
        raise InvalidInput(f"expiry_days must be a number from 0 to {limits.DAYS}", field)
    if field in ("actions", "goals") and value is not None:
        return get_ontology(value, using=alias())
    return value
