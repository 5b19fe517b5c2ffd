"""Finds keys that would merge different people or items, or split one in two."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.common.spellings import MAYBE_NULL, NOBODY, NULL

# A spreadsheet shows a long number as 1.61234E+18, and keeps only 15 of its digits.
SHORTENED = re.compile(r"\n( *-?\d(?:[.,]\d+[eE]\+?|[eE]\+)[1-9]\d+ *)(?=\n)")
LONG_NUMBER = re.compile(r"\n(-?\d{15})(\d+)([.,]0+|)(?=\n)")
AS_FLOAT = re.compile(r"\d+\.0")
ROUNDED = "was rounded by a spreadsheet, so different keys may have become one. Export the column as text."


def _in_any_case(words: Iterable[str]) -> frozenset[str]:
    """Listed in full, since looking a few up is far quicker than folding every key of a file."""
    return frozenset(
        spelled for word in words for spelled in (word, word.upper(), word.title(), word.capitalize())
    )


# As programs write them. Nan and Null are also people's names.
NO_KEY = (_in_any_case(NULL) | {"NaN"}) - {"Nan", "Null"}
# These are real keys as often as not, so only rows that repeat each other put them in doubt.
USUALLY_A_KEY = frozenset(["NA", "0", "-1"])
MAYBE_NO_KEY = _in_any_case([*MAYBE_NULL, "-", "--", "–", "—", "?", "'", "''", '""'])
MAYBE_NO_KEY -= USUALLY_A_KEY | {"Na", "na", "Nat", "nat", "NAT"}
MAYBE_NOBODY = MAYBE_NO_KEY | (_in_any_case(NOBODY) - {ANONYMOUS})


def rounded(keys: Collection[str]) -> dict[str, ValueError]:
    text = "\n".join(["", *keys, ""])
    found, long = SHORTENED.findall(text), LONG_NUMBER.findall(text)
    # Real keys end in so many zeros once in 10,000 files.
    if set(tails := "".join(tail for _, tail, _ in long)) == {"0"} and len(tails) >= 4:
        found += map("".join, long)
    return dict.fromkeys(found, ValueError(ROUNDED))


def twins(keys: Collection[str]) -> tuple[str, str] | None:
    """Two keys that a reader would take for one, as they differ only in case, spacing or a final point."""
    # As one text, which is far quicker than key by key.
    text = unicodedata.normalize("NFKC", "\0".join([*keys, ""])).casefold().replace(" ", "")
    plain = text.replace(".0\0", "\0").replace(".\0", "\0").split("\0")[:-1]
    if len(plain) != len(keys) or len(set(plain)) == len(plain):
        return None
    first: dict[str, str] = {}
    pairs = ((first.setdefault(word, key), key) for word, key in zip(plain, keys, strict=True) if word)
    return next(((one, other) for one, other in pairs if one != other), None)


def padded(keys: Collection[str]) -> str | None:
    """A key with a space at either end, or with the .0 that a data frame gives to a whole number."""
    if " " not in (text := "\0".join([*keys, ""])) and ".0\0" not in text:
        return None
    return next((key for key in keys if key.strip() not in (key, "") or AS_FLOAT.fullmatch(key)), None)
