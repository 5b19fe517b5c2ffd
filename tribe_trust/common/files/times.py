"""Reads a column of times, as seconds since 1970. A time without a zone is UTC, unless the user names one."""

from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tribe_trust.common.columns import EPOCH, iso_seconds
from tribe_trust.common.files import dates
from tribe_trust.common.files.conventions import Convention, Readings
from tribe_trust.common.limits import TIME

# A spreadsheet counts days from 1900. These are 1970 and 2100.
SERIAL_DAYS = (25_569, 73_051)
# What Go, .NET and MySQL write for a time that was never set.
UNSET = ("0001-01-01", "0000-00-00", "1/1/0001", "01/01/0001", "01.01.0001")
RECENT = 1e8  # 1973
OUTSIDE = ValueError("is not between 1970 and 2286. If it means no time, use --missing.")


def _day(seconds: float) -> str:
    return str(datetime.fromtimestamp(seconds, UTC).date())


def _units(text: str, amount: float, zone: ZoneInfo | None) -> Readings:
    if 0 < text.find("E+") < 8:
        return {"": ValueError("was rounded by a spreadsheet. Export the column as text.")}
    # Milli-, micro- and nanoseconds are told by their size, from 1979 on.
    per = 1 if amount < TIME else next((n for n in (1e3, 1e6, 1e9) if 3e8 <= amount / n < TIME), 1)
    found = {"seconds" if amount else "": amount / per}
    if SERIAL_DAYS[0] <= amount < SERIAL_DAYS[1]:
        found["excel"] = round(dates.Written(EPOCH + timedelta(amount - SERIAL_DAYS[0])).seconds(zone), 3)
    # As in 20240315 and 202403151830.
    if len(text) in (8, 12, 14) and "1970" < text < "2100" and text.isdecimal():
        found |= {"digits": day.seconds(zone)} if (day := dates.orders(text).get("")) else {}
    return found


class Times:
    """`given` is the user's option: the unit of the times that are numbers, or the order of dates."""

    def __init__(
        self, given: str | None, zone: str | None, numbers: Callable[[Collection[Any]], dict[Any, Any]]
    ) -> None:
        unit, order = (given, None) if given in ("seconds", "excel") else (None, given)
        self.unit, self.order = Convention("dates", unit, _day), Convention("dates", order, _day)
        self.zone, self.numbers = ZoneInfo(zone) if zone else None, numbers

    def __call__(self, cells: Collection[Any]) -> dict[Any, Any]:
        amounts = self.numbers([cell for cell in cells if type(cell) is not str or ":" not in cell])
        with suppress(TypeError, ValueError):
            # The quick way, for nothing but recent seconds.
            whole = len(amounts) == len(cells) and "E+" not in "".join(map(str, cells))
            if whole and min(amounts.values()) > RECENT and max(amounts.values()) < TIME:
                return amounts
        units = {
            cell: _units(str(cell).strip(), n, self.zone) for cell, n in amounts.items() if type(n) is float
        }
        values = self.unit.settle(units, "digits")
        values |= self._dates([cell for cell in cells if cell not in units])
        for cell, seconds in values.items():
            if type(seconds) is not float or not 0 <= seconds <= TIME:
                cause = OUTSIDE if type(seconds) is float else seconds
                values[cell] = None if str(cell).lstrip().startswith(UNSET) else cause
        # Among real times, the start of 1970 is one that was never set.
        if all(not seconds or type(seconds) is not float or seconds > RECENT for seconds in values.values()):
            return {cell: seconds or None for cell, seconds in values.items()}
        return values

    def _dates(self, cells: list[Any]) -> dict[Any, Any]:
        with suppress(ValueError, TypeError, OverflowError):
            if self.zone is None or not cells:
                return dict(zip(cells, map(iso_seconds, cells), strict=True))
        usual = "dmy" if dates.mark_of(str(cells[0])) == "." else ""
        found = {cell: dates.readings(str(cell), self.order.chosen, self.zone) for cell in cells}
        return self.order.settle(found, usual)
