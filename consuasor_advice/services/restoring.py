"""Writes an export's keys. What the site has already is left as it is."""

from collections.abc import Mapping
from typing import Any

from consuasor_advice.models import Adviser, Domain, Goal, Plan
from consuasor_advice.offers import party_key, set_key
from consuasor_advice.queries.domains import get_domain
from tribe_trust.common import limits
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.recording import keys_in
from tribe_trust.exceptions import InvalidInput


@writer
def restore_keys(
    model: type[Adviser | Goal | Plan], domain: Domain | str, table: Mapping[str, list[Any]]
) -> int:
    """Their terms may have left the ontology. Returns how many were new."""
    column, checked = model.__name__.lower(), party_key if model is Adviser else set_key
    keys = [checked(key, column) for key in keys_in(table, column)]
    scope = {"domain": get_domain(domain, using=alias()).pk}
    return bulk.insert(model, {"key": keys}, scope, unique=["domain", "key"])


@writer
def restore_trial(domain: Domain, started: float) -> None:
    if type(started) not in (int, float) or not 0 <= started <= limits.TIME:
        raise InvalidInput("trial_started must be seconds since 1970", "trial_started")
    Domain.objects.filter(pk=domain.pk).update(trial_started=started)
