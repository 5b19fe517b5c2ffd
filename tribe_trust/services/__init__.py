"""The only writers. Each call is all or nothing, and takes a topic or its name."""

from tribe_trust.services.moderation import (
    ban,
    record_verdicts,
    settle,
    unban,
    undo,
    unsettle,
    unvouch,
    vouch,
)
from tribe_trust.services.opinions import Recorded, cast, record_opinions, withdraw, withdraw_opinions
from tribe_trust.services.personal import erase_person, export_person
from tribe_trust.services.revising import revise
from tribe_trust.services.staleness import request_refit
from tribe_trust.services.topics import (
    add_propositions,
    configure_topic,
    create_topic,
    delete_propositions,
    delete_topic,
    ensure_topic,
)

__all__ = [
    "Recorded",
    "add_propositions",
    "ban",
    "cast",
    "configure_topic",
    "create_topic",
    "delete_propositions",
    "delete_topic",
    "ensure_topic",
    "erase_person",
    "export_person",
    "record_opinions",
    "record_verdicts",
    "request_refit",
    "revise",
    "settle",
    "unban",
    "undo",
    "unsettle",
    "unvouch",
    "vouch",
    "withdraw",
    "withdraw_opinions",
]
