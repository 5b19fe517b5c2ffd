"""The only writers. Each call is all or nothing, and takes a topic or its name."""

from tribe_trust.common.recording import Recorded
from tribe_trust.services.appeals import accept_appeal, appeal, decline_appeal
from tribe_trust.services.authors import add_propositions, record_authors
from tribe_trust.services.case_appeals import appeal_case, decide_case_appeal
from tribe_trust.services.group_decisions import decide_group
from tribe_trust.services.identifiers import identify, record_identifiers
from tribe_trust.services.imports.undoing import undo_import
from tribe_trust.services.marks import mark_fake, mark_genuine, unmark
from tribe_trust.services.opinions import cast, record_opinions, withdraw, withdraw_opinions
from tribe_trust.services.personal import erase_person, export_person
from tribe_trust.services.report_details import report
from tribe_trust.services.revising import revise
from tribe_trust.services.scheduling import request_refit
from tribe_trust.services.standing import ban, clear, unban, unclear, unvouch, vouch
from tribe_trust.services.topics import (
    configure_topic,
    create_topic,
    delete_propositions,
    delete_topic,
    ensure_topic,
)
from tribe_trust.services.traits import record_traits
from tribe_trust.services.undoing import undo
from tribe_trust.services.verdicts import record_verdicts, settle, unsettle, unsettle_propositions

__all__ = [
    "Recorded",
    "accept_appeal",
    "add_propositions",
    "appeal",
    "appeal_case",
    "ban",
    "cast",
    "clear",
    "configure_topic",
    "create_topic",
    "decide_case_appeal",
    "decide_group",
    "decline_appeal",
    "delete_propositions",
    "delete_topic",
    "ensure_topic",
    "erase_person",
    "export_person",
    "identify",
    "mark_fake",
    "mark_genuine",
    "record_authors",
    "record_identifiers",
    "record_opinions",
    "record_traits",
    "record_verdicts",
    "report",
    "request_refit",
    "revise",
    "settle",
    "unban",
    "unclear",
    "undo",
    "undo_import",
    "unmark",
    "unsettle",
    "unsettle_propositions",
    "unvouch",
    "vouch",
    "withdraw",
    "withdraw_opinions",
]
