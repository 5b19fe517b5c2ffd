"""The maths, on arrays. It needs no Django settings and does no I/O."""

from consuasor_advice.core.adaptive import Adaptive, Parameters
from consuasor_advice.core.advisers import leaderboard
from consuasor_advice.core.comparing import compare_advisers, drift
from consuasor_advice.core.ontology import Ontology
from consuasor_advice.core.scoring import score
from consuasor_advice.core.transport import distance, promise_trust
from consuasor_advice.core.vocabulary import Vocabulary, nearest_terms

__all__ = [
    "Adaptive",
    "Ontology",
    "Parameters",
    "Vocabulary",
    "compare_advisers",
    "distance",
    "drift",
    "leaderboard",
    "nearest_terms",
    "promise_trust",
    "score",
]
