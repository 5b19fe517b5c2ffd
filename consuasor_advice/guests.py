"""Keys for visitors who have not signed in."""

import secrets
from typing import Any

GUEST_PREFIX = "guest:"
SESSION_KEY = "consuasor_advice_guest"


def is_anonymous(person: object) -> bool:
    return bool(getattr(person, "is_anonymous", False))


def visitor(advisee: Any) -> object:
    """A request stands for its user, or for a guest whose key is kept in the session.

    A guest without a session cannot be recognised again, so they get a new key each time.
    """
    session = None
    if hasattr(advisee, "META") and hasattr(advisee, "user"):
        advisee, session = advisee.user, getattr(advisee, "session", None)
    if not is_anonymous(advisee):
        return advisee
    key = GUEST_PREFIX + secrets.token_hex(12)
    return key if session is None else session.setdefault(SESSION_KEY, key)
