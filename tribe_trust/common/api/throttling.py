"""Counts each caller's requests per minute. `SimpleRateThrottle` would lose counts when requests overlap."""

import hashlib
import logging
import time
from typing import Any

from django.core.cache import BaseCache, cache
from django.core.cache.backends.locmem import LocMemCache
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle
from rest_framework.views import APIView

from tribe_trust.common.api.operations import operation_of
from tribe_trust.common.api.permissions import holds
from tribe_trust.conf import settings

logger = logging.getLogger(__name__)

WINDOW_SECONDS = 60

local_counts = LocMemCache("tribe_trust.throttling", {"OPTIONS": {"MAX_ENTRIES": 100_000}})


class RateThrottle(BaseThrottle):
    """At the operation's rate in `TRIBE_TRUST["RATES"]`, or at a back end's."""

    def allow_request(self, request: Request, view: APIView) -> bool:
        declared = operation_of(view)
        if declared is None or (declared.rate is None and request.method in SAFE_METHODS):
            return True
        trusted = declared.needs or holds(request, getattr(view, "backend_permission", None))
        return is_within_rate("backend" if trusted else declared.rate or "write", request.user)

    def wait(self) -> float:
        return WINDOW_SECONDS - time.time() % WINDOW_SECONDS


def is_within_rate(scope: str, user: Any) -> bool:
    """Counts one more request of theirs."""
    if (allowed := settings().rate(scope)) is None:
        return True
    caller = hashlib.sha256(str(user.pk).encode()).hexdigest()
    key = f"tribe_trust:{scope}:{time.time() // WINDOW_SECONDS:.0f}:{caller}"
    # A cache that is down may raise or answer None, and a dummy one keeps nothing.
    return (_count(cache, key) or _count(local_counts, key)) <= allowed


def _count(counts: BaseCache, key: str) -> int:
    try:
        counts.add(key, 0, 2 * WINDOW_SECONDS)
        return counts.incr(key)
    except Exception as error:
        logger.debug("Requests are counted in this process only: %r", error)
        return 0
