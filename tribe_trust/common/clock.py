"""Facts carry their time as seconds since 1970, which no time-zone setting can shift."""

from datetime import UTC, datetime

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
