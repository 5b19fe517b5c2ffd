"""Pages that cost the same however deep they lie: nothing is counted, and no row is skipped over."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from django.core import signing
from django.db.models import Q
from rest_framework.pagination import BasePagination, CursorPagination, LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from tribe_trust.common.api.fields import In, Key, Many, Text, Whole
from tribe_trust.exceptions import InvalidInput

PAGE_ROWS = 100
MOST_PAGE_ROWS = 1000
FOREIGN_CURSOR = "does not come from this list in this order"


def some_keys() -> Many:
    """A filter on keys. Many more would not fit in an address."""
    return Many(Key(), max_length=PAGE_ROWS, required=False, help_text="Only these. Repeat it for each.")


class PageQuery(In):
    limit = Whole(min_value=1, max_value=MOST_PAGE_ROWS, default=PAGE_ROWS, help_text="Rows per page.")
    cursor = Text(required=False, max_length=10_000, help_text="Taken from the `next` link.")


class Pages(BasePagination):
    """`{"results": [...], "next": ...}`, for operations whose query is a `PageQuery`."""

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})  # type: ignore[attr-defined]

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "nullable": True, "description": "The next page's address, or null."}
        parts = {"results": schema, "next": link}
        return {"type": "object", "properties": parts, "required": list(parts)}


class ListPagination(Pages, LimitOffsetPagination):
    """For rows that are in memory anyway."""

    default_limit = PAGE_ROWS
    offset_query_param = "cursor"

    def get_offset(self, request: Request) -> int:
        if not request.query_params.get("cursor", "0").isdecimal():
            raise InvalidInput(FOREIGN_CURSOR, "cursor")
        return super().get_offset(request)


class KeysetPagination(Pages, CursorPagination):
    """Follows the queryset's own order, whose fields must never be null and together must be unique.

    DRF's cursor holds the first field alone and skips over its ties, so it loops past 1,000 equal scores.
    """

    page_size = PAGE_ROWS
    page_size_query_param = "limit"

    def paginate_queryset(self, queryset: Any, request: Request, view: APIView | None = None) -> list[Any]:
        order, size = queryset.query.order_by, self.get_page_size(request) or PAGE_ROWS
        signer = signing.Signer(salt=f"tribe_trust.paging {request.path!a} {order}")
        if cursor := request.query_params.get("cursor"):
            try:
                queryset = queryset.filter(_after(order, signer.unsign_object(cursor)))
            except signing.BadSignature:
                raise InvalidInput(FOREIGN_CURSOR, "cursor") from None
        rows = list(queryset[: size + 1])
        self.next_link = None
        if len(rows) > size:
            cursor = signer.sign_object([_cell(rows[size - 1], field.lstrip("-")) for field in order])
            self.next_link = replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return rows[:size]

    def get_next_link(self) -> str | None:
        return self.next_link


def split_order(order: str) -> tuple[str, str]:
    """The sign and the name of an order: "-low" gives "-" and "low"."""
    name = order.removeprefix("-")
    return order.removesuffix(name), name


def _after(order: Sequence[str], last: Sequence[Any]) -> Q:
    """For the rows that come after the one whose fields in this order have the values `last`."""
    name, beyond = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    past = Q(**{f"{name}__{beyond}": last[0]})
    if len(order) == 1:
        return past
    # The first condition lets the database start from an index.
    return Q(**{f"{name}__{beyond}e": last[0]}) & (past | _after(order[1:], last[1:]))


def _cell(row: Any, name: str) -> Any:
    return row[name] if isinstance(row, dict) else attrgetter(name.replace("__", "."))(row)
