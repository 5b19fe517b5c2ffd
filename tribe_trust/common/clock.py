"""Facts carry their time as seconds since 1970, which no time-zone setting can shift."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from django.conf import settings
from django.utils import timezone

UNKNOWN_TIME = -1.0


def as_datetime(seconds: float) -> datetime | None:
    """Aware or naive, as the site expects."""
    if seconds == UNKNOWN_TIME:
        return None
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment if settings.USE_TZ else timezone.make_naive(moment, timezone.get_default_timezone())


def as_seconds(moment: datetime | float) -> float:
    """A naive time is in the site's time zone."""
    if not isinstance(moment, datetime):
        return moment
    return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.get_default_timezone())).timestamp()


def in_site_zone(cells: Any) -> Any:
    """A column of times, with the naive ones as seconds. What is no time is left for its reader to refuse."""
    if getattr(getattr(cells, "dtype", None), "kind", "O") in "iuf" or isinstance(cells, str):
        return cells
    if not isinstance(cells, Iterable):
        return cells
    return [cell if cell is None or type(cell) is float else _seconds_if_time(cell) for cell in cells]


def _seconds_if_time(cell: Any) -> Any:
    is_time = isinstance(cell, date) or getattr(getattr(cell, "dtype", None), "kind", None) == "M"
    if is_time or (isinstance(cell, str) and "-" in cell):
        with suppress(ValueError):
            return as_seconds(datetime.fromisoformat(str(cell).strip()))
    return cell
