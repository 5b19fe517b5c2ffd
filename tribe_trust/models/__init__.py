"""Recorded facts, the scores derived from them, and pending work. Only the services write them."""

from tribe_trust.models.derived import Fit, Group, Result, SourceScore, Status, TrustSnapshot
from tribe_trust.models.facts import (
    AuditEntry,
    Dashboard,
    Opinion,
    PastOpinion,
    Proposition,
    Source,
    Topic,
    Verdict,
)
from tribe_trust.models.work import Mark, Sync

__all__ = [
    "AuditEntry",
    "Dashboard",
    "Fit",
    "Group",
    "Mark",
    "Opinion",
    "PastOpinion",
    "Proposition",
    "Result",
    "Source",
    "SourceScore",
    "Status",
    "Sync",
    "Topic",
    "TrustSnapshot",
    "Verdict",
]
