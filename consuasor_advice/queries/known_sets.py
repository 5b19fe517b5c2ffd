"""The plans and goals that a domain accepts, spelled by their keys."""

from typing import Any

from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.models import Domain, Goal, Plan
from consuasor_advice.models.facts import Keyed
from consuasor_advice.offers import Offer
from consuasor_advice.queries.ontologies import keyed, unknown_terms
from consuasor_advice.queries.recorded import NAMED_IN
from consuasor_advice.queries.vocabularies import vocabulary
from consuasor_advice.sets import canonical
from tribe_trust.common.db import bulk
from tribe_trust.common.db.bulk import Columns
from tribe_trust.common.recording import one_row
from tribe_trust.exceptions import InvalidRows, Problem


def unregistered(model: type[Keyed], domain: Domain, keys: set[str]) -> set[str]:
    """Those of these keys that the domain has never seen."""
    wanted: Columns = {"domain": [domain.pk] * len(keys), "key": list(keys)}
    return keys - {row[0] for row in bulk.lookup(model, wanted, ["key"])}


def is_term(domain: Domain, field: str, text: str) -> bool:
    """Whether the ontology of this part of an experience has the text as a key or a label."""
    ontology = domain.goals if field in NAMED_IN[Goal] else domain.actions
    return ontology is not None and vocabulary(ontology).knows(text)


def by_keys(domain: Domain, columns: Columns) -> dict[str, Any]:
    """The columns with labels replaced by keys. Terms that the ontology lacks are refused.

    A plan or goal that the domain knows already passes, even if its terms have left the ontology.
    """
    found, problems = dict(columns), []
    for model, ontology in ((Plan, domain.actions), (Goal, domain.goals)):
        fields = [field for field in NAMED_IN[model] if field in columns]
        unknown = unknown_terms(ontology, {text for field in fields for text in columns[field] if text})
        if keys := keyed(ontology, unknown):
            found |= {field: [keys.get(text, text) for text in columns[field]] for field in fields}
            unknown = unknown_terms(ontology, {keys.get(text, text) for text in unknown})
        if refused := unregistered(model, domain, set(unknown)):
            problems += [
                Problem(row, field, str(vocabulary(ontology).fault(text)))
                for field in fields
                for row, text in enumerate(found[field], 1)
                if text in refused
            ]
    if problems:
        raise InvalidRows(problems)
    return found


def checked_offer(domain: Domain, offer: Offer) -> Offer:
    """`by_keys` for one offer."""
    with one_row():
        columns = by_keys(domain, bulk.as_columns(OFFER_FIELDS, [offer]))
    return Offer._make(columns[field][0] for field in OFFER_FIELDS)


def keyed_offers(domain: Domain, offers: list[Offer]) -> list[Offer]:
    """The offers with labels replaced by keys. Nothing is refused: an unknown term stays a bare key."""
    actions, goals = vocabulary(domain.actions), vocabulary(domain.goals)
    found = []
    for offer in offers:
        goal, plan = goals.keyed(offer.goal), actions.keyed(offer.plan)
        if (goal, plan) != (offer.goal, offer.plan):
            offer = offer._replace(goal=canonical(goal), plan=canonical(plan))
        found.append(offer)
    return found
