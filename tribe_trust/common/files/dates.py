"""Reads one date and time through dateutil, without the guesses that dateutil makes by itself."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from dateutil import parser

# Hours from UTC. Names that several zones share, such as CST and IST, are left out.
ZONES = {
    **{"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1},
    **{"MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "WAT": 1, "SAST": 2, "EAT": 3, "PKT": 5, "SGT": 8, "HKT": 8},
    **{"JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12},
    **{"NZDT": 13, "BRT": -3, "NDT": -2.5, "NST": -3.5, "ADT": -3, "EDT": -4, "EST": -5, "CDT": -5},
    **{"MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10},
}
# dateutil reverses the sign of GMT+1, and does not expect a zone's name beside an offset.
OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)|(?:(?<=[+-]\d{4})|(?<=[+-]\d\d:\d\d)) (?:\(.*\)|[A-Z]{3,5}$)")
CLOCK = re.compile(r"(?<![\d:+-])([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?![\d:])")
WORDS = parser.parserinfo()


class UnknownZoneError(Exception):
    pass


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and (seconds or (seconds is None and name not in ZONES)):
        raise UnknownZoneError(name)
    return int(ZONES[name] * 3600) if name and seconds is None else seconds


def readings(text: str) -> dict[str, float]:
    """Seconds since 1970, by each order that suits the date. The order is "" if it plays no part."""
    if not (clock := CLOCK.search(text)):
        return _readings(text, "", "")
    # dateutil is slow, so it sees one stand-in for all the hours that AM and PM treat alike.
    hour = int(clock[1])
    stand_in = min(hour, 1 if hour < 12 else 13)
    rest = (hour - stand_in) * 3600 + int(clock[2]) * 60 + float((clock[3] or "0").replace(",", "."))
    found = _readings(text[: clock.start()], f"{stand_in:02}:00:00", text[clock.end() :])
    return {order: seconds + rest for order, seconds in found.items()}


@lru_cache(maxsize=50_000)
def _readings(before: str, clock: str, after: str) -> dict[str, float]:
    text = OFFSET.sub(" ", before + clock + after).translate(str.maketrans("年月日", "// "))
    numbers = re.findall(r"\d+", f"{before} {after}")
    if not numbers:
        return {}
    orders = ["dmy", "mdy", "ymd"]
    if len(numbers[0]) > 2 or any(map(WORDS.month, re.findall("[A-Za-z]+", text))):
        # Only 24-Mar-15 leaves a doubt here: its year comes last unless the user says otherwise.
        orders = ["", "ymd"] if all(len(number) < 3 for number in numbers[:2]) else [""]
    found = {}
    for order in orders:
        with suppress(ValueError, ArithmeticError):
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
