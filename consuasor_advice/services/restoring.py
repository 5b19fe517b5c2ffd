"""Writes an export's keys and tuned parameters. What the site has already is left standing."""

from collections.abc import Mapping
from typing import Any

from consuasor_advice.models import Adviser, Domain, Goal, Plan, Tuning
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
def restore_tuning(domain: Domain | str, parameters: Mapping[str, float], stages: int) -> bool:
    """They were chosen from an earlier part of the history, so choosing again would give other scores."""
    from consuasor_advice.core import Parameters

    Parameters(**parameters)
    if not 0 <= stages <= limits.EVIDENCE:
        raise InvalidInput("stages must be a count", "stages")
    values = {"parameters": parameters, "stages": stages}
    return Tuning.objects.get_or_create(domain=get_domain(domain, using=alias()), defaults=values)[1]
