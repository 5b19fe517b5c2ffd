"""The moderator's screens. Importing them registers them, and loads none of the maths."""

from tribe_trust.admin import (
    appeals,
    authors,
    dashboard,
    groups,
    log,
    opinions,
    propositions,
    sources,
    topics,
)

__all__ = [
    "appeals",
    "authors",
    "dashboard",
    "groups",
    "log",
    "opinions",
    "propositions",
    "sources",
    "topics",
]
