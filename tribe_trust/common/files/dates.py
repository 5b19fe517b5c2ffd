"""Reads one date and time through dateutil, without the guesses that dateutil makes by itself."""

import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, timezone
from functools import lru_cache
from itertools import groupby, pairwise
from string import ascii_letters
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from dateutil import parser

from tribe_trust.common.files.conventions import Readings
from tribe_trust.exceptions import InvalidInput

# Hours from UTC. Left out are names that several zones share, such as BST, CDT, CST, IST and PST.
ZONES = {
    **{"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2},
    **{"EET": 2, "EEST": 3, "WAT": 1, "SAST": 2, "EAT": 3, "PKT": 5, "SGT": 8, "HKT": 8, "JST": 9},
    **{"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3},
    **{"NDT": -2.5, "NST": -3.5, "ADT": -3, "EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7},
    **{"AKDT": -8, "AKST": -9, "HST": -10},
}
WORDS = parser.parserinfo()
LONGEST = 80


class Written(NamedTuple):
    """A time as a cell has it. Without an offset, `zone` is the name that stands in its place, if any."""

    moment: datetime
    zone: str = ""

    def seconds(self, zone: ZoneInfo | None) -> Any:
        """Since 1970, or a question or a ValueError. `zone` is the one that the user named."""
        if self.moment.tzinfo:
            return self.moment.timestamp()
        if not self.zone:
            return self.moment.replace(tzinfo=zone or UTC).timestamp()
        if zone is None:
            fix = "Say where the times were written, as in --zone America/Los_Angeles."
            return InvalidInput(f"has the name {self.zone}, which does not tell one time zone. {fix}", "zone")
        # When the clocks go back, the name tells the two hours apart.
        for moment in (self.moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1)):
            # The database has numbers in place of the names of many zones.
            if (name := moment.tzname() or "") == self.zone or not name.isalpha():
                return moment.timestamp()
        return ValueError(f"is in {self.zone}, but at that time {zone} was in {name}")


def mark_of(text: str) -> str:
    return next((after for before, after in pairwise(text) if before.isdecimal() and after in "./-"), "")


def readings(cell: str, chosen: str | None, zone: ZoneInfo | None) -> Readings:
    """Seconds since 1970, by each order of day, month and year that is likely to be meant."""
    text = unicodedata.normalize("NFKC", cell).strip()
    with suppress(ValueError, OverflowError):
        return {"": Written(datetime.fromisoformat(text)).seconds(zone)}
    try:
        written = _by_clock(text) if len(text) < LONGEST else {}
        found = {order: each.seconds(zone) for order, each in written.items()}
    except (ValueError, OverflowError) as error:
        return {"": ValueError(f"is not a date: {error}")}
    if found and not any(type(seconds) is float for seconds in found.values()):
        return {"": next(iter(found.values()))}
    found = {order: seconds for order, seconds in found.items() if type(seconds) is float}
    # Unless told, a short year may come first only between dashes.
    if not chosen and len(found) > 1 and ("" in found or mark_of(text) != "-"):
        found.pop("ymd", None)
    return found or {"": ValueError("is not a date; write it as in 2024-01-31 18:30")}


def _by_clock(text: str) -> dict[str, Written]:
    word = next((word for word in text.split() if ":" in word), "").rstrip(ascii_letters + ".,")
    try:
        clock = time.fromisoformat("0" * (word.find(":") == 1) + word)
    except ValueError:
        return dict(orders(text))
    # dateutil is slow, so it sees one stand-in for all the hours that AM and PM treat alike.
    hour = min(clock.hour, 1 if clock.hour < 12 else 13)
    rest = timedelta(0, (clock.hour - hour) * 3600 + clock.minute * 60 + clock.second, clock.microsecond)
    found = orders(text.replace(word, time(hour, tzinfo=clock.tzinfo).isoformat(), 1))
    return {order: Written(moment + rest, zone) for order, (moment, zone) in found.items()}


def _zone(name: str | None, seconds: int | None) -> timezone | None:
    """For dateutil. A name that tells no offset is passed on, after a question mark."""
    if name and seconds:
        raise ValueError(f"{name} does not go with an offset; write the offset alone, as in +05:30")
    if name and seconds is None:
        return timezone(timedelta(hours=ZONES[name])) if name in ZONES else timezone(timedelta(0), f"?{name}")
    return None if seconds is None else timezone(timedelta(seconds=seconds))


def _written(moment: datetime) -> Written:
    name = (moment.tzname() or "").partition("?")[2]
    return Written(moment.replace(tzinfo=None), name) if name else Written(moment)


def _offset_alone(text: str) -> str:
    """dateutil reverses the sign of GMT+1, and does not expect a zone's name after an offset."""
    for name in ("UTC", "GMT", "UTC ", "GMT "):
        text = text.replace(name + "+", " +").replace(name + "-", " -")
    start, _, name = text.rpartition(" (" if text.endswith(")") else " ")
    after_offset = start.rpartition(" ")[2].rpartition(":00:00")[2].startswith(("+", "-"))
    return start if after_offset and (name.endswith(")") or (name.isalpha() and name[2:].isupper())) else text


@lru_cache(maxsize=50_000)
def orders(text: str) -> dict[str, Written]:
    """The time, by each order that suits the date."""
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
                    text, default=default, dayfirst=order == "dmy", yearfirst=order == "ymd", tzinfos=_zone
                )
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 20))
            )
            # It also swaps the parts when the order that it was given does not fit.
            first = {"dmy": one.day, "mdy": one.month, "ymd": one.year % 100}.get(order)
            if one == two and first in (None, int(numbers[0])):
                found[order] = _written(one)
    return found
