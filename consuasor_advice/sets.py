"""A plan or a goal is a set of terms, written `a|b`. `-` is the empty set: nothing."""

from collections.abc import Callable, Collection

from consuasor_advice import limits
from tribe_trust.common.keys import key_fault
from tribe_trust.common.spellings import folded, yes_or_no

NOTHING = "-"
SEPARATOR = "|"
# Besides the usual words for yes and no.
STAGE_WORDS = {"done": True, "not done": False, "nothing": False}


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
    for term in terms:
        if fault := term_fault(term):
            return f"has the term '{term}', which {fault}"
    return None


def is_short(term: str) -> bool:
    """Whether it is a number or a letter."""
    return len(term) == 1 or term.isdigit()


def yes_and_no(
    stages: Collection[str], advised: Collection[str], knows: Callable[[str], bool]
) -> dict[str, bool]:
    """Those of a stage's texts that mean yes, as advised, or no, nothing. One that names a term stays a term.

    Keys are often numbers or letters, so those count only where no other term is one, or in a column that
    holds nothing else and has a 0 that is no key.
    """
    words = {text: STAGE_WORDS.get(folded(text), yes_or_no(text)) for text in stages}
    named = {term for text in advised for term in terms_of(text)}
    if not any(map(is_short, named)):
        # An x ticks a box, unless something else does.
        words |= {text: True not in words.values() for text in stages if folded(text) == "x"}
    said = {text: word for text, word in words.items() if word is not None}
    if not said:
        return {}
    terms = {text for text in said if text in named or knows(text)}
    short = {text for text in said if len(text) == 1 or text[0].isdigit()}
    others = {term for text in stages if text not in said for term in terms_of(text)}
    if not others and any(not said[text] for text in short - terms):
        terms -= short
    elif any(map(is_short, named | others)):
        terms |= short
    return {text: word for text, word in said.items() if text not in terms}
