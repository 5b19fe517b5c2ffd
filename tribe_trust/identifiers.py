"""Identifiers that accounts can share, taken from a request or a text. Pass them to `services.identify`."""

import hashlib
import logging
import re
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from django.db.models import Expression, Subquery

from tribe_trust.common.spellings import folded
from tribe_trust.conf import settings

__all__ = ["SimilarText", "from_request", "from_text"]

logger = logging.getLogger(__name__)

Address = IPv4Address | IPv6Address

FORWARDING_HEADERS = (
    "HTTP_X_FORWARDED_FOR",
    "HTTP_FORWARDED",
    "HTTP_X_REAL_IP",
    "HTTP_X_FORWARDED_PROTO",
    "HTTP_X_FORWARDED_HOST",
    "HTTP_VIA",
)
# An address in these belongs to a proxy or to the site's own network, and would link all visitors.
INTERNAL = tuple(
    map(
        ip_network,
        [
            *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"),
            *("172.16.0.0/12", "192.168.0.0/16", "::/127", "fc00::/7", "fe80::/10"),
        ],
    )
)
# A household gets a whole network of this size, and its devices keep changing their address within it.
IPV6_PREFIX = 64
# Some proxies add the port, as in "192.0.2.1:443" and "[2001:db8::1]:443".
WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([\d.]+):\d+")

# A text is compared by its shingles: each run of this many characters.
SHINGLE = 9
# Strangers write the same short phrases, so a text with fewer distinct shingles links nobody.
FEWEST_SHINGLES = 100
COMPARED_CHARACTERS = 5_000
# Texts that have the share s of their shingles in common get the same identifier in at least one band with
# the chance 1 - (1 - s ** BAND_ROWS) ** BANDS: 97% at s = 0.8, 17% at 0.5, and 0.001% at 0.1.
BANDS, BAND_ROWS = 12, 6


@dataclass(frozen=True)
class SimilarText:
    """For `bind(identifiers={"text": SimilarText("body")})`: the column is read as by `from_text`."""

    column: str | Expression | Subquery


def from_request(request: Any) -> list[str]:
    """The visitor's address, from a Django or DRF request. It is empty where that cannot be known.

    A forwarded header is believed only as far as `TRIBE_TRUST["TRUSTED_PROXIES"]` says.
    """
    address = _visitor(request.META)
    if address is None or any(address in network for network in INTERNAL):
        return []
    if isinstance(address, IPv6Address):
        return [f"address:{ip_network((int(address), IPV6_PREFIX), strict=False)}"]
    return [f"address:{address}"]


def _visitor(meta: dict[str, Any]) -> Address | None:
    trusted, peer = settings().TRUSTED_PROXIES, meta.get("REMOTE_ADDR") or ""
    if trusted is None:
        if any(header in meta for header in FORWARDING_HEADERS):
            _warn_of_proxy()
            return None
        return _parsed(peer)
    # Each proxy appends the address that it heard from. All before the last proxy's entry may be forged.
    hops = [peer, *reversed(meta.get("HTTP_X_FORWARDED_FOR", "").split(","))]
    if isinstance(trusted, int):
        return _parsed(hops[trusted]) if trusted < len(hops) else None
    proxies = [ip_network(each) for each in trusted]
    for address in map(_parsed, hops):
        if address is None or not any(address in network for network in proxies):
            return address
    return None


def _parsed(text: str) -> Address | None:
    ported = WITH_PORT.fullmatch(text := text.strip())
    try:
        address = ip_address(ported[1] or ported[2] if ported else text)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


@cache
def _warn_of_proxy() -> None:
    logger.warning(
        "A request came through a proxy, so its address was not used. "
        'Say which proxies to believe in TRIBE_TRUST["TRUSTED_PROXIES"], or set it to 0 if there are none.'
    )


def from_text(text: str | None, type: str = "text") -> list[str]:
    """Near-identical texts share some of these, which are MinHash bands. A short text gives none.

    Case, spacing and punctuation play no part.
    """
    plain = " ".join(re.findall(r"\w+", folded((text or "")[:COMPARED_CHARACTERS])))
    shingles = {plain[start : start + SHINGLE] for start in range(len(plain) - SHINGLE + 1)}
    if len(shingles) < FEWEST_SHINGLES:
        return []
    sketch = _empty_sketch().copy()
    sketch.update_batch([each.encode() for each in shingles])
    bands = sketch.digest().reshape(BANDS, BAND_ROWS).tolist()
    return [
        f"{type}:{hashlib.sha256(f'{place} {band}'.encode()).hexdigest()[:32]}"
        for place, band in enumerate(bands)
    ]


@cache
def _empty_sketch() -> Any:
    from datasketch import MinHash  # NumPy must not load with the site

    # The scheme is named, so that a new default in the library does not part new texts from stored ones.
    return MinHash(num_perm=BANDS * BAND_ROWS, seed=1, scheme="affine32")
