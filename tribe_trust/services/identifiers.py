"""Records what accounts share, as keyed hashes, and deletes it once it has expired."""

import re
import time
from collections.abc import Iterable, Mapping
from datetime import datetime

from django.conf import settings as site_settings
from django.contrib.auth import get_user_model
from django.db.models import Count
from django.utils.crypto import salted_hmac

from tribe_trust.common import jobs, limits
from tribe_trust.common.clock import in_site_zone
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, write, writer
from tribe_trust.common.imports import layers
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.common.people import Person, person_key, user_exists
from tribe_trust.common.recording import Recorded, one_row
from tribe_trust.conf import settings
from tribe_trust.exceptions import InvalidInput, NotFound
from tribe_trust.jobs import EXPIRY
from tribe_trust.models import Identifier
from tribe_trust.queries.evidence import oldest_kept
from tribe_trust.services.evidence import evidence_changed
from tribe_trust.services.standing import source_ids
from tribe_trust.services.statements import Table

# A type is stored as it is, so it must not be the start of an address that lacks one.
TYPE = re.compile(r"[^\W\d][\w-]{0,29}")
TYPE_RULE = "a word of at most 30 characters"
HASH_LENGTH = 32
DIGEST = re.compile(rf"({TYPE.pattern}:)?[0-9a-f]{{{HASH_LENGTH}}}")
# Seeing an identifier again within this time is not worth a write.
RENEWAL_SECONDS = 3600
EXPIRED_AT_ONCE = 2000
COLUMNS = ("source", "digest", "seen")

# When each source's key was last seen with each digest.
Sightings = Mapping[tuple[str, str], float]


def digests_of(identifiers: Iterable[str], *, move: bool = True) -> dict[str, str]:
    """By identifier. With `move`, any stored under one of `SECRET_KEY_FALLBACKS` gets the present key."""
    key = settings().IDENTIFIER_KEY
    digests = {each: _digest(each, key) for each in identifiers}
    former_keys = (
        set() if key or not move else set(site_settings.SECRET_KEY_FALLBACKS) - {site_settings.SECRET_KEY}
    )
    for former_key in former_keys:
        renamed = {_digest(each, former_key): digest for each, digest in digests.items()}
        if stored := bulk.lookup(Identifier, {"digest": list(renamed)}, ["id"]):
            _rename(sorted(each for (each,) in stored), renamed)
    return digests


def _digest(identifier: str, key: str | bytes | None) -> str:
    """Without the key, even an address cannot be found again by trying them all."""
    kind, colon, _ = identifier.partition(":")
    hashed = salted_hmac("tribe_trust.identifier", identifier, key, algorithm="sha256")
    return (kind + colon if colon else "") + hashed.hexdigest()[:HASH_LENGTH]


@writer
def _rename(stored: list[int], renamed: Mapping[str, str]) -> None:
    for ids in bulk.chunks(stored):
        held = bulk.lookup(Identifier, {"id": ids}, (*COLUMNS, "imports"), lock="delete")
        rows = [(source, renamed[digest], *rest) for source, digest, *rest in held]
        bulk.insert(Identifier, bulk.as_columns((*COLUMNS, "imports"), rows), unique=COLUMNS[:2])
        Identifier.objects.filter(id__in=ids).delete()


@writer
def identify(source: Person, identifiers: Iterable[str], *, time: datetime | float | None = None) -> Recorded:
    """Note that a user or a key was seen with these, such as "device:41"."""
    if isinstance(identifiers, str | Mapping):
        raise InvalidInput('identifiers must be a list, such as ["device:41"]', "identifiers")
    key, listed = person_key(source), list(identifiers)
    with one_row():
        table = {"source": [key] * len(listed), "identifier": listed, "time": [time] * len(listed)}
        recorded = record_identifiers(table)
    # The user may have been deleted, and so erased, since this request loaded them.
    if recorded.new and isinstance(source, get_user_model()) and not user_exists(source):
        raise NotFound("That user no longer exists")
    return recorded


@writer
def record_identifiers(table: Table) -> Recorded:
    """A table of `source`, `identifier`, and maybe the `time` when it was seen. A blank one is skipped."""
    sightings = checked_sightings(table)
    return Recorded(len(table["identifier"]), store_sightings(sightings))


def checked_sightings(table: Table, *, move: bool = True) -> Sightings:
    """`move` is that of `digests_of`. Without it, nothing is written."""
    import numpy as np

    from tribe_trust.common.columns import Columns

    if hasattr(table, "keys") and "time" in table:
        table = {**table, "time": in_site_zone(table["time"])}
    columns, now = Columns(table, "identifiers"), time.time()
    sources, given = columns.text("source"), columns.text("identifier", required=False)
    seen = np.fmin(columns.times(), now) if "time" in columns else np.full(len(given.codes), now)
    parts = [label.partition(":") for label in given.labels]
    mistyped = [code for code, (kind, colon, _) in enumerate(parts) if colon and not TYPE.fullmatch(kind)]
    cause = f"must start with its type, {TYPE_RULE}, as address:2001:db8::1 does"
    columns.refuse(np.isin(given.codes, mistyped), "identifier", cause)
    columns.check()
    # f"device:{device}" gives these for every visitor who has no device, and would link them all.
    usable = {
        code: given.labels[code]
        for code, (_, colon, value) in enumerate(parts)
        if not (colon and value.strip() in ("", "None"))
    }
    digests = digests_of(usable.values(), move=move)
    sightings: dict[tuple[str, str], float] = {}
    for source, code, when in zip(sources.codes.tolist(), given.codes.tolist(), seen.tolist(), strict=True):
        if code in usable:
            pair = sources.labels[source], digests[usable[code]]
            sightings[pair] = max(when, sightings.get(pair, when))
    return sightings


def worth_keeping(sightings: Sightings) -> Sightings:
    """Those that have not expired. Visitors who are not signed in are no account, so they have none."""
    oldest = oldest_kept()
    return {pair: seen for pair, seen in sightings.items() if seen >= oldest and pair[0] != ANONYMOUS}


@writer
def store_sightings(sightings: Sightings) -> int:
    """Returns how many were new."""
    oldest, kept = oldest_kept(), worth_keeping(sightings)
    if not kept:
        return 0
    keys = sorted({key for key, _ in kept})
    ids = dict(zip(keys, source_ids(keys), strict=True))
    wanted = {(ids[key], digest): seen for (key, digest), seen in kept.items()}
    found = bulk.lookup(Identifier, bulk.as_columns(COLUMNS[:2], wanted), (*COLUMNS, "id", "imports"))
    stored = {(source, digest): seen for source, digest, seen, *_ in found if seen >= oldest}
    layers.overrule(Identifier, (row[-2:] for row in found if wanted[row[:2]] > row[2]))
    due = [
        (*pair, seen)
        for pair, seen in sorted(wanted.items())
        if pair not in stored or seen > stored[pair] + RENEWAL_SECONDS
    ]
    bulk.insert(Identifier, bulk.as_columns(COLUMNS, due), unique=COLUMNS[:2], update=True)
    new = wanted.keys() - stored.keys()
    if grown := sorted({source for source, _ in new}):
        drop_oldest(grown)
        evidence_changed(grown)
    return len(new)


def drop_oldest(ids: list[int]) -> None:
    """A member can cause any number of identifiers, and that must not fail their vote."""
    rows = Identifier.objects.using(alias())
    for chunk in bulk.chunks(ids):
        sizes = rows.filter(source__in=chunk).values("source").annotate(size=Count("id"))
        for source_id in sizes.filter(size__gt=limits.IDENTIFIERS).values_list("source", flat=True):
            newest = rows.filter(source=source_id).order_by("-seen", "-id")[: limits.IDENTIFIERS]
            rows.filter(source=source_id).exclude(pk__in=newest.values("pk")).delete()


def schedule_expiry() -> None:
    if Identifier.objects.using(alias()).filter(seen__lt=oldest_kept()).exists():
        jobs.mark(EXPIRY, [0])


def delete_expired(targets: list[int]) -> None:
    """In short transactions, so that no vote waits long."""
    expired = Identifier.objects.using(alias()).filter(seen__lt=oldest_kept())
    while rows := dict(expired.values_list("id", "source")[:EXPIRED_AT_ONCE]):
        with write():
            expired.filter(id__in=rows).delete()
            evidence_changed(set(rows.values()))
