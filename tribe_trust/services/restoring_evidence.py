"""Restores traits and identifiers from an export. What the site has recorded since stays."""

import time
from collections import defaultdict

from tribe_trust.common.columns import Columns
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.recording import keys_in
from tribe_trust.exceptions import InvalidRows, Problem
from tribe_trust.models import AccountTrait, OpinionTrait
from tribe_trust.services.identifiers import DIGEST, store_sightings
from tribe_trust.services.restoring import Table
from tribe_trust.services.traits import Value, checked_name, checked_value, store_traits


@writer
def restore_traits(topic: str, table: Table) -> int:
    """Of opinions on the topic, or without one, of accounts. Returns how many were new."""
    sources, names = keys_in(table, "source"), map(checked_name, keys_in(table, "name"))
    propositions = keys_in(table, "proposition") if topic else [None] * len(sources)
    known = _known(topic, sorted(set(sources)))
    traits: dict[tuple[str, str | None], dict[str, Value]] = defaultdict(dict)
    rows = zip(sources, propositions, names, Columns(table, "the records").cells("value"), strict=True)
    for number, (source, proposition, name, cell) in enumerate(rows, 1):
        try:
            value = checked_value(cell)
        except ValueError as error:
            raise InvalidRows([Problem(number, "value", str(error))]) from None
        if (source, proposition, name) not in known:
            traits[source, proposition][name] = value
    store_traits(traits, topic or None)
    return sum(map(len, traits.values()))


def _known(topic: str, sources: list[str]) -> set[tuple[str, str | None, str]]:
    known: set[tuple[str, str | None, str]] = set()
    for chunk in bulk.chunks(sources):
        if topic:
            said = OpinionTrait.objects.using(alias()).filter(proposition__topic__name=topic)
            known.update(
                said.filter(source__key__in=chunk).values_list("source__key", "proposition__key", "name")
            )
        else:
            own = AccountTrait.objects.using(alias()).filter(source__key__in=chunk)
            known.update((key, None, name) for key, name in own.values_list("source__key", "name"))
    return known


@writer
def restore_identifiers(table: Table) -> int:
    """They are hashed already. Those that have expired since the export are left out."""
    sources, digests, checked = (
        keys_in(table, "source"),
        keys_in(table, "digest"),
        Columns(table, "the records"),
    )
    times = checked.times()
    checked.refuse(times != times, "time", "must not be empty")
    checked.check()
    if malformed := [row for row, each in enumerate(digests, 1) if not DIGEST.fullmatch(each)]:
        raise InvalidRows(Problem(row, "digest", "is not the hash of an identifier") for row in malformed)
    seen = times.clip(max=time.time()).tolist()
    return store_sightings(dict(zip(zip(sources, digests, strict=True), seen, strict=True)))
