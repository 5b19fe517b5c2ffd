"""Values with which the docs page's examples work for its reader.

They run on the site's real data. So an example that writes says again what is stored already, or is about
something of its own.
"""

import time
from typing import Any

from django.db.models import QuerySet

from consuasor_advice import tokens
from consuasor_advice.api import permissions
from consuasor_advice.api.v1.ontologies import TermsIn
from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.models import Adviser, Domain, Experience, Goal, Ontology, Override, Plan, Promise
from consuasor_advice.offers import Offer
from consuasor_advice.queries.ontologies import unknown_terms
from consuasor_advice.queries.recorded import PART_KEYS, PARTS
from consuasor_advice.sets import NOTHING
from tribe_trust.common.api.base import ApiView

Examples = dict[str, Any]

# The key of whatever an example needs and the site lacks, or must not change.
OWN = "docs-example"
SETS_TRIED = 20


def examples(view: ApiView) -> Examples:
    """By the name of a field or parameter. Under an operation's name are those for it alone."""
    mine = Experience.objects.filter(advisee__domain__in=Domain.objects.all(), advisee__key=view.me)
    latest = mine.last() or Experience.objects.last()
    domain = latest.domain if latest else Domain.objects.first()
    found = {"key": OWN, "merge_guest": {"guest": OWN, "advisee": view.me}} | _about_ontologies(view)
    if domain is None:
        return found | {"domain": OWN}
    seen = domain.experiences.all() if view.can(permissions.VIEW_EXPERIENCES) else mine
    found |= _about_advice(view, domain, seen.filter(domain=domain).last())
    if view.can(permissions.VIEW_DOMAINS) or view.can(permissions.CHANGE_DOMAIN):
        found["expiry_days"] = domain.expiry_days
    if view.can(permissions.VIEW_ADVISERS) and (adviser := domain.adviser_set.first()):
        found |= _about_adviser(adviser)
    else:
        # What they cannot see, they must not overwrite.
        found |= {name: {"adviser": OWN} for name in ("link_adviser", "set_promise")}
    return found


def _about_advice(view: ApiView, domain: Domain, known: Experience | None) -> Examples:
    """`known` is an experience that the reader may see. Without one, they learn only a plan and a goal."""
    goal = _in_use(Goal.objects.filter(domain=domain), domain.goals)
    plan = _in_use(Plan.objects.filter(domain=domain), domain.actions)
    offer, rows = Offer(OWN, view.me, goal, plan), []
    if known:
        parts = Experience.objects.values_list(*PART_KEYS).get(pk=known.pk)
        rows = [{"id": known.key} | dict(zip(PARTS, parts, strict=True))]
        offer = offer._replace(adviser=known.adviser.key)
    (token,) = tokens.issue(domain, [tokens.Payload(tokens.NO_ADVICE, offer, time.time())])
    asked = dict(zip(OFFER_FIELDS, offer, strict=True))
    return {"domain": domain.name, **asked, "token": token, "tokens": [token], "experiences": rows}


def _in_use(sets: QuerySet[Any], ontology: Ontology | None) -> str:
    """A plan or goal that the domain accepts."""
    keys = list(sets.exclude(key=NOTHING).order_by("pk").values_list("key", flat=True)[:SETS_TRIED])
    unknown = unknown_terms(ontology, keys)
    term = ontology.terms.first() if ontology else None
    return str(next((key for key in keys if key not in unknown), term.key if term else OWN))


def _about_adviser(adviser: Adviser) -> Examples:
    promises = Promise.objects.filter(adviser__domain=adviser.domain_id)
    stated: Examples = {}
    if promise := promises.first():
        adviser = promise.adviser
        outcomes = promises.filter(adviser=adviser, goal=promise.goal)
        stated = {
            "goal": promise.goal.key,
            "outcomes": dict(outcomes.values_list("outcome__key", "probability")),
        }
    return {"adviser": adviser.key, "source": adviser.source and adviser.source.key, "set_promise": stated}


def _about_ontologies(view: ApiView) -> Examples:
    found: Examples = {"ontology": OWN, "term": "run", "other": "sport"}
    found["save_ontology"] = {"ontology": OWN, **TermsIn.example}
    ontology = Ontology.objects.filter(size__gt=0).first() if view.can(permissions.VIEW_ONTOLOGIES) else None
    if ontology:
        terms = list(ontology.terms.order_by("key").values_list("key", flat=True)[:2])
        found |= {"ontology": ontology.name, "term": terms[0], "other": terms[-1]}
    # A term is always fully like itself, so this pair has no override to change or to remove.
    same = {"term": found["term"], "other": found["term"]}
    found |= {"remove_override": same, "set_overrides": same}
    stored = Override.objects.filter(ontology=ontology).values("kind", "term", "other", "value").first()
    if ontology and stored and not unknown_terms(ontology, [stored["term"], stored["other"]]):
        found["set_overrides"] = stored
    return found
