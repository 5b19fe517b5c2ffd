"""Reads. Each takes a topic or its name, and costs a fixed number of queries."""

from tribe_trust.queries.cases import hidden_cases, upheld_cases
from tribe_trust.queries.explaining import Explanation, explain, facts, opinion_weights
from tribe_trust.queries.health import health
from tribe_trust.queries.members import OwnVote, appeals, notices, own_votes
from tribe_trust.queries.moderation_report import digest, moderation_report
from tribe_trust.queries.people import TierProgress, reputation, reputations, tier, tier_progress
from tribe_trust.queries.personal import held_about
from tribe_trust.queries.reporters import discounted_sources
from tribe_trust.queries.risk_reports import risk_report
from tribe_trust.queries.risks import risk, risks
from tribe_trust.queries.scores import get_topic, is_refitting, result, results, source_scores, with_staleness
from tribe_trust.queries.standing import standing

__all__ = [
    "Explanation",
    "OwnVote",
    "TierProgress",
    "appeals",
    "digest",
    "discounted_sources",
    "explain",
    "facts",
    "get_topic",
    "health",
    "held_about",
    "hidden_cases",
    "is_refitting",
    "moderation_report",
    "notices",
    "opinion_weights",
    "own_votes",
    "reputation",
    "reputations",
    "result",
    "results",
    "risk",
    "risk_report",
    "risks",
    "source_scores",
    "standing",
    "tier",
    "tier_progress",
    "upheld_cases",
    "with_staleness",
]
