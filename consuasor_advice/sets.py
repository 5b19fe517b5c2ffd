"""A plan or a goal is a set of terms, written `a|b`. `-` is the empty set: nothing."""

from consuasor_advice import limits
from tribe_trust.common.keys import key_fault

NOTHING = "-"
SEPARATOR = "|"


def terms_of(text: str) -> list[str]:
    return [] if text == NOTHING else sorted(set(text.split(SEPARATOR)))


def canonical(text: str) -> str:
    """The one spelling of a set: `b|a|b` is `a|b`."""
    return SEPARATOR.join(terms_of(text)) or text


def term_fault(term: str) -> str | None:
    """Why this text cannot be a term, or None if it can."""
    if term == NOTHING or SEPARATOR in term:
        return f"must not be '{NOTHING}' or contain '{SEPARATOR}'"
    return key_fault(term)


def set_fault(text: str) -> str | None:
    """Why this text cannot be a set of terms, or None if it can."""
    if fault := key_fault(text):
        return fault
    terms = terms_of(text)
    if len(terms) > limits.TERMS_PER_SET:
        return f"has more than {limits.TERMS_PER_SET} terms"
    return next(
        (f"has the term '{term}', which {fault}" for term in terms if (fault := term_fault(term))), None
    )
