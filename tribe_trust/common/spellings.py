"""How people and programs write yes, no and "no value". Case and spacing play no part."""

# ruff: noqa: SIM905
import re
import unicodedata

# With what forms save for a tick box, and spreadsheets in other languages for TRUE and FALSE.
YES = frozenset(
    "yes true y t j 1 on checked ✓ ✔ ✅ ☑ ja oui sí si sì sim tak evet да 是 はい "
    "wahr vrai verdadero verdadeiro vero waar prawda истина".split()
)
NO = frozenset(
    "no false n f 0 off unchecked ✗ ✘ ❌ ☐ nein nee nej non não nie hayır нет 否 いいえ "
    "falsch faux falso onwaar fałsz ложь".split()
)
# Votes, without the spaces, dashes and underscores that some sites put in them.
UP = frozenset("+ up upvote upvoted voteup like liked thumbsup thumbup 👍 ▲ ↑ ⬆".split())
DOWN = frozenset("down downvote downvoted votedown dislike disliked thumbsdown thumbdown 👎 ▼ ↓ ⬇".split())
# What databases and data frames write for an empty cell. Nobody means anything else by these.
NULL = frozenset(r"null (null) <null> [null] \n nan -nan <na> <nil> (blank) (empty)".split())
# These often mean an empty cell, but can be values: NA is also North America.
MAYBE_NULL = frozenset(
    r"na n/a n\a n/d k.a. #n/a #n/an/a #na #nv #n/d #н/д nat none nil undefined missing "
    "notavailable notapplicable noanswer nodata novalue [deleted] (deleted) <deleted> [removed]".split()
)
# What sites write in place of an account that is gone, or never was.
NOBODY = frozenset(
    "anonymous,anon,anonym,anonyme,anónimo,anonymous user,anonymoususer,guest,gast,visitor,unknown,"
    "deleted,deleted user,deleted_user,00000000-0000-0000-0000-000000000000".split(",")
)
# In a stage of an experience, these may mean that it is not known yet. As answers they are usual.
NOT_YET = frozenset("unknown pending tbd".split())
SPREADSHEET_ERRORS = frozenset(
    "#N/A #DIV/0! #NAME? #NULL! #NUM! #REF! #VALUE! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY! "
    "#UNKNOWN! #ERROR! #GETTING_DATA #WERT! #BEZUG! #VALEUR! #NOM? #¡VALOR! #¡REF!".split()
)


def folded(text: str) -> str:
    """Text without the differences of case, width and spacing that a reader would not notice."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def yes_or_no(text: str) -> bool | None:
    """None if the text is neither."""
    # An emoji may be followed by its variation selector, and a digit by empty decimals.
    word = re.sub(r"(\ufe0f|\.|(?<=\d)[.,]00?)$", "", folded(text))
    return True if word in YES else False if word in NO else None


def up_or_down(text: str) -> bool | None:
    """Whether a vote is for or against. None if the text is neither."""
    if folded(text) in ("-1", "-1.0", "-"):
        return False
    # An emoji may be followed by its variation selector.
    word = re.sub("[-_ \ufe0f]", "", folded(text))
    return True if word in UP else False if word in DOWN else yes_or_no(text)


def is_missing(text: str) -> bool:
    """Whether the text is empty, or can only stand for an empty cell."""
    return not (word := folded(text)) or word in NULL


def may_be_missing(text: str) -> bool:
    """Whether the text stands for an empty cell wherever it is not known as a value."""
    word = folded(text)
    bare = (
        (word[1:-1] if word[:1] + word[-1:] in ("()", "<>", "[]") else word).replace(" ", "").replace(".", "")
    )
    return word in NULL or word in MAYBE_NULL or bare in MAYBE_NULL or not bare.strip("-–—−?_'\"")
