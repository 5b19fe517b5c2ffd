"""Writes and reads an app's table of erasures, by people's keys."""

import time
from collections.abc import Iterable

from tribe_trust.common.db import bulk
from tribe_trust.common.db.erasures import BaseErasure


def note_erasure(table: type[BaseErasure], key: str) -> None:
    row: bulk.Columns = {"digest": [table.digest_of(key)], "timestamp": [time.time()]}
    bulk.insert(table, row, unique=["digest"], update=True)


def erased_at(table: type[BaseErasure], keys: Iterable[str]) -> dict[str, float]:
    """When each of these people was erased, if they were."""
    people = {table.digest_of(key): key for key in set(keys)}
    found = bulk.lookup(table, {"digest": list(people)}, ["digest", "timestamp"])
    return {people[digest]: when for digest, when in found}
