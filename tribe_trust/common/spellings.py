"""How people and programs write yes, no and "no value". Case and spacing play no part."""

# ruff: noqa: SIM905
import unicodedata

# With the words that spreadsheets in other languages save for TRUE and FALSE.
YES = frozenset("yes true y t 1 1.0 ja oui sí si sim wahr vrai verdadero verdadeiro vero waar".split())
NO = frozenset("no false n f 0 0.0 nein nee non não falsch faux falso onwaar".split())
# What databases and data frames write for an empty cell. Nobody means anything else by these.
NULL = frozenset(r"null (null) <null> [null] \n nan <na> (blank) (empty)".split())
# These often mean an empty cell, but can be values: NA is also North America.
MAYBE_NULL = frozenset(
    "na n/a n.a. n.a n/d #n/a #na nat none (none) nil undefined missing - -- --- – — ? .".split()
)


def folded(text: str) -> str:
    """Text without the differences of case, width and spacing that a reader would not notice."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def yes_or_no(text: str) -> bool | None:
    """None if the text is neither."""
    word = folded(text).removesuffix(".")
    return True if word in YES else False if word in NO else None


def is_missing(text: str) -> bool:
    """Whether the text is empty, or can only stand for an empty cell."""
    return not (word := folded(text)) or word in NULL


def may_be_missing(text: str) -> bool:
    """Whether the text stands for an empty cell wherever it is not known as a value."""
    return not (word := folded(text)) or word in NULL or word in MAYBE_NULL
