"""Reads one date and time through dateutil, without the guesses that dateutil makes by itself."""

import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, time
from functools import lru_cache
from itertools import groupby, pairwise
from string import ascii_letters

from dateutil import parser

from tribe_trust.common.columns import iso_seconds
from tribe_trust.common.files.conventions import Readings

# Hours from UTC. Names that several zones share, such as CST and IST, are left out.
ZONES = {
    **{"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1},
    **{"MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "WAT": 1, "SAST": 2, "EAT": 3, "PKT": 5, "SGT": 8, "HKT": 8},
    **{"JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12},
    **{"NZDT": 13, "BRT": -3, "NDT": -2.5, "NST": -3.5, "ADT": -3, "EDT": -4, "EST": -5, "CDT": -5},
    **{"MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10},
}
WORDS = parser.parserinfo()
LONGEST = 80


def mark_of(text: str) -> str:
    return next((after for before, after in pairwise(text) if before.isdecimal() and after in "./-"), "")


def readings(cell: str, chosen: str | None) -> Readings:
    """Seconds since 1970, by each order of day, month and year that is likely to be meant."""
    text = unicodedata.normalize("NFKC", cell).strip()
    with suppress(ValueError, OverflowError):
        return {"": iso_seconds(text)}
    try:
        found = _by_clock(text) if len(text) < LONGEST else {}
    except ValueError as error:
        return {"": ValueError(f"is not a date: {error}")}
    # Unless told, a short year may come first only between dashes.
    if not chosen and len(found) > 1 and ("" in found or mark_of(text) != "-"):
        found.pop("ymd", None)
    return found or {"": ValueError("is not a date; write it as in 2024-01-31 18:30")}


def _by_clock(text: str) -> Readings:
    word = next((word for word in text.split() if ":" in word), "").rstrip(ascii_letters + ".,")
    try:
        clock = time.fromisoformat("0" * (word.find(":") == 1) + word)
    except ValueError:
        return dict(orders(text))
    # dateutil is slow, so it sees one stand-in for all the hours that AM and PM treat alike.
    hour = min(clock.hour, 1 if clock.hour < 12 else 13)
    rest = (clock.hour - hour) * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6
    found = orders(text.replace(word, time(hour, tzinfo=clock.tzinfo).isoformat(), 1))
    return {order: seconds + rest for order, seconds in found.items()}


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and (seconds or (seconds is None and name not in ZONES)):
        raise ValueError(f"{name} does not name one time zone; write its offset, as in +05:30")
    return int(ZONES[name] * 3600) if name and seconds is None else seconds


def _offset_alone(text: str) -> str:
    """dateutil reverses the sign of GMT+1, and does not expect a zone's name after an offset."""
    for name in ("UTC", "GMT", "UTC ", "GMT "):
        text = text.replace(name + "+", " +").replace(name + "-", " -")
    start, _, name = text.rpartition(" (" if text.endswith(")") else " ")
    after_offset = start.rpartition(" ")[2].rpartition(":00:00")[2].startswith(("+", "-"))
    return start if after_offset and (name.endswith(")") or (name.isalpha() and name[2:].isupper())) else text


@lru_cache(maxsize=50_000)
def orders(text: str) -> Readings:
    """Seconds since 1970, by each order that suits the date."""
    text = _offset_alone(text).translate(str.maketrans("年月日", "// "))
    date = " ".join(word for word in text.split() if ":" not in word[:3])
    numbers = ["".join(run) for digits, run in groupby(date, str.isdecimal) if digits] or ["0"]
    ways = ["dmy", "mdy", "ymd"]
    if len(numbers[0]) > 2 or any(WORDS.month("".join(run)) for _, run in groupby(text, str.isalpha)):
        # Only 24-Mar-15 leaves a doubt here: its year comes last unless the user says otherwise.
        ways = ["", "ymd"] if all(len(number) < 3 for number in numbers[:2]) else [""]
    found = {}
    for order in ways:
        with suppress(parser.ParserError, ArithmeticError):
            # dateutil fills what is missing from a default. Two defaults show whether anything was.
            one, two = (
                parser.parse(
                    text, default=default, dayfirst=order == "dmy", yearfirst=order == "ymd", tzinfos=_offset
                )
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 20))
            )
            # It also swaps the parts when the order that it was given does not fit.
            first = {"dmy": one.day, "mdy": one.month, "ymd": one.year % 100}.get(order)
            if one == two and first in (None, int(numbers[0])):
                found[order] = one.replace(tzinfo=one.tzinfo or UTC).timestamp()
    return found
