"""Stores the traits, identifiers and details of reports that the host's rows hold."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from tribe_trust.binding.declarations.evidence import DETAILS, EvidenceColumn
from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.sync.faults import logger
from tribe_trust.binding.sync.host_rows import Pair
from tribe_trust.binding.sync.reports import detail_of
from tribe_trust.identifiers import from_text
from tribe_trust.models import Topic
from tribe_trust.queries.evidence import oldest_kept
from tribe_trust.services.identifiers import digests_of, store_sightings
from tribe_trust.services.report_details import store_details
from tribe_trust.services.traits import Value, checked_value, store_traits


class Brought(NamedTuple):
    """One opinion's cells under `FieldMap.evidence`. `seen` is when, or UNKNOWN_TIME."""

    pair: Pair
    cells: Sequence[Any]
    seen: float
    is_new: bool


def store_evidence(field_map: FieldMap, topic: Topic, rows: list[Brought]) -> int:
    """Returns how many accounts, opinions and identifiers changed."""
    traits: dict[tuple[str, str | None], dict[str, Value]] = defaultdict(dict)
    sightings: dict[tuple[str, str], float] = {}
    details: dict[Pair, dict[str, Any]] = defaultdict(dict)
    oldest = oldest_kept()
    for (proposition, source), cells, seen, is_new in rows:
        for column, cell in zip(field_map.evidence, cells, strict=True):
            if column.argument in DETAILS:
                details[proposition, source][column.argument] = cell
            elif column.argument != "identifiers":
                # A new opinion has nothing to forget, so its empty cells cost nothing.
                if (value := _trait(field_map, column, cell)) is not None or not is_new:
                    traits[source, proposition if column.argument == "traits" else None][column.name] = value
            elif seen >= oldest:
                for each in _identifiers(column, cell):
                    sightings[source, each] = max(seen, sightings.get((source, each), seen))
    changes = 0
    if sightings:
        digests = digests_of({each for _, each in sightings})
        changes += store_sightings({(who, digests[each]): seen for (who, each), seen in sightings.items()})
    if details:
        changes += store_details(
            topic, {pair: detail_of(field_map, **said) for pair, said in details.items()}
        )
    if traits:
        stored = store_traits(traits, topic)
        changes += stored.new + stored.changed
    return changes


def _trait(field_map: FieldMap, column: EvidenceColumn, cell: Any) -> Value:
    """A bad trait is unknown. It must not cost the member their vote."""
    try:
        return checked_value(cell)
    except ValueError as error:
        logger.warning(
            "Topic %r leaves out a value of the trait %r: it %s", field_map.topic, column.name, error
        )
        return None


def _identifiers(column: EvidenceColumn, cell: Any) -> list[str]:
    text = "" if cell is None else cell.hex() if isinstance(cell, bytes | memoryview) else str(cell)
    if column.is_text:
        return from_text(text, column.name)
    return [f"{column.name}:{text}"] if text.strip() else []
