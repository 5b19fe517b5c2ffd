"""Recorded facts, and what is derived from them. Only the services write them."""

from consuasor_advice.models.derived import Fit, Neighbour, Profile, Record
from consuasor_advice.models.facts import (
    Advisee,
    Adviser,
    Domain,
    Erasure,
    Experience,
    Goal,
    Merge,
    Plan,
    Promise,
    Trial,
)
from consuasor_advice.models.imports import Import
from consuasor_advice.models.ontologies import Link, Ontology, Override, Term

__all__ = [
    "Advisee",
    "Adviser",
    "Domain",
    "Erasure",
    "Experience",
    "Fit",
    "Goal",
    "Import",
    "Link",
    "Merge",
    "Neighbour",
    "Ontology",
    "Override",
    "Plan",
    "Profile",
    "Promise",
    "Record",
    "Term",
    "Trial",
]
