"""Exports a topic's results, with the columns of `fuse()`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any

from tribe_trust import queries
from tribe_trust.common.files.writer import PIECE_ROWS, table_text
from tribe_trust.exceptions import InvalidInput
from tribe_trust.fields import REPUTATION, RISK_FIELDS
from tribe_trust.models import Topic
from tribe_trust.services.stored import own_fields

Rows = tuple[Sequence[str], Iterable[Sequence[Any]]]

SOURCE_FIELDS = ("trust", "uncertainty", "opinions", "hits", "misses")


def _propositions(topic: Topic) -> Rows:
    fields = ["answer", "probability", "uncertainty", "status", "opinions"]
    fields = list(dict.fromkeys([*fields, *topic.rules.columns, *own_fields(topic)]))
    rows = queries.results(topic).order_by("key").values_list("key", *fields).iterator(PIECE_ROWS)
    return ["proposition", *fields], ((key, answer or None, *rest) for key, answer, *rest in rows)


def _sources(topic: Topic) -> Rows:
    scores = queries.source_scores(topic)
    each_details = scores.order_by().values_list("details", flat=True).iterator(PIECE_ROWS)
    extras = sorted({name for details in each_details for name in details})
    fields = [*SOURCE_FIELDS, *(RISK_FIELDS if queries.risks(topic).exists() else ())]
    rows = scores.order_by("source__key").values_list("source__key", *fields, "details")
    return (
        ["source", *fields, *extras],
        ((*cells, *map(details.get, extras)) for *cells, details in rows.iterator(PIECE_ROWS)),
    )


def _without_risk(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Rows:
    """Nor the signs behind it."""
    kept = [name not in RISK_FIELDS and not name.startswith("sign_") for name in names]
    return list(compress(names, kept)), (list(compress(row, kept)) for row in rows)


def _opinions(topic: Topic) -> Rows:
    tables = queries.opinion_weights(topic)
    first = next(tables)
    rows = (
        zip(*(cells.tolist() for cells in table.values()), strict=True) for table in chain([first], tables)
    )
    return list(first), chain.from_iterable(rows)


def _authors(topic: Topic) -> Rows:
    fields = [name for name in REPUTATION if name != "points" or name in topic.rules.columns]
    rows = queries.reputations(topic).order_by("source__key").values_list("source__key", *fields)
    return ["source", *fields], rows.iterator(PIECE_ROWS)


def _risks(topic: Topic) -> Rows:
    rows = queries.risks(topic).values_list("source__key", "risk", "source__marked").iterator(PIECE_ROWS)
    return ["source", "risk", "marked"], ((key, risk, marked or None) for key, risk, marked in rows)


TABLES = {
    "propositions": _propositions,
    "sources": _sources,
    "opinions": _opinions,
    "authors": _authors,
    "risks": _risks,
}


def export_results(table: str, topic: Topic | str, form: str = "csv", *, risk: bool = True) -> Iterator[str]:
    """`table` is one of TABLES. The text comes in pieces, and memory does not grow with the topic.

    Without `risk`, the table of sources says nothing of it.
    """
    if table not in TABLES:
        raise InvalidInput(f"table must be one of: {', '.join(TABLES)}", "table")
    rows = TABLES[table](queries.get_topic(topic))
    return table_text(*(_without_risk(*rows) if table == "sources" and not risk else rows), form)
