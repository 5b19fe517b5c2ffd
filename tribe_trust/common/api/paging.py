"""Pages that cost the same however deep they lie: nothing is counted, and no row is skipped over."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.core import signing
from django.db.models import Q, QuerySet
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from tribe_trust.common.api.fields import In, Key, Many, Text, Whole
from tribe_trust.exceptions import InvalidInput

PAGE_ROWS = 100
MOST_PAGE_ROWS = 1000


def some_keys() -> Many:
    """A filter on keys. Many more would not fit in an address."""
    return Many(Key(), max_length=PAGE_ROWS, required=False, help_text="Only these. Repeat it for each.")


class PageQuery(In):
    limit = Whole(min_value=1, max_value=MOST_PAGE_ROWS, default=PAGE_ROWS, help_text="Rows per page.")
    cursor = Text(required=False, max_length=10_000, help_text="Taken from the `next` link.")


@dataclass
class Page:
    results: list[Any]
    next: str | None


def page(request: Request, query: dict[str, Any], rows: QuerySet[Any, Any], *order: str) -> Page:
    """`order` is as for `order_by`. Its fields must never be null, and together must be unique."""
    if (last := _position(request, query, order)) is not None:
        rows = rows.filter(_after(order, last))
    found = list(rows.order_by(*order)[: query["limit"] + 1])
    if len(found) <= query["limit"]:
        return Page(found, None)
    found.pop()
    return Page(found, _link(request, order, [_cell(found[-1], field.lstrip("-")) for field in order]))


def page_of(request: Request, query: dict[str, Any], rows: Sequence[Any]) -> Page:
    """For rows that are in memory anyway."""
    (start,) = _position(request, query, ()) or [0]
    stop = start + query["limit"]
    return Page(list(rows[start:stop]), _link(request, (), [stop]) if stop < len(rows) else None)


def _after(order: Sequence[str], last: Sequence[Any]) -> Q:
    name, beyond = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    past = Q(**{f"{name}__{beyond}": last[0]})
    if len(order) == 1:
        return past
    # The first condition lets the database start from an index.
    return Q(**{f"{name}__{beyond}e": last[0]}) & (past | _after(order[1:], last[1:]))


def _cell(row: Any, name: str) -> Any:
    cell = row[name] if isinstance(row, dict) else attrgetter(name.replace("__", "."))(row)
    return cell.isoformat() if isinstance(cell, datetime) else cell


def _signer(request: Request, order: Sequence[str]) -> signing.Signer:
    return signing.Signer(salt=f"tribe_trust.paging {request.path!a} {order}")


def _link(request: Request, order: Sequence[str], position: list[Any]) -> str:
    cursor = _signer(request, order).sign_object(position)
    return replace_query_param(request.build_absolute_uri(), "cursor", cursor)


def _position(request: Request, query: dict[str, Any], order: Sequence[str]) -> list[Any] | None:
    if "cursor" not in query:
        return None
    try:
        return list(_signer(request, order).unsign_object(query["cursor"]))
    except signing.BadSignature:
        raise InvalidInput("does not come from this list in this order", "cursor") from None
