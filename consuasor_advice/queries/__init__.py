"""Reads. Each takes a domain or an ontology, or its name."""

from consuasor_advice.queries.advisers import compare, drift, funnel, leaderboard, promise_rows, promises
from consuasor_advice.queries.domains import get_adviser, get_domain, get_ontology
from consuasor_advice.queries.ontologies import (
    ONTOLOGY_COLUMNS,
    OVERRIDE_COLUMNS,
    children,
    empowerment,
    links,
    neighbours,
    ontology_rows,
    override_rows,
    parents,
    similarity,
)
from consuasor_advice.queries.ranking import rank
from consuasor_advice.queries.recorded import EXPERIENCE_COLUMNS, experience_rows, experiences, history
from consuasor_advice.queries.scoring import score_advice
from consuasor_advice.queries.trials import holdout, past_trials

__all__ = [
    "EXPERIENCE_COLUMNS",
    "ONTOLOGY_COLUMNS",
    "OVERRIDE_COLUMNS",
    "children",
    "compare",
    "drift",
    "empowerment",
    "experience_rows",
    "experiences",
    "funnel",
    "get_adviser",
    "get_domain",
    "get_ontology",
    "history",
    "holdout",
    "leaderboard",
    "links",
    "neighbours",
    "ontology_rows",
    "override_rows",
    "parents",
    "past_trials",
    "promise_rows",
    "promises",
    "rank",
    "score_advice",
    "similarity",
]
