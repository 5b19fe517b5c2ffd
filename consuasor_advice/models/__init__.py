"""Recorded facts, and what is derived from them. Only the services write them."""

from consuasor_advice.models.derived import Block, Cell, Delta, Generation, Neighbour, Share, Tuning
from consuasor_advice.models.facts import Advisee, Adviser, Domain, Erasure, Experience, Goal, Plan, Promise
from consuasor_advice.models.ontologies import Link, Ontology, Override, Term

__all__ = [
    "Advisee",
    "Adviser",
    "Block",
    "Cell",
    "Delta",
    "Domain",
    "Erasure",
    "Experience",
    "Generation",
    "Goal",
    "Link",
    "Neighbour",
    "Ontology",
    "Override",
    "Plan",
    "Promise",
    "Share",
    "Term",
    "Tuning",
]
