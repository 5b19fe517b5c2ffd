"""Reads a column of times, as seconds since 1970. A time without a zone is UTC."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from tribe_trust.common.files import dates, numbers
from tribe_trust.common.files.layout import AmbiguousCell
from tribe_trust.common.limits import TIME

EPOCH = datetime(1970, 1, 1)
# A spreadsheet counts days from 1900. These are 1970 and 2100.
SERIAL_DAYS = (25_569, 73_051)
LONGEST = 80
# What Go, .NET and MySQL write for a time that was never set.
UNSET = ("0001-01-01", "0000-00-00", "1/1/0001", "01/01/0001", "01.01.0001")


def iso_seconds(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.timestamp() if moment.tzinfo else (moment - EPOCH).total_seconds()


def _in_seconds(value: float) -> float:
    """Milli-, micro- and nanoseconds are told by their size, from 1979 on."""
    for per in () if value < TIME else (1e3, 1e6, 1e9):
        if 3e8 <= value / per < TIME:
            return value / per
    return value


def _is_number(cell: Any) -> bool:
    text = str(cell)
    return text.isdecimal() or (":" not in text and "/" not in text and bool(numbers.readings(cell)))


def _is_compact(cell: Any) -> bool:
    """As in 20240315 and 202403151830."""
    text = str(cell).strip()
    return len(text) in (8, 12, 14) and "1970" < text < "2100" and bool(dates.readings(text))


class Times:
    """`given` is the user's option. Without it, the first date that reads only one way fixes the order."""

    def __init__(self, given: str | None, column: numbers.Numbers) -> None:
        self.numbers = column
        self.unit = given if given in ("seconds", "excel") else None
        self.order = None if self.unit else given

    def __call__(self, cells: list[Any]) -> list[Any]:
        self.cells = dict.fromkeys(cells)
        if not self.unit and any(map(_is_number, self.cells)):
            self._learn_unit()
        with suppress(ValueError, TypeError, OverflowError):
            plain = self.unit == "seconds" and self.numbers.plain(cells)
            quick = list(map(_in_seconds, plain) if plain else () if self.unit else map(iso_seconds, cells))
            if min(quick) >= 0 and max(quick) <= TIME:
                return quick
        if self.unit:
            self.numbers.learn(filter(_is_number, self.cells))
        return numbers.each_distinct(cells, self._checked)

    def _learn_unit(self) -> None:
        values = (value for cell in self.cells for value in numbers.readings(cell).values())
        if all(map(_is_compact, filter(_is_number, self.cells))):
            self.unit = "compact"
        elif any(value and not SERIAL_DAYS[0] <= value < SERIAL_DAYS[1] for value in values):
            self.unit = "seconds"

    def _order_shown(self) -> str | None:
        for cell in self.cells:
            with suppress(ValueError):
                if not _is_number(cell) and len(found := self._dates(cell)) == 1 and "" not in found:
                    return min(found)
        return None

    def _checked(self, cell: Any) -> float | None:
        if not str(cell).strip() or str(cell).lstrip().startswith(UNSET):
            return None
        seconds = self._number(cell) if self.unit != "compact" and _is_number(cell) else self._date(cell)
        if not 0 <= seconds <= TIME:
            raise ValueError(
                f"{cell!r:.60} is not between 1970 and 2286. If it means no time, use --missing."
            )
        return seconds

    def _number(self, cell: Any) -> float:
        if self.unit is None and any(numbers.readings(cell).values()):
            fix = "Say which: --dates excel or --dates seconds"
            raise AmbiguousCell(cell, f"may be a spreadsheet's day or seconds since 1970. {fix}", "dates")
        if 0 < str(cell).find("E+") < 8:
            raise ValueError(f"{cell!r} was rounded by a spreadsheet. Export the column as text.")
        value = self.numbers.number(cell) or 0.0
        return round((value - SERIAL_DAYS[0]) * 86_400, 3) if self.unit == "excel" else _in_seconds(value)

    def _dates(self, cell: Any) -> dict[str, float]:
        text = unicodedata.normalize("NFKC", str(cell)).strip()
        with suppress(ValueError, OverflowError):
            # Digits alone may be a date and a time, which Python would split in the wrong place.
            if text[:4].isdecimal() and not text.isdecimal():
                return {"": iso_seconds(text)}
        try:
            found = dates.readings(text) if len(text) < LONGEST else {}
        except dates.UnknownZoneError as zone:
            fix = "write its offset, as in +05:30"
            raise ValueError(
                f"{cell!r:.60} is not a date: {zone} does not name one time zone; {fix}"
            ) from None
        if not found:
            raise ValueError(f"{cell!r:.60} is not a date; write it as in 2024-01-31 18:30")
        if self.order or ("" in found and len(found) == 1):
            return found
        # Unless told, the year may come first only between dashes, and the month never between points.
        marks = "".join(re.findall(r"\d([./-])", text)[:1])
        unlikely = ["ymd"] * (marks != "-" or "" in found) + ["mdy"] * (marks == ".")
        return {order: found[order] for order in found if order not in unlikely} or found

    def _date(self, cell: Any) -> float:
        found = self._dates(cell)
        if not self.order and "" not in found and (len(found) == 1 or len(set(found.values())) > 1):
            self.order = self._order_shown()
        if (seconds := found.get(self.order or "", found.get(""))) is not None:
            return seconds
        if self.order:
            raise ValueError(f"{cell!r:.60} is not a date in the order of the others, {self.order}")
        if len(set(found.values())) > 1:
            days = " or ".join(f"{datetime.fromtimestamp(each, UTC):%Y-%m-%d}" for each in found.values())
            fix = " or ".join(f"--dates {order}" for order in found)
            raise AmbiguousCell(cell, f"may be {days}. Give the order: {fix}", "dates")
        return min(found.values())
