"""The moderator's screens. Importing them registers them, and loads none of the maths."""

from django.contrib.admin import AdminSite

from tribe_trust.admin import (
    appeals,
    authors,
    case_appeals,
    dashboard,
    groups,
    imports,
    log,
    moderation_report,
    opinions,
    propositions,
    sources,
    topics,
)
from tribe_trust.common.admin.base import register_pages

__all__ = [
    "appeals",
    "authors",
    "case_appeals",
    "dashboard",
    "groups",
    "imports",
    "log",
    "moderation_report",
    "opinions",
    "propositions",
    "register",
    "sources",
    "topics",
]


def register(site: AdminSite) -> None:
    """Put these screens on an `AdminSite` of your own."""
    register_pages("tribe_trust", site)
