"""Finds the keys that would merge different people or items: rounded numbers, and placeholders."""

import re
from collections.abc import Collection, Iterable

from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.common.spellings import MAYBE_NULL, NOBODY, NULL

# A spreadsheet shows a long number as 1.61234E+18, and keeps only 15 of its digits.
SHORTENED = re.compile(r"\n( *-?\d(?:[.,]\d+[eE]\+?|[eE]\+)[1-9]\d+ *)(?=\n)")
LONG_NUMBER = re.compile(r"\n(-?\d{15})(\d+)([.,]0+|)(?=\n)")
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
