"""The maths, on arrays. It needs no Django settings and does no I/O."""

from consuasor_advice.core.ontology import Ontology
from consuasor_advice.core.vocabulary import Vocabulary, nearest_terms

__all__ = ["Ontology", "Vocabulary", "nearest_terms"]
