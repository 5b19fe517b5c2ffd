"""A token is a signed offer. Nothing is stored until it is used, so an offer never shown leaves no trace."""

import hmac
import json
import re
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.core import signing

from consuasor_advice import limits
from consuasor_advice.models import Domain, Experience
from consuasor_advice.offers import Offer
from tribe_trust.common.db.transactions import alias
from tribe_trust.exceptions import NotFound

SHAPE = re.compile(r"([0-9]{1,18})\.([A-Za-z0-9_:-]+)")
PRIOR = struct.Struct("<d")
# What `sign_object` writes, without making an encoder for each token.
_json = json.JSONEncoder(separators=(",", ":")).encode


class Log(NamedTuple):
    """How an offer came to be shown. `Experience` explains the fields."""

    prior: float | None = None
    place: int | None = None
    rank: int | None = None
    position: int | None = None
    chance: float | None = None
    arm: str | None = None


class Ticket(NamedTuple):
    """What a token stands for. `key` is the id of its experience."""

    key: str
    offer: Offer
    time: float
    log: Log = Log()


def ticket_of(experience: Experience) -> Ticket:
    """Without the log, which is stored already."""
    offer = Offer._make(getattr(experience, field).key for field in Offer._fields)
    return Ticket(experience.key, offer, experience.timestamp)


def issue(domain: Domain, tickets: Iterable[Ticket]) -> list[str]:
    signer, texts = _signer(domain), []
    for key, offer, time, log in tickets:
        prior = None if log.prior is None else _masked(domain, key, PRIOR.pack(log.prior)).hex()
        texts.append(_json([key, *offer, time, *((prior, *log[1:]) if log != Log() else ())]))
    return [f"{domain.pk}.{signer.sign(signing.b64_encode(text.encode()).decode())}" for text in texts]


def redeem(tokens: Sequence[str]) -> list[tuple[Domain, Ticket]]:
    """In one query."""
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
        if log and log[0] is not None:
            [log[0]] = PRIOR.unpack(_masked(domains[pk], key, bytes.fromhex(log[0])))
        found.append((domains[pk], Ticket(key, Offer(adviser, advisee, goal, plan), time, Log(*log))))
    return found


def unknown_token() -> NotFound:
    return NotFound("There is no advice with this token")


def _masked(domain: Domain, key: str, data: bytes) -> bytes:
    """Hides the site's own score from the token's holder, or reveals it. No two priors share a `key`."""
    pad = hmac.digest(domain.secret.encode(), f"prior:{key}".encode(), "sha256")
    return (int.from_bytes(data) ^ int.from_bytes(pad[: len(data)])).to_bytes(len(data))


def _signer(domain: Domain) -> signing.Signer:
    return signing.Signer(key=domain.secret, salt="consuasor_advice.token", fallback_keys=[])
