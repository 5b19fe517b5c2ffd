"""Reads a column of times, as seconds since 1970. A time without a zone is UTC."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any

from dateutil import parser

from tribe_trust.common.files.numbers import AmbiguousCell, Numbers, each_distinct

DAY = 86_400
EPOCH = datetime(1970, 1, 1)
# A spreadsheet counts days from 1900. These are 1970 and 2100.
SERIAL_DAYS = (25_569, 73_051)
# From 1979, so that a date and time written as 202401311830 is not taken for milliseconds.
MILLISECONDS = (3e11, 1e13)
LONGEST = 80
NUMERIC = re.compile(r"\s*[+-]?(\d+|\d{1,3}([ ,.\xa0\u202f]\d{3})+)([.,]\d*)?([eE][+-]?\d+)?\s*")
COMPACT_DAY = re.compile(r"(19[7-9]|20\d)\d(0[1-9]|1[0-2])[0-3]\d")
NUMBERED_DAY = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|(?<!-)\d\d)")
YEAR_FIRST_DAY = re.compile(r"(\d{4})[./年-] ?(\d\d?)[./月-] ?(\d\d?)[.日]?")
CLOCK = re.compile(
    r"(?:(?<=\d)T|\bat )?(?<!\d)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\b\.?)?"
    r"\s*(?:Z\b|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?(?!\d))?(?: UTC| GMT)?",
    re.IGNORECASE,
)


def iso_seconds(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.timestamp() if moment.tzinfo else (moment - EPOCH).total_seconds()


def split_clock(text: str) -> tuple[str, float]:
    """The part that names the day, and the seconds to add to that day's start in UTC."""
    if not (clock := CLOCK.search(text)):
        return text.strip(), 0
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour, second = int(hours), float(seconds.replace(",", ".") or 0)
    if hour > (12 if half else 23) or int(minutes) > 59 or second >= 61:
        raise ValueError(text)
    if half:
        hour = hour % 12 + 12 * (half in "pP")
    zone = int(f"{sign}1") * (int(zone_hours or 0) * 60 + int(zone_minutes or 0))
    day = f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,")
    return day, (hour * 60 + int(minutes) - zone) * 60 + second


@lru_cache(maxsize=4096)
def readings(day: str) -> dict[str, date]:
    """The dates that the text may name, by order of day and month. The order is "" if it plays no part."""
    if match := YEAR_FIRST_DAY.fullmatch(day):
        return {"": date(*map(int, match.groups()))}
    if match := NUMBERED_DAY.fullmatch(day):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        year += 0 if len(match[4]) == 4 else 2000 if year < 70 else 1900
        found = {}
        for order, month, number in (("dmy", second, first), ("mdy", first, second)):
            with suppress(ValueError):
                found[order] = date(year, month, number)
        return found
    if not re.search("[A-Za-z]{3}", day):
        return {}
    # dateutil fills what is missing from a default. Two defaults show whether anything was.
    one, two = (parser.parse(day, default=datetime(2000 + n, n, n, n), ignoretz=True) for n in (1, 3))
    return {"": one.date()} if two - one == timedelta(hours=2) else {}


class Times:
    """`dates` is the user's option. Without it, the first date that reads only one way fixes the order."""

    def __init__(self, dates: str | None, numbers: Numbers) -> None:
        self.numbers = numbers
        self.order = dates if dates in ("dmy", "mdy") else None
        self.unit = dates if dates in ("seconds", "excel") else None

    def __call__(self, cells: list[Any]) -> list[Any]:
        if self.unit is None:
            self._learn_unit(cells)
        if self.unit == "seconds" and (values := self.numbers.plain(cells)):
            if max(values) < MILLISECONDS[0]:
                return values
        elif self.unit is None:
            with suppress(ValueError, TypeError, OverflowError):
                return list(map(iso_seconds, cells))
        self.numbers.learn(filter(self._is_number, cells))
        if self.order is None:
            self._learn_order(cells)
        return each_distinct(cells, self._seconds)

    @staticmethod
    def _is_number(cell: Any) -> bool:
        return not isinstance(cell, str) or (len(cell) < LONGEST and bool(NUMERIC.fullmatch(cell)))

    def _learn_unit(self, cells: list[Any]) -> None:
        numeric = list(filter(self._is_number, cells))
        if not numeric:
            return
        if all(COMPACT_DAY.fullmatch(str(cell).strip()) for cell in numeric):
            self.unit = "compact"
            return
        self.numbers.learn(numeric[:100])
        for cell in numeric:
            value = each_distinct([cell], self.numbers.number)[0]
            if isinstance(value, float) and not SERIAL_DAYS[0] <= value < SERIAL_DAYS[1]:
                self.unit = "seconds"
                return
        raise AmbiguousCell(
            numeric[0],
            f"{numeric[0]!r} may be a spreadsheet's day number or seconds since 1970. "
            "Say which: --dates excel or --dates seconds",
            "dates",
        )

    def _learn_order(self, cells: list[Any]) -> None:
        for cell in dict.fromkeys(cells):
            if isinstance(cell, str) and len(cell) < LONGEST and NUMBERED_DAY.match(cell.strip()):
                with suppress(ValueError, OverflowError):
                    orders = readings(split_clock(cell)[0])
                    if len(orders) == 1 and "" not in orders:
                        [self.order] = orders
                        return

    def _seconds(self, cell: Any) -> float | None:
        if self.unit != "compact" and self._is_number(cell):
            value = self.numbers.number(cell) or 0.0
            if self.unit == "excel":
                return round((value - SERIAL_DAYS[0]) * DAY, 3)
            return value / 1000 if MILLISECONDS[0] <= value < MILLISECONDS[1] else value
        text = unicodedata.normalize("NFKC", str(cell)).strip()
        if not text:
            return None
        try:
            return iso_seconds(text)
        except (ValueError, OverflowError):
            pass
        try:
            day, seconds = split_clock(text if len(text) < LONGEST else "")
            found = readings(day)
        except (ValueError, ArithmeticError):
            found = {}
        if not found:
            raise ValueError(f"{cell!r:.60} is not a date; write it as in 2024-01-31 18:30")
        # Nobody puts the month first between points.
        order = "" if "" in found else self.order or ("dmy" if "." in day else next(iter(found)))
        if order not in found:
            raise ValueError(f"{cell!r:.60} is not a date in the order of the others, {order}")
        if not self.order and "." not in day and len(set(found.values())) > 1:
            fix = "Give the order: --dates dmy or --dates mdy"
            raise AmbiguousCell(cell, f"{cell!r} may be {found['dmy']} or {found['mdy']}. {fix}", "dates")
        return datetime.combine(found[order], EPOCH.time(), UTC).timestamp() + seconds
