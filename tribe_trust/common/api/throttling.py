"""Counts each caller's requests per minute. DRF's own throttles lose counts when requests overlap."""

import hashlib
import logging
import time

from django.core.cache import BaseCache, cache
from django.core.cache.backends.locmem import LocMemCache
from rest_framework.exceptions import Throttled

from tribe_trust.conf import settings

logger = logging.getLogger(__name__)

WINDOW_SECONDS = 60

local_counts = LocMemCache("tribe_trust.throttling", {"OPTIONS": {"MAX_ENTRIES": 100_000}})


def throttle(rate: str, caller: str) -> None:
    """Count one request at a rate of `TRIBE_TRUST["RATES"]`, and raise past it."""
    allowed = settings().rate(rate)
    if allowed is None:
        return
    window, elapsed = divmod(time.time(), WINDOW_SECONDS)
    key = f"tribe_trust:{rate}:{window:.0f}:{hashlib.sha256(caller.encode(errors='replace')).hexdigest()}"
    try:
        count = _count(cache, key)
    except Exception as error:
        # The site's cache is down, or is a dummy that keeps nothing.
        logger.debug("Requests are counted in this process only: %r", error)
        count = _count(local_counts, key)
    if count > allowed:
        raise Throttled(WINDOW_SECONDS - elapsed)


def _count(counts: BaseCache, key: str) -> int:
    counts.add(key, 0, 2 * WINDOW_SECONDS)
    return counts.incr(key)
