"""Signals for host sites.

Those in `STORED` reach their receivers after the commit, at least once, and in order for each object.
"""

from django.apps import apps
from django.dispatch import Signal

# With `topic` (its name), `proposition` (its key), `old` and `new`: an answer, a score or None.
answer_changed = Signal()
# With `topic`, `source`, `old` (None at first) and `new`, when trust has moved by 0.01 or more.
trust_changed = Signal()
# With `topic`, `source`, `old` and `new`, when a refit has moved a source to another tier.
tier_changed = Signal()
# With `topic`, `proposition`, `old` and `new` (True or False), when a case is hidden or shown.
hidden_changed = Signal()
# With `topic` and `group` (a `Group`), when a refit has found sources that act together.
group_found = Signal()
# With `source` and `notice` (a `Notice`), when a member is told of a hiding, a ban or an appeal's outcome.
notice_created = Signal()
# With `key`. A receiver returns a dict of what it holds about that person; a long list may be an iterator.
exporting_person = Signal()
# With `key`, inside the transaction that erases that person.
erasing_person = Signal()

# Those that are stored with their change, and delivered by the worker. A stored name must never change.
STORED = {
    "answer_changed": answer_changed,
    "trust_changed": trust_changed,
    "tier_changed": tier_changed,
    "hidden_changed": hidden_changed,
    "group_found": group_found,
    "notice_created": notice_created,
}
# In a child process of the worker, the names of those that have receivers in its parent.
HEARD_BY_PARENT: set[str] = set()


def is_heard(name: str) -> bool:
    """A signal that has no receiver is not stored."""
    return name in HEARD_BY_PARENT or STORED[name].has_listeners(apps.get_model("tribe_trust", "Topic"))
