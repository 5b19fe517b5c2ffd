"""The only writers. Each call is all or nothing, and takes a domain or an ontology, or its name."""

from consuasor_advice.services.advisers import delete_advisers, link_adviser, set_promise
from consuasor_advice.services.categories import category_table, ontology_from_model
from consuasor_advice.services.domains import (
    delete_domain,
    ensure_domain,
    register,
    save_domain,
)
from consuasor_advice.services.experiences import ExperienceLoader, delete_experiences, record_experiences
from consuasor_advice.services.guests import merge_guest
from consuasor_advice.services.imports.undoing import undo_import
from consuasor_advice.services.ontologies import (
    delete_ontology,
    ensure_ontology,
    remove_override,
    save_ontology,
    set_overrides,
)
from consuasor_advice.services.stages import (
    TokenedOffer,
    advise,
    record_shown,
    record_stages,
    rerank,
    token_for,
)
from consuasor_advice.services.trials import restart_trial
from consuasor_advice.services.upkeep import catch_up, rebuild, request_rebuild
from tribe_trust.common.recording import Recorded

__all__ = [
    "ExperienceLoader",
    "Recorded",
    "TokenedOffer",
    "advise",
    "catch_up",
    "category_table",
    "delete_advisers",
    "delete_domain",
    "delete_experiences",
    "delete_ontology",
    "ensure_domain",
    "ensure_ontology",
    "link_adviser",
    "merge_guest",
    "ontology_from_model",
    "rebuild",
    "record_experiences",
    "record_shown",
    "record_stages",
    "register",
    "remove_override",
    "request_rebuild",
    "rerank",
    "restart_trial",
    "save_domain",
    "save_ontology",
    "set_overrides",
    "set_promise",
    "token_for",
    "undo_import",
]
