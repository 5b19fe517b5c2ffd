"""The advice screens. Importing them registers them, and loads none of the maths."""

from consuasor_advice.admin import advisers, domains, experiences, ontologies

__all__ = ["advisers", "domains", "experiences", "ontologies"]
