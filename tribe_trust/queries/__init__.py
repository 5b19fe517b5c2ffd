"""Reads. Each takes a topic or its name, and costs a fixed number of queries."""

from tribe_trust.queries.explaining import Explanation, explain, facts, opinion_weights, preview_ban
from tribe_trust.queries.health import health
from tribe_trust.queries.members import OwnVote, appeals, own_votes
from tribe_trust.queries.people import reputation, reputations, tier
from tribe_trust.queries.personal import held_about
from tribe_trust.queries.reporters import discounted_sources
from tribe_trust.queries.scores import get_topic, is_refitting, result, results, source_scores, with_staleness

__all__ = [
    "Explanation",
    "OwnVote",
    "appeals",
    "discounted_sources",
    "explain",
    "facts",
    "get_topic",
    "health",
    "held_about",
    "is_refitting",
    "opinion_weights",
    "own_votes",
    "preview_ban",
    "reputation",
    "reputations",
    "result",
    "results",
    "source_scores",
    "tier",
    "with_staleness",
]
