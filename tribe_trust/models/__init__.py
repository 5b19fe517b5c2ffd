"""Recorded facts, the scores derived from them, and pending work. Only the services write them."""

from tribe_trust.models.derived import Change, Fit, Group, Reputation, SourceScore, Tier, TrustSnapshot
from tribe_trust.models.facts import (
    Dashboard,
    Erasure,
    Opinion,
    PastOpinion,
    Proposition,
    Source,
    Topic,
    Verdict,
)
from tribe_trust.models.moderation import Appeal, AuditEntry, Clearance, Effect
from tribe_trust.models.results import Disclosure, Result, Status
from tribe_trust.models.work import Mark, Sync

__all__ = [
    "Appeal",
    "AuditEntry",
    "Change",
    "Clearance",
    "Dashboard",
    "Disclosure",
    "Effect",
    "Erasure",
    "Fit",
    "Group",
    "Mark",
    "Opinion",
    "PastOpinion",
    "Proposition",
    "Reputation",
    "Result",
    "Source",
    "SourceScore",
    "Status",
    "Sync",
    "Tier",
    "Topic",
    "TrustSnapshot",
    "Verdict",
]
