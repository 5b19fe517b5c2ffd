"""A token is a signed offer. Nothing is stored until it is used, so an offer never shown leaves no trace."""

import hmac
import json
import math
import re
import struct
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from django.core import signing

from consuasor_advice import limits
from consuasor_advice.models import Domain, Experience
from consuasor_advice.offers import Offer
from tribe_trust.common.db.transactions import alias
from tribe_trust.exceptions import NotFound

SHAPE = re.compile(r"([0-9]{1,18})\.([A-Za-z0-9_:-]+)")
# The key of a token that stands for no advice, and records nothing.
NO_ADVICE = ""
# The numbers that a token hides from its holder. There is no room for more: one digest masks 32 bytes.
PRIVATE = ("prior", "value", "merit", "forgone")
PUBLIC = ("place", "rank", "position", "chance", "arm", "team")
# What `sign_object` writes, without making an encoder for each token.
_json = json.JSONEncoder(separators=(",", ":")).encode
_private, _public = attrgetter(*PRIVATE), attrgetter(*PUBLIC)


class Log(NamedTuple):
    """How an offer came to be shown. `Experience` explains the fields. No token holds `earned`."""

    prior: float | None = None
    place: int | None = None
    rank: int | None = None
    position: int | None = None
    chance: float | None = None
    arm: str | None = None
    team: str | None = None
    value: float | None = None
    merit: float | None = None
    forgone: float | None = None
    earned: float | None = None


NO_LOG = Log()


class Payload(NamedTuple):
    """What a token stands for. `key` is the id of its experience."""

    key: str
    offer: Offer
    time: float
    log: Log = NO_LOG


def payload_of(experience: Experience) -> Payload:
    """Without the log, which is stored already."""
    offer = Offer._make(getattr(experience, field).key for field in Offer._fields)
    return Payload(experience.key, offer, experience.timestamp)


def issue(domain: Domain, payloads: Iterable[Payload]) -> list[str]:
    signer, texts = _signer(domain), []
    for key, offer, time, log in payloads:
        logged = (_hidden(domain, key, _private(log)), *_public(log)) if log != NO_LOG else ()
        texts.append(_json([key, *offer, time, *logged]))
    return [f"{domain.pk}.{signer.sign(signing.b64_encode(text.encode()).decode())}" for text in texts]


def redeem(tokens: Sequence[str]) -> list[tuple[Domain, Payload]]:
    """Checks each token, and returns what it stands for. It takes one query."""
    parts = []
    for token in tokens:
        match = isinstance(token, str) and len(token) <= limits.TOKEN_LENGTH and SHAPE.fullmatch(token)
        if not match:
            raise unknown_token()
        parts.append((int(match[1]), match[2]))
    domains = (
        Domain.objects.using(alias()).select_related("actions", "goals").in_bulk({pk for pk, _ in parts})
    )
    found = []
    for pk, signed in parts:
        try:
            key, adviser, advisee, goal, plan, time, *log = _signer(domains[pk]).unsign_object(signed)
        except (KeyError, signing.BadSignature):
            raise unknown_token() from None
        # A token may lack the last fields, if they are empty or an earlier release issued it.
        hidden, *public = log or [None]
        fields = dict(zip(PUBLIC, public, strict=False))
        if hidden:
            fields |= zip(PRIVATE, _revealed(domains[pk], key, hidden), strict=False)
        found.append((domains[pk], Payload(key, Offer(adviser, advisee, goal, plan), time, Log(**fields))))
    return found


def unknown_token() -> NotFound:
    return NotFound("There is no advice with this token")


def _hidden(domain: Domain, key: str, numbers: Sequence[float | None]) -> str | None:
    if all(number is None for number in numbers):
        return None
    known = [math.nan if number is None else number for number in numbers]
    while math.isnan(known[-1]):
        known.pop()
    return _masked(domain, key, struct.pack(f"<{len(known)}d", *known)).hex()


def _revealed(domain: Domain, key: str, hidden: str) -> list[float | None]:
    numbers = struct.iter_unpack("<d", _masked(domain, key, bytes.fromhex(hidden)))
    return [None if math.isnan(number) else number for (number,) in numbers]


def _masked(domain: Domain, key: str, data: bytes) -> bytes:
    """Hides the data from the token's holder, or reveals it. No two sets of numbers share a `key`."""
    pad = hmac.digest(domain.secret.encode(), f"prior:{key}".encode(), "sha256")
    return (int.from_bytes(data) ^ int.from_bytes(pad[: len(data)])).to_bytes(len(data))


def _signer(domain: Domain) -> signing.Signer:
    return signing.Signer(key=domain.secret, salt="consuasor_advice.token", fallback_keys=[])
