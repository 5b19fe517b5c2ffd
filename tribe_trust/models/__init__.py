"""Recorded facts, the scores derived from them, and pending work. Only the services write them."""

from tribe_trust.models.cases import CaseAppeal, ReportDetail
from tribe_trust.models.derived import Change, Fit, Reputation, SourceScore, Tier, TrustSnapshot
from tribe_trust.models.evidence import AccountTrait, Identifier, OpinionTrait
from tribe_trust.models.facts import (
    Dashboard,
    Erasure,
    Marked,
    ModerationReport,
    Opinion,
    PastOpinion,
    Proposition,
    Source,
    Topic,
    Verdict,
)
from tribe_trust.models.groups import Group, GroupEvent
from tribe_trust.models.imports import ForgottenTrait, Import
from tribe_trust.models.moderation import Appeal, AuditEntry, Clearance, Effect, PendingEffects, Reservation
from tribe_trust.models.notices import Notice
from tribe_trust.models.results import Disclosure, Result, Status
from tribe_trust.models.work import Event, Mark, Sync

__all__ = [
    "AccountTrait",
    "Appeal",
    "AuditEntry",
    "CaseAppeal",
    "Change",
    "Clearance",
    "Dashboard",
    "Disclosure",
    "Effect",
    "Erasure",
    "Event",
    "Fit",
    "ForgottenTrait",
    "Group",
    "GroupEvent",
    "Identifier",
    "Import",
    "Mark",
    "Marked",
    "ModerationReport",
    "Notice",
    "Opinion",
    "OpinionTrait",
    "PastOpinion",
    "PendingEffects",
    "Proposition",
    "ReportDetail",
    "Reputation",
    "Reservation",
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
