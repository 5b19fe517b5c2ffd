"""The only writers. Each call is all or nothing, and takes a topic or its name."""

from tribe_trust.common.recording import Recorded
from tribe_trust.services.opinions import cast, record_opinions, withdraw, withdraw_opinions
from tribe_trust.services.personal import erase_person, export_person
from tribe_trust.services.revising import revise
from tribe_trust.services.scheduling import request_refit
from tribe_trust.services.standing import ban, unban, unvouch, vouch
from tribe_trust.services.topics import (
    add_propositions,
    configure_topic,
    create_topic,
    delete_propositions,
    delete_topic,
    ensure_topic,
)
from tribe_trust.services.undoing import undo
from tribe_trust.services.verdicts import record_verdicts, settle, unsettle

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
