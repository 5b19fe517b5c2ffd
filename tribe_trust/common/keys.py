"""Keys are opaque text. They are checked, and never altered."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tribe_trust.common import limits
from tribe_trust.exceptions import InvalidInput

# A source with this prefix is a program. It speaks on a bound topic without a row in the host's table.
CLASSIFIER_PREFIX = "classifier:"
# The one source that stands for everyone who is not signed in.
ANONYMOUS = "anonymous"

# PostgreSQL cannot store NUL, and no database can store half a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def key_fault(key: str) -> str | None:
    """Why this text cannot be a key, or None if it can."""
    if not key or key.isspace():
        return "must not be empty"
    if len(key) > limits.KEY_LENGTH:
        return f"is longer than {limits.KEY_LENGTH} characters"
    if UNSTORABLE.search(key):
        return "contains a NUL or a broken Unicode character"
    return None


def key_faults(keys: Sequence[str]) -> dict[int, str]:
    """By position, among keys that are not blank. Nearly always there are none, which one pass shows."""
    if max(map(len, keys), default=0) <= limits.KEY_LENGTH and not UNSTORABLE.search("".join(keys)):
        return {}
    return {index: fault for index, key in enumerate(keys) if (fault := key_fault(key))}


def checked_key(value: object, field: str) -> str:
    key = "" if value is None else str(value)
    if fault := key_fault(key):
        raise InvalidInput(f"{field} {fault}", field)
    return key


def pooled_answer(answers: list[Any]) -> Any:
    """What ANONYMOUS says: the median rating or the commonest answer, so that no one visitor decides."""
    if isinstance(answers[0], float):
        return statistics.median(answers)
    return Counter(reversed(answers)).most_common(1)[0][0]
