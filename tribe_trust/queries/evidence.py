"""The stored traits and identifiers of some sources, as tables for the core."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias
from tribe_trust.conf import settings
from tribe_trust.models import AccountTrait, Identifier, OpinionTrait, Topic
from tribe_trust.models.evidence import TRAIT_FIELDS

DAY = 24 * 3600
# How many sources or propositions one statement asks about.
READ_OWNERS = 1000

Table = dict[str, list[Any]]
# What a table calls each source or proposition, by its id.
Names = Mapping[int, str]


def trait_value(flag: bool | None, number: float | None, category: str) -> bool | float | str | None:
    """From a row's `TRAIT_FIELDS`."""
    if flag is not None:
        return bool(flag)
    return category or number


def oldest_kept() -> float:
    """An identifier that was last seen before this time has expired, whether or not it is deleted yet."""
    return time.time() - settings().IDENTIFIER_DAYS * DAY


def unexpired_identifiers() -> QuerySet[Identifier]:
    return Identifier.objects.using(alias()).filter(seen__gte=oldest_kept())


def has_evidence() -> bool:
    """On any topic."""
    return any(model.objects.using(alias()).exists() for model in (AccountTrait, OpinionTrait, Identifier))


def trait_table(sources: Names, propositions: Names) -> Table | None:
    """A row for each of these accounts, and for each of their opinions there, that has traits."""
    fields = ["source", "name", *TRAIT_FIELDS]
    # The account's own are filed under proposition 0.
    found: list[tuple[Any, ...]] = [
        (0, *row) for row in _owned(AccountTrait, "source", list(sources), fields)
    ]
    found += _owned(OpinionTrait, "proposition", list(propositions), ["proposition", *fields])
    found = [row for row in found if row[1] in sources]
    if not found:
        return None
    subjects = sorted({row[:2] for row in found})
    place = {subject: index for index, subject in enumerate(subjects)}
    columns: Table = {name: [None] * len(subjects) for name in sorted({row[2] for row in found})}
    for proposition, source, name, *value in found:
        columns[name][place[proposition, source]] = trait_value(*value)
    return {
        "source": [sources[source] for _, source in subjects],
        "proposition": [propositions.get(proposition) for proposition, _ in subjects],
        **columns,
    }


def identifier_table(sources: Names) -> Table | None:
    """The hashes stand in for the identifiers."""
    oldest = oldest_kept()
    found = _owned(Identifier, "source", list(sources), ["source", "digest", "seen"])
    kept = [(sources[source], digest) for source, digest, seen in sorted(found) if seen >= oldest]
    return bulk.as_columns(("source", "identifier"), kept) if kept else None


def _owned(model: Any, owner: str, ids: Sequence[int], fields: Sequence[str]) -> list[tuple[Any, ...]]:
    if not model.objects.using(alias()).exists():
        return []
    return [
        row for chunk in bulk.chunks(ids, READ_OWNERS) for row in bulk.lookup(model, {owner: chunk}, fields)
    ]


def vouching_traits(topic: Topic) -> list[str]:
    """The traits that make an opinion count as an established member's."""
    options = settings().ADAPTIVE | topic.options if topic.method == Topic.Method.ADAPTIVE else {}
    return list(options.get("vouching_traits") or ())
