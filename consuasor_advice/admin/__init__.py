"""The advice screens. Importing them registers them, and loads none of the maths."""

from django.contrib.admin import AdminSite

from consuasor_advice.admin import advisers, domains, experiences, imports, ontologies
from tribe_trust.common.admin.base import register_pages

__all__ = ["advisers", "domains", "experiences", "imports", "ontologies", "register"]


def register(site: AdminSite) -> None:
    """Put these screens on an `AdminSite` of your own."""
    register_pages("consuasor_advice", site)
